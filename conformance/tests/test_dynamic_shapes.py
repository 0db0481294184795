"""Generated cases that run one prepared model at several shapes."""

import onnx
import pytest


@pytest.mark.parametrize("fault", ["first-shape-kept/Softmax", "output-does-not-shrink/Add"])
def test_a_stale_shape_gets_a_repro_with_open_dimensions(assay, fault):
    assay.faulty(fault, "--op", fault.split("/")[1], "--suite=layer", "--cases=60", status=1)
    (finding,) = assay.report()["findings"]
    assert finding["reason"] == "unstable"
    repro = assay.folder / "assay-out" / finding["repro"]
    dimensions = [
        dim for value in onnx.load(repro / "model.onnx").graph.input for dim in value.type.tensor_type.shape.dim
    ]
    assert not all(dim.HasField("dim_value") for dim in dimensions)
    assay.faulty(fault, repro, "--out=again", status=1)
    assay("check", repro, "--backend=reference", "--out=right")


def test_graphs_compute_their_shapes(assay):
    assay.faulty("computed-shape-folded/graph", "--op=Reshape", "--suite=graph", "--cases=150", status=1)


def test_a_count_that_is_kept_from_the_first_run_is_caught(assay):
    assay.faulty("first-shape-kept/NonZero", "--op=NonZero", "--suite=layer", "--cases=10", status=1)


def test_a_backend_that_lacks_a_counting_operator_does_not_pass_by_folding(assay):
    assay("check", "--op=NonZero,Unique", "--suite=layer", "--cases=10", "--backend=onednn", status=1)
    assert {result["status"] for result in assay.results()} == {"unsupported"}


def test_many_axes_that_grow_together_make_no_huge_tensor(assay):
    """This case has the shape [1,1,1,2049,1,1], and tries 17 for all its 1s."""
    assay("check", "--backend", "reference", "--seed", 1, "--case", "layer/Concat/119", "--limit", "elements=1M")
