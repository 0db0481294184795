"""Failures become few findings, each with a tiny repro and what it takes to fail."""

import re

import onnx
import onnx.parser
import pytest

LAYERS = ["--suite", "layer", "--dtype", "f32"]


def findings_of(assay, fault, *options, backend=""):
    assay.faulty(fault, *options, backend=backend, status=1)
    return assay.report()["findings"]


def test_two_faults_in_one_operator_are_two_findings_on_every_seed(assay):
    options = ["--op", "HardSigmoid", "--dtype", "f32", "--suite", "layer,graph", "--cases", 25]
    ids = []
    for seed in (0, 1):
        findings = findings_of(
            assay, "two-ignored/HardSigmoid/alpha+beta", *options, "--backend", "reference", "--seed", seed
        )
        assert sorted(finding["trigger"] for finding in findings) == ["alpha is given", "beta is given"]
        for finding in findings:
            name = finding["trigger"].split()[0]
            assert re.fullmatch(rf"HardSigmoid\(X f32\[1?\]\) {name}=[-.\d]+", finding["smallest"])
            assert finding["passes_if"] == [f"{name} is left out"]
            assert f"the outputs are those of the same model without {name}" in finding["notes"]
            assert finding["elsewhere"] == {"reference": "pass"}
        in_graphs = {r["finding"] for r in assay.results() if r["suite"] == "graph" and r["status"] == "fail"}
        assert in_graphs & {finding["id"] for finding in findings}
        ids.append(sorted(finding["id"] for finding in findings))
    assert ids[0] == ids[1]


def test_a_crash_is_shrunk(assay):
    [finding] = findings_of(assay, "crash-optional-operand/Gemm/without-C", *LAYERS, "--op", "Gemm", "--cases", 12)
    assert finding["status"] == "crash"
    # This case is at opset 29, from which A may be a vector.
    assert finding["smallest"] == "Gemm(A f32[1], B f32[1,1])"


def test_a_failure_that_needs_an_earlier_case_is_saved_with_it(assay):
    for index, alpha in enumerate((0.5, 3.0, 2.0)):
        extent = 5 if index == 1 else 40
        graph = f"g (float[{extent}] x) => (float[{extent}] y) {{ y = LeakyRelu<alpha = {alpha}>(x) }}"
        (assay.folder / f"cases/{index}").mkdir(parents=True)
        model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
        onnx.save(model, assay.folder / f"cases/{index}/model.onnx")
    [finding] = findings_of(assay, "cache-key-incomplete/LeakyRelu", "cases")
    assert finding["trigger"] == "an earlier case in the same worker"
    repro = assay.folder / "assay-out" / finding["repro"]
    [earlier] = repro.glob("earlier_case_*/model.onnx")
    # It is the first case, shrunk: only that one has the last one's extent.
    assert [dim.dim_value for dim in onnx.load(earlier).graph.input[0].type.tensor_type.shape.dim] == [40]
    assert onnx.load(earlier).opset_import[0].version == 21
    assay.faulty("cache-key-incomplete/LeakyRelu", repro, status=1)


def test_a_model_that_is_wrong_only_as_a_whole_is_cut_to_the_wrong_subgraph(assay):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]> g (float[2, 3, 30] x) => (float[2, 3, 32] y)
          <int64[6] pads = {0, 0, 2, 0, 0, 2}> {
          a = Tanh(x)
          b = Add(a, x)
          c = Pad(b, pads)
          d = AveragePool<kernel_shape = [3]>(c)
          e = Mul(d, d)
          y = Sigmoid(e)
        }"""
    )
    onnx.save(model, assay.folder / "m.onnx")
    [finding] = findings_of(assay, "pad-pool-fusion/AveragePool", "m.onnx")
    assert [result["status"] for result in assay.results()] == ["pass"] * 6 + ["fail"]
    assert finding["ops"] == ["AveragePool", "Pad"]
    assert finding["smallest"].startswith("Pad(b f32[1,1,1], ")


def test_tf32_is_named_and_can_be_declared(assay):
    options = [*LAYERS, "--op", "MatMul", "--cases", 15]
    [finding] = findings_of(assay, "tf32-operands/MatMul", *options)
    assert "add precision=tf32 to --backend" in finding["notes"][0]
    assay.faulty("tf32-operands/MatMul", *options, backend=",precision=tf32")
    assert {result["status"] for result in assay.results()} == {"pass"}


F16_BACKEND = """
from numpy import float16, float32

class Product:
    def run(self, inputs):
        a, b = (values.astype(float16).astype(float32) for values in inputs)
        return [(a @ b).astype(float16).astype(float32)]

def prepare(model, device):
    return Product()
"""


def test_f16_is_named_and_can_be_declared(assay):
    (assay.folder / "half.py").write_text(F16_BACKEND)
    graph = "g (float[4, 9] a, float[9, 5] b) => (float[4, 5] y) { y = MatMul(a, b) }"
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph), assay.folder / "m.onnx")
    assert "add precision=f16" in assay("check", "m.onnx", "--backend", "python:half.py", status=1).stdout
    assay("check", "m.onnx", "--backend", "python:half.py,precision=f16")
    assert [result["status"] for result in assay.results()] == ["pass"]


SLOPED_BACKEND = """
import types, numpy

def prepare(model, device):
    return types.SimpleNamespace(run=lambda inputs: [slope(inputs[0].astype(float)).astype(inputs[0].dtype)])

def slope(x):
    return numpy.where(x < 0, x * {alpha}, x)
"""


def check_default_slope(assay, alpha, dtype, status):
    (assay.folder / "sloped.py").write_text(SLOPED_BACKEND.format(alpha=alpha))
    graph = f"g ({dtype}[999] x) => ({dtype}[999] y) {{ y = LeakyRelu(x) }}"
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph), assay.folder / "m.onnx")
    return assay("check", "m.onnx", "--backend", "python:sloped.py", status=status).stdout


@pytest.mark.parametrize("dtype", ["float", "double"])
@pytest.mark.parametrize("alpha", ["0.01", "float(numpy.float32(0.01))"])
def test_a_default_may_be_the_decimal_or_its_f32(assay, alpha, dtype):
    check_default_slope(assay, alpha, dtype, status=0)


@pytest.mark.parametrize("alpha", ["0.0100000004", "0.0100000006", "0.0099999992"])
def test_an_error_in_the_last_bits_is_found_and_not_called_a_lower_precision(assay, alpha):
    assert "add precision" not in check_default_slope(assay, alpha, "float", status=1)


def test_a_declared_precision_excuses_no_other_fault(assay):
    findings_of(
        assay,
        "attribute-ignored/HardSigmoid/alpha",
        *LAYERS,
        "--op",
        "HardSigmoid",
        "--cases",
        10,
        backend=",precision=bf16",
    )
    findings_of(assay, "activation-coarse/Tanh", *LAYERS, "--op", "Tanh", "--cases", 5, backend=",precision=tf32")
    assert "expected f32, tf32" in assay("check", "--backend", "reference,precision=f8", status=2).stderr
