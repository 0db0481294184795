"""Right answers of real backends that only another formula explains, each beside a wrong one that is close to it."""

from math import inf

import pytest

pytest.importorskip("onnx")
given_answers = pytest.importorskip("given_answers")

REQUANTIZED = (
    "(int8[1,1,16] x = {1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2}) => (int8[1,1,16] y) <float one = {1}, float two = {2},"
    "int8 zero = {0}, int8 odd = {1}, int8[1,1,1] w = {1}> { y = QLinearConv(x, one, zero, w, one, zero, two, odd) }"
)
# A graph, the grade of the right answer, that answer, and the wrong one.
CASES = {
    # As log1p(2x / (1 - x)) / 2 in f32. The true value is -5.298222.
    "atanh_near_its_pole": (
        "(float[1] x = {-0.99995}) => (float[1] y) { y = Atanh(x) }",
        "approximate",
        [-5.2988305],
        [-5.35],
    ),
    # As log(x + sqrt(x * x - 1)) in f32. The true value is 0.02209664.
    "acosh_near_1": (
        "(float[1] x = {1.000244140625}) => (float[1] y) { y = Acosh(x) }",
        "approximate",
        [0.022095341],
        [0.0223],
    ),
    "cosh_of_exponentials": (
        "(float[2] x = {-89,88}) => (float[2] y) { y = Cosh(x) }",
        "approximate",
        [inf, 8.258181e37],
        [inf, inf],
    ),
    "sinh_of_exponentials": ("(float[1] x = {-89}) => (float[1] y) { y = Sinh(x) }", "approximate", [-inf], [inf]),
    "selu_to_six_digits": (
        "(float[2] x = {1,-inf}) => (float[2] y) { y = Selu(x) }",
        "approximate",
        [1.0507, -1.7580943],
        [1.0507, -1.758031],
    ),
    "selu_to_six_digits_in_f32": (
        "(double[1] x = {1}) => (double[1] y) { y = Selu(x) }",
        "approximate",
        [1.0506999492645264],
        [1.050699],
    ),
    "attributes_divided_in_f32": (
        "(double[1,1,1] x = {2}) => (double[1,1,1] y) { y = LRN<size=3, alpha=1.0, beta=1.0>(x) }",
        "approximate",
        [[[2 / (1 + 4 * 0.3333333432674408)]]],
        [[[2 / (1 + 4 * 0.333334)]]],
    ),
    "lp_pool_by_an_average": (
        "(float[1,1,3] x = {1,2,4}) => (float[1,1,1] y) { y = LpPool<kernel_shape=[3], p=1>(x) }",
        "approximate",
        [[[7.0000005]]],
        [[[7.00001]]],
    ),
    "dequantized_by_a_factor_and_a_shift": (
        "(int8[1] x = {30}) => (float[1] y) <float s = {0.028808203}, int8 z = {24}> { y = DequantizeLinear(x, s, z) }",
        "approximate",
        [0.17284924],
        [0.17285],
    ),
    "zero_point_before_rounding": (REQUANTIZED, "approximate", [[[2] * 16]], [[[0] + [2] * 15]]),
    "subnormal_remainder": (
        "(float[16] a = {-1e-40,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1}, float b = {3}) => (float[16] y) { y = Mod(a, b) }",
        "standard",
        [-1e-40] + [1] * 15,
        [-1e-30] + [1] * 15,
    ),
    "nearest_by_weights": (
        '(float[2] x = {-0.0,1}) => (float[4] y) <float[1] s = {2}> { y = Resize(x, "", s) }',
        "standard",
        [0, 0, 1, 1],
        [0, 0, 1, 1.0000001],
    ),
}


def test_each_passes_at_its_grade_and_the_wrong_one_fails(assay):
    cases = {}
    for name, (graph, _, right, wrong) in CASES.items():
        cases |= {name: (graph, [right]), f"wrong_{name}": (graph, [wrong])}
    results = given_answers.judge(assay, cases, opset=28)
    assert {name: (results[name]["status"], results[name].get("arithmetic")) for name in CASES} == {
        name: ("pass", grade) for name, (_, grade, _, _) in CASES.items()
    }
    assert {name: results[f"wrong_{name}"]["reason"] for name in CASES} == dict.fromkeys(CASES, "value")
