"""`assay export` writes cases that a runtime's author judges without Assay."""

import ast
import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper


def read_with(folder, edit=("", "")):
    reader = folder / "check_bounds.py"
    reader.write_text(reader.read_text().replace(*edit))
    done = subprocess.run([sys.executable, reader], capture_output=True, text=True, check=False)
    return done.returncode, ast.literal_eval(done.stdout.splitlines()[-1])


def test_onnx_runtime_lies_within_the_bounds_and_a_thousandth_off_it_does_not(assay):
    printed = assay(
        "export", "corpus", "--op", "Conv,Gemm,Softmax,Exp,Stack", "--dtype", "f32", "--suite", "layer", "--cases", 12
    ).stdout
    models = list((assay.folder / "corpus").glob("test_layer_*/model.onnx"))
    assert f"Wrote {len(models)} cases" in printed
    assert {node.domain for model in models for node in onnx.load(model).graph.node} == {""}

    status, counts = read_with(assay.folder / "corpus")
    assert (status, counts["wrong"]) == (0, 0)
    assert counts["right"] >= 90
    status, off = read_with(
        assay.folder / "corpus", ("is_within(*output)", "is_within(output[0] * 1.001, *output[1:])")
    )
    assert status == 1
    assert off["wrong"] > 3 * off["right"]
    assay("check", "corpus", "--backend", "reference")


@pytest.mark.parametrize("product", ["y = MatMul(a, b)", "t = Tanh(a)  u = Tanh(b)  y = MatMul(t, u)"])
def test_a_large_product_has_the_bounds_of_its_elements_taken_one_by_one(assay, product):
    a, b = np.random.default_rng(0).standard_normal((2, 48, 48), np.float32)
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> g (float[M,48] a, float[48,N] b) => (float[M,N] y) {{ {product} }}'
    )
    operands = [(a, b), *((a[i : i + 1], b[:, i : i + 1]) for i in range(48))]
    for index, pair in enumerate(operands):
        data = assay.folder / f"product/test_data_set_{index}"
        data.mkdir(parents=True)
        for k, array in enumerate(pair):
            onnx.save_tensor(numpy_helper.from_array(array), data / f"input_{k}.pb")
    onnx.save(model, assay.folder / "product/model.onnx")
    assay("export", "corpus", "product")

    def width(index):
        (data,) = (assay.folder / "corpus").glob(f"*/test_data_set_{index}")
        upper, lower = (numpy_helper.to_array(onnx.load_tensor(data / f"{end}_0.pb")) for end in ("upper", "lower"))
        return upper - lower

    ratios = width(0).diagonal() / np.ravel([width(i + 1) for i in range(48)])
    assert 0.9 < np.median(ratios) < 1.15
    assert 0.5 < ratios.min() <= ratios.max() < 2


def test_it_selects_the_valid_cases_of_a_check(assay):
    selection = ["--op", "Relu", "--cases", 3]
    assay("check", "--backend", "reference", *selection)
    valid = [result for result in assay.results() if result["suite"] != "invalid"]
    assert f"Wrote {len(valid)} cases" in assay("export", "corpus", *selection).stdout


def test_cases_that_have_no_bounds_are_counted_with_the_reason(assay):
    printed = assay("export", "corpus", "--op", "RandomNormal", "--cases", 3, status=3).stdout
    assert "Left out 3 cases: it draws random numbers." in printed


def test_a_folder_that_holds_anything_is_refused(assay):
    (assay.folder / "corpus").mkdir()
    (assay.folder / "corpus/mine.txt").touch()
    assert "corpus is in the way" in assay("export", "corpus", "--op", "Relu", status=2).stderr
    assert [path.name for path in (assay.folder / "corpus").iterdir()] == ["mine.txt"]
