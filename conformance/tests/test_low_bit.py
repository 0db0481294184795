"""Low-bit tensors: what each answer gets, and how they reach each kind of worker."""

import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from stored_cases import evaluator, statuses, verdicts, write_test

X = np.float32([1.0625, 1.1875, 464, 465, -np.inf, -0.0])
TO_FLOAT8 = "g (float[6] x) => (float8e4m3fn[6] y) {{ y = Cast<to=17, saturate={}>(x) }}"
FROM_INT4 = "g (int4[3] x) => (float[3] y) { y = Cast<to=1>(x) }"
WEIGHTS = "g (float s) => (float[2] y) <int4[2] w = {33}> { y = DequantizeLinear(w, s) }"


def float8(values):
    return np.float32(values).astype(ml_dtypes.float8_e4m3fn)


@pytest.mark.parametrize(
    ("saturate", "right"), [(1, [1, 1.25, 448, 448, -448, -0.0]), (0, [1, 1.25, 448, np.nan, np.nan, -0.0])]
)
def test_ties_and_overflows_follow_onnxs_tables(assay, saturate, right):
    write_test(assay.folder / "case", TO_FLOAT8.format(saturate), ([X], [float8(right)]))
    assay("check", "case", "--backend=reference", "--backend=opencl", evaluator(assay))
    assert statuses(assay) == ["pass"] * 3
    for index, wrong in [(0, 1.125), (3, 416), (5, 0.0)]:
        assay("check", "case", evaluator(assay, f"y[0][{index}] = {wrong}"), status=1)
        assert f"y[{index}] expected" in assay.results()[0]["detail"]


def test_a_float_beyond_a_small_integer_may_become_anything(assay):
    x = np.float32([*range(-8, 8), 9])
    write_test(assay.folder / "case", "g (float[17] x) => (int4[17] y) { y = Cast<to=22>(x) }", ([x], []))
    for answer in (7, -7):
        assay("check", "case", evaluator(assay, f"y[0][16] = {answer}"))
    assay("check", "case", evaluator(assay, "y[0][15] = 0"), status=1)


def test_rounding_to_a_small_integer_is_a_convention(assay):
    graph = "g (float[2] x) => (int4[2] y) { y = Cast<to=22>(x) }"
    write_test(assay.folder / "case", graph, ([np.float32([1.75, -2.25])], []))
    assay("check", "case", evaluator(assay, "y[0][0] = 2"))
    assert verdicts(assay) == [("convention", "cast.low_bit_integer")]


def test_a_plug_in_is_shown_no_low_bit_tensor(assay):
    write_test(assay.folder / "cases/input", FROM_INT4, ([np.array([1, -2, 3], ml_dtypes.int4)], []))
    write_test(assay.folder / "cases/output", TO_FLOAT8.format(1), ([X], []))
    write_test(assay.folder / "cases/weights", WEIGHTS, ([np.float32(2)], []))
    assay("check", "cases", f"--backend=plugin:{assay.bin / 'libexample.so'}", status=3)
    assert {(result["status"], result["why"]) for result in assay.results()} == {("unsupported", "dtype")}


def test_an_older_worker_is_sent_no_low_bit_tensor(assay):
    write_test(assay.folder / "case", FROM_INT4, ([np.array([1, -2, 3], ml_dtypes.int4)], []))
    # It answers hello as version 1 first did, and any other request ends it.
    (assay.folder / "old.py").write_text(
        f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2] / 'backends/python')!r})\n"
        "from assay_worker.protocol import ParentLink, Reply\n"
        "link = ParentLink.of_standard_streams(); link.receive()\n"
        "link.send(Reply(dict(protocol=1, name='old', description={}, native_ops=[]))); link.receive()\n"
    )
    assay("check", "case", f"--backend=exec:{sys.executable} old.py", status=3)
    assert verdicts(assay) == [("unsupported", "its worker takes no tensors of low-bit types")]


def test_a_lost_sign_is_one_finding_whose_repro_replays(assay):
    assay.faulty("low-bit-format/Cast/i4-as-u4", "--op=Cast", "--suite=layer", "--dtype=int4", "--cases=8", status=1)
    (finding,) = assay.report()["findings"]
    assay("check", f"assay-out/{finding['repro']}", "--backend=reference", "--out=again")
