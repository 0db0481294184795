"""Random operators are judged by the range and the distribution of what they give."""

import numpy as np
import pytest
from stored_cases import evaluator, statuses, verdicts, write_test

X = np.linspace(0, 1, 4000, dtype=np.float32)
DRAW = "y[0] = np.float32(np.random.default_rng(len(runs)).{})"


@pytest.mark.parametrize(
    ("layer", "right", "wrongs"),
    [
        ("RandomNormalLike<mean=1.0, scale=2.0>", "normal(1, 2, 4000)", ["normal(1, 4, 4000)", "normal(0, 2, 4000)"]),
        ("RandomUniformLike<low=-1.0>", "uniform(-1, 1, 4000)", ["uniform(-1, 1.02, 4000)", "uniform(-0.7, 1, 4000)"]),
        ("Bernoulli", "random(4000) < inputs[0]", ["random(4000) > inputs[0]", "random(4000) * inputs[0]"]),
    ],
)
def test_any_generator_passes_and_another_distribution_fails(assay, layer, right, wrongs):
    write_test(assay.folder / "case", f"g (float[4000] x) => (float[4000] y) {{ y = {layer}(x) }}", ([X], []))
    assay("check", "case", "--backend=reference", evaluator(assay, DRAW.format(right)))
    assert statuses(assay) == ["pass", "pass"]
    for wrong in wrongs:
        assay("check", "case", evaluator(assay, DRAW.format(wrong)), status=1)
        assert "distribution" in assay.results()[0]["detail"]


def test_later_layers_are_judged_only_by_draws_that_an_output_shows(assay):
    layers = "{ r = RandomNormalLike(x)  y = Add(x, r) }"
    write_test(assay.folder / "shown", f"g (float[4000] x) => (float[4000] y, float[4000] r) {layers}", ([X], []))
    assay("check", "shown", evaluator(assay))
    assay("check", "shown", evaluator(assay, "y[0] = y[0] * np.float32(1.01)"), status=1)
    write_test(assay.folder / "hidden", f"g (float[4000] x) => (float[4000] y) {layers}", ([X], []))
    assay("check", "hidden", evaluator(assay), status=3)
    ((status, reason),) = verdicts(assay)
    assert status == "inconclusive"
    assert "draws random numbers that no output shows" in reason
