"""Right answers of ONNX Runtime that a stricter reading of ONNX would call failures."""

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

OPEN = ("inconclusive", "the error budget of y is too wide to prove anything")
SAME = 'strides=[3], auto_pad="SAME_UPPER"'
CASES = {
    "negative_padding": (
        f"(float[1,1,3] x = {{1,3,5}}) => (float[1,1,1] y) {{ y = AveragePool<kernel_shape=[1], {SAME}>(x) }}",
        ("convention", "same.negative_padding"),
    ),
    "index_of_a_nan": (
        "(float[1,16,1] x = {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,nan}) => (float[1,16,1] y, int64[1,16,1] i)"
        "{ y, i = MaxPool<kernel_shape=[1]>(x) }",
        ("pass", ""),
    ),
    "power_that_overflows": ("(int32[1] a = {9}, int32[1] b = {10}) => (int32[1] y) { y = Pow(a, b) }", OPEN),
    "power_in_doubles": ("(int64[2] a = {3,3}, float[2] b = {39,1}) => (int64[2] y) { y = Pow(a, b) }", OPEN),
    "mean_of_no_losses": (
        "(float[1,1,0] x = {}, int32[1,0] t = {}) => (float y) { y = NegativeLogLikelihoodLoss(x, t) }",
        OPEN,
    ),
    "peak_subtracted_first": (
        "(float[1,3] x = {-122.83486,22.13426,10.25}, int64[1] t = {2}) => (float y, float[1,3] p)"
        "{ y, p = SoftmaxCrossEntropyLoss(x, t) }",
        ("pass", ""),
    ),
    "bicubic_over_an_axis_that_stays": (
        "(float[1,1,2,1] x = {0.125,1.75}) => (float[1,1,2,2] y) <float[4] s = {1,1,1,2}>"
        '{ y = Resize<mode="cubic", cubic_coeff_a=-0.6>(x, "", s) }',
        ("pass", ""),
    ),
    "float_weights_stay_unquantized": (
        "(int32[1,2,1] x = {0,1000}) => (uint8[1,1,1] y) <float s = {1}, float[1,2,1] w = {100,0.1}>"
        "{ d = DequantizeLinear(x, s)  c = Conv(d, w)  y = QuantizeLinear(c, s) }",
        ("pass", ""),
    ),
    "computed_f64_is_narrowed": (
        "(double[1] x = {1}, float[1] t = {0}) => (float[1] y) { e = Exp(x)  y = CastLike(e, t) }",
        ("pass", ""),
    ),
    "quantized_weights_in_full_f32": (
        "(float[1] x = {6}) => (float[1] y) <int8[1,1] w = {4}, float[1] s = {3}>"
        "{ d = DequantizeLinear(w, s)  y = MatMul(x, d) }",
        ("pass", ""),
    ),
}


def test_none_is_a_failure(assay):
    for name, (graph, _) in CASES.items():
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {graph}')
        data = assay.folder / "cases" / name / "test_data_set_0"
        data.mkdir(parents=True)
        for index in range(len(model.graph.input)):
            onnx.save_tensor(model.graph.initializer.pop(0), data / f"input_{index}.pb")
        onnx.save(model, data.parent / "model.onnx")
    assay("check", "cases", "--backend", "onnxruntime,accuracy=full", "--jobs", 1)
    verdicts = {result["case"].split("/")[-1]: (result["status"], result["reason"]) for result in assay.results()}
    assert verdicts == {name: verdict for name, (_, verdict) in CASES.items()}
