"""The ready adapters, and Python backends that misbehave."""

import importlib.util
import os

import pytest


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"needs the Python module {module}")


def golden(assay, backend, ops, **options):
    assay("check", "--backend", backend, "--suite", "golden", "--op", ops, "--jobs", 1, **options)
    return {result["case"].removeprefix("golden/"): result for result in assay.results()}


def passed(results):
    return {case for case, result in results.items() if result["status"] == "pass"}


@needs("openvino")
def test_openvino_runs_its_own_space_to_batch_and_cell(assay):
    results = golden(assay, "openvino", "SpaceToBatchNd,BatchToSpaceNd,LSTMCell,Stack")
    assert results.keys() - passed(results) == {"SpaceToBatchNd/quantized_i8", "SpaceToBatchNd/quantized_u8"}
    assert "pads only with zero" in results["SpaceToBatchNd/quantized_i8"]["reason"]
    assert {result["op"] for result in results.values() if result.get("expanded")} == {"Stack"}


@needs("openvino")
def test_openvino_computes_in_full_f32_and_reports_nothing_to_its_maker(assay):
    (assay.folder / "openvino_telemetry.py").write_text("raise SystemExit('telemetry was imported')")
    results = golden(assay, "openvino", "Conv,MatMul", env={**os.environ, "PYTHONPATH": str(assay.folder)})
    assert {"Conv/grouped"} <= passed(results) == results.keys()


@needs("openvino")
def test_openvino_takes_and_returns_bf16(assay):
    # Transpose rounds nothing: how OpenVINO rounds to bf16 depends on the CPU.
    assay("check", "--backend", "openvino", "--suite", "layer", "--op", "Transpose", "--dtype", "bf16", "--cases", 60)
    assert "pass" in {result["status"] for result in assay.results()}


@needs("cv2")
def test_opencv_runs_f32_and_declines_other_types(assay):
    results = golden(assay, "opencv", "Conv,Tanh")
    assert results.keys() - passed(results) == {"Tanh/f16"}
    assert "has no float16 inputs" in results["Tanh/f16"]["reason"]


@needs("cv2")
def test_opencv_is_not_blamed_for_lacking_scalars_and_vectors(assay):
    assay("check", "--backend", "opencv", "--suite", "layer", "--op", "Neg", "--cases", 200, "--jobs", 1)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        pytest.param("openvino,device=abacus", "the choices are CPU", marks=needs("openvino")),
        pytest.param("opencv,fusion=maybe", "the choices are on, off", marks=needs("cv2")),
    ],
)
def test_a_bad_option_names_the_choices(assay, spec, cause):
    assert cause in assay("check", "--backend", spec, status=2).stderr


@needs("onnx")
@pytest.mark.parametrize(
    ("adapter", "module", "package"),
    [("opencv", "cv2", "opencv-python-headless"), ("openvino", "openvino", "openvino")],
)
def test_a_missing_runtime_says_what_to_install(assay, adapter, module, package):
    (assay.folder / "sitecustomize.py").write_text(f"import sys; sys.modules['{module}'] = None")
    done = assay("check", "--backend", adapter, status=2, env={**os.environ, "PYTHONPATH": str(assay.folder)})
    assert f"-m pip install {package}" in done.stderr


LEAKY = """
import os, resource, types

resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))
kept = []

def run(inputs):
    kept.append({leak})
    assert len(kept) <= 14, "this worker should have been replaced"
    return inputs

def prepare(model, device):
    return types.SimpleNamespace(run=run)
"""


@needs("onnx")
@pytest.mark.parametrize("leak", ['b"x" * (50 << 20)', "[os.dup(0) for _ in range(30)]"])
def test_a_backend_that_leaks_gets_a_new_worker_in_time(assay, leak):
    (assay.folder / "leaky.py").write_text(LEAKY.format(leak=leak))
    arguments = ["--suite", "layer", "--op", "Identity", "--cases", 10, "--jobs", 1]
    assert "gets a new worker" in assay("check", "--backend", "python:leaky.py", *arguments).stderr
    assert [result["status"] for result in assay.results()] == ["pass"] * 10
