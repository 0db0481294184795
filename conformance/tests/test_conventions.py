"""Where ONNX's text is open, silent or decisive, and what each other answer then gets."""

from math import inf, nan

import pytest

onnx = pytest.importorskip("onnx")
given_answers = pytest.importorskip("given_answers")

MAX = 3.4028234663852886e38
PASS = ("pass", "")
FAIL = ("fail", "value")
PRACTICE = ("fail", "practice")


def convention(name):
    return ("convention", name)


# A graph, and the verdict on each of several outputs. The first is the reference's.
CASES = {
    "pool_divisor": (
        "(float[1,1,3] x = {1,3,8}) => (float[1,1,2] y)"
        "{ y = AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1>(x) }",
        [([[[2, 8]]], PASS), ([[[2, 4]]], convention("average_pool.ceil_divisor")), ([[[2, 6]]], FAIL)],
    ),
    "overflow": (
        "(int8[1] x = {-90}) => (int8[1] y) { y = Add(x, x) }",
        [([76], PASS), ([-128], convention("integer.overflow")), ([127], FAIL)],
    ),
    "narrowing_cast": ("(int32[1] x = {200}) => (int8[1] y) { y = Cast<to=3>(x) }", [([-56], PASS), ([127], FAIL)]),
    "integer_mean": (
        "(int32[2] x = {-1,-2}) => (int32[1] y) { y = ReduceMean(x) }",
        [([-1], PASS), ([-2], convention("integer.mean")), ([0], FAIL)],
    ),
    "cast_to_integer": (
        "(float[1] x = {2.75}) => (int32[1] y) { y = Cast<to=6>(x) }",
        [([2], PASS), ([3], PRACTICE), ([9], FAIL)],
    ),
    "cast_to_bf16": (
        "(float[1] x = {1.007}) => (bfloat16[1] y) { y = Cast<to=16>(x) }",
        [([1.0078125], PASS), ([1], PRACTICE), ([2], FAIL)],
    ),
    "past_the_sequence": (
        "(float[2,1,1] x = {2,3}) => (float[2,1,1,1] y) <float[1,1,1] w = {1}, int32[1] n = {1}>"
        '{ y = RNN<hidden_size=1, activations=["Relu"]>(x, w, w, "", n) }',
        [([[[[2]]], [[[0]]]], PASS), ([[[[2]]], [[[2]]]], PRACTICE), ([[[[1]]], [[[0]]]], FAIL)],
    ),
    "threshold": (
        "(float[1,1,1] x = {2}) => (float[1,1,1,1] y) <float[1,1,1] w = {1}>"
        '{ y = RNN<hidden_size=1, activations=["ThresholdedRelu"], activation_alpha=[2.0]>(x, w, w) }',
        [([[[[2]]]], PASS), ([[[[0]]]], convention("recurrent.threshold")), ([[[[1]]]], FAIL)],
    ),
    "absent_bounds": (
        "(float[2] x = {inf,-inf}) => (float[2] y) { y = Clip(x) }",
        [([MAX, -MAX], PASS), ([inf, -inf], convention("clip.infinity")), ([0, 0], FAIL)],
    ),
    **{
        f"zeros_of_{op}": (
            f"(float[2] x = {{-0.0,0.0}}) => (float[2] y) {{ y = {op}(x) }}",
            [([-0.0, 0.0], PASS), ([0.0, 0.0], FAIL), ([-0.0, -0.0], FAIL)],
        )
        for op in ("Floor", "Ceil", "Round")
    },
    "scale_of_zeros": (
        "(float[2] x = {0,0}) => (float y) { q, y, z = DynamicQuantizeLinear(x) }",
        [(1, PASS), (0, FAIL), (nan, FAIL)],
    ),
    "aligned_corners": (
        "(float[5] x = {0,3,6,9,12}) => (float[2] y) <float[1] s = {0.5}>"
        '{ y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", s) }',
        [([0, 12], PASS), ([0, 8], convention("resize.corner_length")), ([0, 6], FAIL)],
    ),
    "scaled_region": (
        "(float[4] x = {0,2,4,6}) => (float[N] y) <float[2] r = {0,0.5}, float[1] s = {1}>"
        '{ z = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize">(x, r, s)  y = Neg(z) }',
        [([0, -1, -2, -3], PASS), ([0, -3], convention("resize.crop_extent")), ([0, -1], ("fail", "shape"))],
    ),
    "stride_past_the_kernel": (
        "(float[1,1,2] x = {4,5}) => (float[1,1,N] y) <float[1,1,1] w = {1}>"
        '{ y = ConvTranspose<strides=[3], auto_pad="SAME_LOWER">(x, w) }',
        [
            ([[[0, 4, 0, 0, 5, 0]]], PASS),
            ([[[4, 0, 0, 5, 0, 0]]], convention("conv_transpose.zeros")),
            ([[[4, 0, 0, 5]]], convention("conv_transpose.extent")),
            ([[[0, 0, 4, 0, 0, 5]]], FAIL),
        ],
    ),
    "cubic_past_the_border": (
        "(float[1,1,2] x = {8,40}, float[1,1,1] g = {-2}) => (float[1,1,1] y)"
        '{ y = GridSample<mode="cubic", padding_mode="border", align_corners=1>(x, g) }',
        [([[[8]]], PASS), ([[[5]]], convention("grid_sample.cubic_border")), ([[[7]]], FAIL)],
    ),
    "largest_in_a_region": (
        "(float[1,1,1,2] x = {4,8}, float[1,4] r = {0.5,0,1.5,1}, int64[1] b = {0}) => (float[1,1,1,1] y)"
        '{ y = RoiAlign<mode="max", sampling_ratio=1>(x, r, b) }',
        [([[[[4]]]], PASS), ([[[[6]]]], convention("roi_align.max")), ([[[[8]]]], FAIL)],
    ),
}


def verdict_of(result):
    rests_on_practice = "rests on practice" in result.get("detail", "")
    return result["status"], "practice" if rests_on_practice else result["reason"]


def test_each_answer_gets_its_verdict(assay):
    cases, wanted = {}, {}
    for name, (graph, answers) in CASES.items():
        for index, (answer, verdict) in enumerate(answers):
            cases[f"{name}-{index}"] = (graph, [answer])
            wanted[f"{name}-{index}"] = verdict
    assert {name: verdict_of(result) for name, result in given_answers.judge(assay, cases).items()} == wanted


@pytest.mark.parametrize("backend", ["reference", "onednn", "opencl"])
def test_our_backends_take_the_references_choices(assay, backend):
    for name, (graph, _) in CASES.items():
        given_answers.write_case(assay.folder / "cases" / name, graph, [])
    assay("check", "cases", "--backend", backend, "--jobs", 1)
    statuses = [result["status"] for result in assay.results()]
    assert set(statuses) <= {"pass", "unsupported"}
    assert statuses.count("pass") > len(CASES) / 2


def test_a_stored_output_may_take_an_alternative_of_another_shape(assay):
    folder = assay.folder / "case"
    given_answers.write_case(folder, CASES["stride_past_the_kernel"][0], [])
    for values, status in (([4, 0, 0, 5], 0), ([4, 0, 5, 0], 1)):
        stored = onnx.helper.make_tensor("y", onnx.TensorProto.FLOAT, [1, 1, 4], values)
        onnx.save_tensor(stored, folder / "test_data_set_0" / "output_0.pb")
        assay("check", "case", "--backend", "reference", "--jobs", 1, status=status)
