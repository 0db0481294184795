"""The ready adapters, and Python backends that misbehave."""

import importlib.util
import os
import textwrap

import numpy as np
import onnx
import onnx.parser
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
    assert {"SpaceToBatchNd/quantized_i8"} <= passed(results) == results.keys()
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
def test_opencv_runs_convolutions_and_f16(assay):
    results = golden(assay, "opencv", "Conv,Tanh")
    assert {"Tanh/f16"} <= passed(results) == results.keys()


def save_case(assay, name, graph, *inputs, opset=21, ir_version=10):
    folder = assay.folder / "cases" / name / "test_data_set_0"
    folder.mkdir(parents=True)
    model = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}]> g {graph}')
    onnx.save(model, folder.parent / "model.onnx")
    for index, array in enumerate(inputs):
        onnx.save_tensor(onnx.numpy_helper.from_array(array), folder / f"input_{index}.pb")


def outcomes(assay):
    return {result["case"].rpartition("/")[2]: result["status"] for result in assay.results()}


@pytest.mark.parametrize(
    "adapter", [pytest.param("opencv", marks=needs("cv2")), pytest.param("openvino", marks=needs("openvino"))]
)
def test_an_adapter_leaves_it_to_the_runtime_to_refuse_a_type_or_an_empty_tensor(assay, adapter):
    for name in ["double", "float16", "bfloat16", "int16", "int64", "uint32", "uint64"]:
        x = np.array([1, 2], onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name.upper())))
        save_case(assay, name, f"({name}[2] x) => ({name}[2] y) {{ y = Add(x, x) }}", x)
    save_case(assay, "empty", "(float[2,0] x) => (float[2,0] y) { y = Relu(x) }", np.ones((2, 0), np.float32))
    assay("check", "cases", "--backend", adapter, "--jobs", 1)
    assert list(outcomes(assay).values()) == ["pass"] * 8


@needs("onnxruntime")
@pytest.mark.parametrize("options", ["", ",threads=1,arena=off", ",threads=auto"])
def test_onnxruntime_declines_an_ir_version_that_it_does_not_know(assay, options):
    graph = "(float[2] x) => (float[2] y) { y = Neg(x) }"
    save_case(assay, "known", graph, np.ones(2, np.float32))
    save_case(assay, "future", graph, np.ones(2, np.float32), ir_version=99)
    assay("check", "cases", "--backend", "onnxruntime" + options, "--jobs", 1)
    assert outcomes(assay) == {"known": "pass", "future": "unsupported"}
    assert assay.results()[0]["why"] == "op"


@needs("cv2")
def test_opencv_is_not_blamed_for_lacking_scalars_and_vectors(assay):
    assay("check", "--backend", "opencv", "--suite", "layer", "--op", "Neg", "--dtype", "f32", "--jobs", 1)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        pytest.param("openvino,device=abacus", "the choices are CPU", marks=needs("openvino")),
        pytest.param("opencv,fusion=maybe", "the choices are on, off", marks=needs("cv2")),
        pytest.param("onnxruntime,threads=0", "the choices are 1 to 1024, and auto", marks=needs("onnxruntime")),
    ],
)
def test_a_bad_option_names_the_choices(assay, spec, cause):
    assert cause in assay("check", "--backend", spec, status=2).stderr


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


@pytest.mark.parametrize("leak", ['b"x" * (50 << 20)', "[os.dup(0) for _ in range(30)]"])
def test_a_backend_that_leaks_gets_a_new_worker_in_time(assay, leak):
    (assay.folder / "leaky.py").write_text(LEAKY.format(leak=leak))
    arguments = ["--suite", "layer", "--op", "Identity", "--cases", 10, "--jobs", 1]
    assert "gets a new worker" in assay("check", "--backend", "python:leaky.py", *arguments).stderr
    assert [result["status"] for result in assay.results()] == ["pass"] * 10


# Each has only Neg, and says so in another of the ways that ONNX's backend interface offers.
STANDARD_BACKENDS = {
    "is_compatible": """
    def is_compatible(model): return model.graph.node[0].op_type == "Neg"
    def prepare(model, device): return types.SimpleNamespace(run=lambda inputs: [-inputs[0]])
    """,
    "run": """
    def prepare(model, device):
        def run(inputs):
            if model.graph.node[0].op_type != "Neg": raise unittest.SkipTest("only Neg")
            return [-inputs[0]]
        return types.SimpleNamespace(run=run)
    """,
    "run_model": """
    class Mine(Backend):
        @classmethod
        def run_model(cls, model, inputs, device="CPU", **options):
            if model.graph.node[0].op_type != "Neg": raise NotImplementedError("only Neg")
            return (-inputs[0],)
    """,
    "run_node": """
    class Mine(Backend):
        @classmethod
        def run_node(cls, node, inputs, device="CPU", outputs_info=None, **options):
            if node.op_type != "Neg": raise NotImplementedError("only Neg")
            return (-inputs[0].astype(outputs_info[0][0]),)
    """,
    "prepare": """
    def prepare(model, device):
        return types.SimpleNamespace(run=[lambda inputs: [-inputs[0]]][model.graph.node[0].op_type != "Neg"])
    """,
}
REASONS = {
    "is_compatible": "is_compatible() returned False",
    "run": "SkipTest: only Neg",
    "run_model": "NotImplementedError: only Neg",
    "run_node": "NotImplementedError: only Neg",
    "prepare": "IndexError: list index out of range",
}


@pytest.mark.parametrize("way", STANDARD_BACKENDS)
def test_a_python_backend_may_decline_in_each_way_of_onnxs_interface(assay, way):
    imports = "import types, unittest\nfrom onnx.backend.base import Backend\n"
    (assay.folder / "mine.py").write_text(imports + textwrap.dedent(STANDARD_BACKENDS[way]))
    for op in ["Abs", "Neg"]:
        save_case(assay, op, f"(float[2] x) => (float[2] y) {{ y = {op}(x) }}", np.ones(2, np.float32))
    assay("check", "cases", "--backend", "python:mine.py", "--jobs", 1)
    assert outcomes(assay) == {"Abs": "unsupported", "Neg": "pass"}
    assert assay.results()[0]["reason"] == REASONS[way]


def test_a_backend_with_only_run_node_runs_a_graph_with_constants(assay):
    (assay.folder / "mine.py").write_text(
        "def run_node(node, inputs, opset_version):\n"
        "    assert opset_version == 21\n"
        "    return [inputs[0] + inputs[1] if node.op_type == 'Add' else -inputs[0]]\n"
    )
    graph = "(float[2] x) => (float[2] y) <float[2] c = {3, 4}> { a = Neg(x)  y = Add(a, c) }"
    save_case(assay, "graph", graph, np.ones(2, np.float32))
    assay("check", "cases", "--backend", "python:mine.py", "--jobs", 1)
    assert set(outcomes(assay).values()) == {"pass"}


def save_encoded_case(assay, name, graph, inputs, outputs):
    save_case(assay, name, graph)
    for role, values in {"input": inputs, "output": outputs}.items():
        for index, value in enumerate(values):
            encode = onnx.numpy_helper.from_list if isinstance(value, list) else onnx.numpy_helper.from_array
            path = assay.folder / f"cases/{name}/test_data_set_0/{role}_{index}.pb"
            path.write_bytes(encode(value).SerializeToString())


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        pytest.param("onnxruntime", {"float8", "int4", "sequence", "string"}, marks=needs("onnxruntime")),
        pytest.param("openvino", {"float8", "int4", "string"}, marks=needs("openvino")),
        pytest.param("opencv", {"float8"}, marks=needs("cv2")),
    ],
)
def test_values_that_are_no_dense_tensors_go_as_far_as_the_runtime_takes_them(assay, spec, expected):
    x = np.array([1, -2, 3], np.float32)
    float8, int4 = (x.astype(onnx.helper.tensor_dtype_to_np_dtype(code)) for code in (17, 22))
    words = np.array(["one", "zwölf"], object)
    save_encoded_case(assay, "float8", "(float[3] x) => (float8e4m3fn[3] y) { y = Cast<to=17>(x) }", [x], [float8])
    save_encoded_case(assay, "int4", "(int4[3] x) => (float[3] y) { y = Cast<to=1>(x) }", [int4], [x])
    save_encoded_case(assay, "string", "(string[2] x) => (string[2] y) { y = Identity(x) }", [words], [words])
    graph = "(seq(float[3]) s, float[3] x) => (seq(float[3]) y) { y = SequenceInsert(s, x) }"
    save_encoded_case(assay, "sequence", graph, [[x], -x], [[x, -x]])
    assay("check", "cases", "--backend", spec, "--jobs", 1, "--fail-on", "wrong")
    assert {name for name, status in outcomes(assay).items() if status != "unsupported"} == expected
    # OpenVINO returns the right strings, and then frees an invalid pointer, as it does in a script without Assay.
    aborted = {"string"} if spec == "openvino" and "released" in assay.results()[-1].get("detail", "") else set()
    assert {outcomes(assay)[name] for name in expected - aborted} == {"pass"}


CRASHING = """
import os, signal, onnxruntime.backend

with open("workers.txt", "a") as log:
    print(os.getpgid(os.getppid()) != int(os.environ["GROUP"]), file=log)

def prepare(model, device):
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    if model.graph.node[0].op_type == "Neg":
        os.kill(os.getpid(), signal.SIGSEGV)
    return onnxruntime.backend.prepare(model)
"""


def test_later_workers_are_forked_and_their_crashes_read_alike(assay):
    (assay.folder / "crashing.py").write_text(CRASHING)
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    selection = ["--suite", "layer", "--op", "Abs,Neg", "--dtype", "f32", "--cases", 14, "--jobs", 1]
    assay(
        "check", "--backend", "python:crashing.py", *selection, status=1, env=environment | {"GROUP": str(os.getpgrp())}
    )
    assert set((assay.folder / "workers.txt").read_text().split()) == {"False", "True"}
    assert {(row["op"], row["status"]) for row in assay.results()} == {("Abs", "pass"), ("Neg", "crash")}
    assert all("killed by SIGSEGV" in row["detail"] for row in assay.results() if row["op"] == "Neg")
    assert len({row.get("finding") for row in assay.results() if row["op"] == "Neg"}) == 1
