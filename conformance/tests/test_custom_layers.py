"""`assay check layer.xml` as a kernel's author uses it. Each broken kernel is a shipped example with one edit."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

EXAMPLES = Path(__file__).parents[2] / "backends/opencl/examples"
OPSETS = [helper.make_opsetid("", 18)]


@pytest.fixture(autouse=True)
def _needs_opencl(assay):
    if "opencl" not in assay("list", "devices").stdout or not shutil.which("oclgrind"):
        pytest.skip("needs an OpenCL device and Oclgrind")
    shutil.copytree(EXAMPLES, assay.folder, dirs_exist_ok=True)


def edit(path, old, new):
    """Returns the line of the edit."""
    before, found, after = path.read_text().partition(old)
    assert found
    path.write_text(before + new + after)
    return before.count("\n") + 1


def findings(assay):
    return {(found["backend"], found["reason"]): found for found in assay.report()["findings"]}


def check(assay, layer, *more, status):
    return assay("check", "examples.xml", "--layer", layer, "--cases", 8, "--jobs", 1, *more, status=status)


def save_model(path, nodes, shape, opsets=OPSETS, output=None, initializers=(), functions=()):
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name, dims in (("x", shape), ("y", output))
    )
    graph = helper.make_graph(nodes, "g", [x], [y], initializer=initializers)
    onnx.save(helper.make_model(graph, opset_imports=opsets, functions=functions), path)


def test_the_examples_pass_on_the_device_and_under_oclgrind(assay):
    assay("check", "examples.xml", "--cases", 8, "--jobs", 1)
    passed = {(result["backend"], result["op"]) for result in assay.results() if result["status"] == "pass"}
    assert len(passed) == 6
    assert all(result["implementations"] for result in assay.results() if result["status"] == "pass")
    assay("check", "examples.xml", "--cases", 2, "--dim", "B=3", "--dim", "F=2", "--dim", "X=4:8:4", "--dim", "Y=4")
    assert {result["status"] for result in assay.results()} == {"pass"}


def test_a_kernel_that_is_always_wrong_gets_a_repro_of_one_element(assay):
    edit(assay.folder / "examples.xml", '"ExampleSwish"', '"Mine"')
    save_model(assay.folder / "exp.onnx", [helper.make_node("Exp", ["x"], ["y"])], ["N", "C", "H", "W"])
    check(assay, "Mine", "--reference", "exp.onnx", status=1)
    repro = assay.folder / "assay-out" / findings(assay)["opencl", "value"]["repro"]
    assert numpy_helper.to_array(onnx.load_tensor(repro / "test_data_set_0/input_0.pb")).size == 1


def test_other_backends_run_the_examples_expanded(assay):
    assay("check", "--op", "ExampleNorm", "--cases", 3, "--backend", "reference", "--backend", "opencl")
    layers = [result for result in assay.results() if result["suite"] == "layer"]
    assert {(result["backend"], result.get("expanded", False)) for result in layers} == {
        ("reference", True),
        ("opencl", False),
    }


SWISH_END = "  const float value = x[i];"
LAST = "  if (i + 1 == get_global_size(0))"


@pytest.mark.parametrize(
    ("layer", "file", "old", "new", "reason", "device_sees_it"),
    [
        ("ExampleNorm", "example_norm.cl", "    barrier(CLK_LOCAL_MEM_FENCE);\n", "", "race", None),
        (
            "ExampleSwish",
            "example_swish.cl",
            SWISH_END,
            f"  volatile float next = x[i + 1];\n{SWISH_END}",
            "overrun",
            False,
        ),
        ("ExampleSwish", "example_swish.cl", SWISH_END, f"{LAST} y[i + 1] = 0;\n{SWISH_END}", "overrun", True),
        (
            "ExampleSwish",
            "example_swish.cl",
            SWISH_END,
            f"{LAST} *(__global float*)x = 7;\n{SWISH_END}",
            "input-changed",
            True,
        ),
    ],
    ids=["missing barrier", "read past the end", "write past the end", "changed input"],
)
def test_oclgrind_names_the_line(assay, layer, file, old, new, reason, device_sees_it):
    line = edit(assay.folder / file, old, new)
    check(assay, layer, status=1)
    found = findings(assay)
    assert [key for key in found if key[0] == "oclgrind"] == [("oclgrind", reason)]
    source = (assay.folder / file).read_text().splitlines()[line - 1].strip()
    assert f"{file}:{line}: {source}" in found["oclgrind", reason]["detail"]
    if device_sees_it is not None:
        assert [key for key in found if key[0] == "opencl"] == [("opencl", reason)] * device_sees_it


@pytest.mark.parametrize(
    ("layer", "old", "new", "reason"),
    [
        ("ExampleSwish", "</Buffers>", '</Buffers><WorkSizes global="B*F*Y*X/4*4"/>', "unwritten"),
        ("ExampleSwish", "</Buffers>", '</Buffers><WorkSizes global="F*Y*X"/>', "unwritten"),
        ("ExampleReorg", 'port-index="0" format="BYXF"', 'port-index="0" format="BFYX"', "value"),
        ("ExampleNorm", 'size="F*2*4"', 'size="F*2*2"', "overrun"),
    ],
    ids=["unwritten tail", "ignored batch", "wrong format", "small temporary buffer"],
)
def test_a_wrong_description_is_caught_on_both(assay, layer, old, new, reason):
    xml = assay.folder / "examples.xml"
    xml.write_text(xml.read_text().replace(old, new, 2 if layer == "ExampleNorm" else 1))
    check(assay, layer, status=1)
    assert set(findings(assay)) == {("opencl", reason), ("oclgrind", reason)}
    repro = assay.folder / "assay-out" / findings(assay)["opencl", reason]["repro"]
    assay("check", repro, "--backend", "opencl,layers=examples.xml", status=1)
    assay("check", repro, "--backend", "opencl")


def test_a_value_that_no_stage_wrote_is_uninitialised(assay):
    edit(assay.folder / "example_norm.cl", "moments[2 * channel + 1] = variance;", "")
    check(assay, "ExampleNorm", "--backend", "opencl,device=oclgrind,name=oclgrind", status=1)
    assert "example_norm.cl:" in findings(assay)["oclgrind", "uninitialised"]["detail"]


def test_an_endless_loop_times_out_once(assay):
    edit(assay.folder / "example_swish.cl", SWISH_END, f"  for (volatile int spin = 1; spin;) {{}}\n{SWISH_END}")
    done = check(assay, "ExampleSwish", "--timeout", "5s", status=1)
    assert "run" in {result["reason"] for result in assay.results() if result["status"] == "timeout"}
    assert "Stopped at the first kernel that did not end" in done.stdout


def test_a_simulation_that_outlasts_the_timeout_is_inconclusive(assay):
    edit(assay.folder / "example_swish.cl", SWISH_END, f"  for (volatile int spin = 1; spin;) {{}}\n{SWISH_END}")
    simulated = ["--backend", "opencl,device=oclgrind", "--timeout", "1s", "--cases", 2]
    assay("check", "examples.xml", "--layer", "ExampleSwish", *simulated, status=1)  # It passed no case.
    assert ("inconclusive", "the simulation did not end within --timeout") in {
        (result["status"], result["reason"]) for result in assay.results()
    }


def test_a_compile_error_shows_the_users_line(assay):
    line = edit(assay.folder / "example_swish.cl", "x[i]", "x[j]")
    assert f"example_swish.cl:{line}:" in check(assay, "ExampleSwish", status=2).stderr


def test_half_arithmetic_is_refused_without_the_extension(assay):
    edit(assay.folder / "example_swish.cl", "const float value", "const half value")
    done = check(assay, "ExampleSwish", "--backend", "opencl,device=oclgrind", status=1)
    assert "computes in half, and Oclgrind Simulator lacks cl_khr_fp16" in done.stdout


def test_a_layer_named_like_an_operator_is_judged_as_that(assay):
    edit(assay.folder / "examples.xml", "ExampleSwish", "Sigmoid")
    check(assay, "Sigmoid", status=1)
    assert ("opencl", "value") in findings(assay)
    edit(assay.folder / "example_swish.cl", "= value /", "= 1 /")
    check(assay, "Sigmoid", status=0)


def test_a_reference_judges_any_other_layer(assay):
    edit(assay.folder / "examples.xml", "ExampleReorg", "Squares")
    edit(assay.folder / "examples.xml", '((F+31)/32)*32,X,Y" local="32,1,1', 'F,X,Y" local="1,2,1')
    save_model(
        assay.folder / "ref.onnx", [helper.make_node("SpaceToDepth", ["x"], ["y"], blocksize=2)], ["N", 3, "H", "W"]
    )
    done = check(assay, "Squares", "--reference", "ref.onnx", "--param", "stride=2", status=0)
    assert "is not a multiple of the local size" in done.stdout
    assert {result["status"] for result in assay.results()} == {"pass", "unsupported"}

    edit(assay.folder / "example_reorg.cl", "+ dx;", ";")
    check(assay, "Squares", "--reference", "ref.onnx", "--param", "stride=2", "--dim", "H=6", status=1)
    assert ",3,6," in findings(assay)["opencl", "value"]["trigger"]


def test_a_references_initializer_is_the_layers_constant(assay):
    edit(assay.folder / "examples.xml", "</Buffers>", '<Data arg-index="2" name="gain"/></Buffers>')
    edit(assay.folder / "example_swish.cl", "* y)", "* y, __constant float* gain)")
    edit(assay.folder / "example_swish.cl", "value / (1.0f + exp(-(float)(BETA)*value))", "value * gain[i % 3]")
    gain = numpy_helper.from_array(np.array([2, -3, 0.1], np.float32), "gain")
    save_model(
        assay.folder / "ref.onnx", [helper.make_node("Mul", ["x", "gain"], ["y"])], [None, 3], initializers=[gain]
    )
    check(assay, "ExampleSwish", "--reference", "ref.onnx", status=0)


def test_without_a_reference_all_but_values_is_checked(assay):
    edit(assay.folder / "examples.xml", "ExampleNorm", "Mine")
    assert "Values went unchecked" in check(assay, "Mine", "--param", "epsilon=0.1", status=0).stdout
    assert "no numeric parameter epsilon" in check(assay, "Mine", status=1).stdout
    check(assay, "Mine", "--param", "epsilon=0.1", "--shape", "output0=B,F+1,Y,X", status=1)
    assert set(findings(assay)) == {("opencl", "unwritten"), ("oclgrind", "unwritten")}
    edit(assay.folder / "example_norm.cl", "moments[2 * channel] = mean;", "")
    check(assay, "Mine", "--param", "epsilon=0.1", status=1)
    assert set(findings(assay)) == {("opencl", "unstable"), ("oclgrind", "uninitialised")}


def test_list_needs_no_kernels_and_a_bad_file_is_named(assay):
    for kernel in assay.folder.glob("*.cl"):
        kernel.unlink()
    listed = assay("list", "examples.xml").stdout
    assert all(word in listed for word in ["ExampleSwish  SimpleGPU", "kernel norm_apply", "input 0, BYXF"])
    assert "attribute filename: example_swish.cl" in check(assay, "ExampleSwish", status=2).stderr
    line = edit(assay.folder / "examples.xml", "BYXF", "NHWC")
    for command in (
        ["list", "examples.xml"],
        ["check", "examples.xml"],
        ["check", "--backend", "opencl,layers=examples.xml"],
    ):
        assert f"examples.xml:{line}: attribute format" in assay(*command, status=2).stderr


def run_model(assay, values, *more):
    np.save(assay.folder / "x.npy", values)
    assay("run", "model.onnx", "--input", "x.npy", "--format", "npy", *more)
    return np.load(assay.folder / "assay-out/run/output_0.npy")


def test_a_node_of_any_domain_runs_the_kernel_by_its_declared_types(assay):
    edit(assay.folder / "examples.xml", "ExampleSwish", "Gate")
    node = helper.make_node("Gate", ["x"], ["y"], domain="com.example", beta=0.0)
    save_model(assay.folder / "model.onnx", [node], ["n"], [*OPSETS, helper.make_opsetid("com.example", 1)], ["n"])
    assert run_model(assay, np.float32([2, -6]), "--backend", "opencl,layers=examples.xml").tolist() == [1, -3]


def test_a_second_backend_lets_a_refused_layer_run_as_its_reference(assay):
    edit(assay.folder / "examples.xml", "</Buffers>", '</Buffers><WorkSizes global="B*F*Y*X/4*4"/>')
    opsets = [*OPSETS, helper.make_opsetid("ai.assay.custom", 1)]
    negation = [helper.make_node("Neg", ["a"], ["b"])]  # Tells the reference from the kernel.
    body = helper.make_function("ai.assay.custom", "ExampleSwish", ["a"], ["b"], negation, opsets, ["beta"])
    node = helper.make_node("ExampleSwish", ["x"], ["y"], domain="ai.assay.custom", beta=0.0)
    save_model(assay.folder / "model.onnx", [node], ["n"], opsets, ["n"], functions=[body])
    both = ["--backend", "opencl+reference,layers=examples.xml"]
    assert run_model(assay, np.float32([2, 4, 6, 8]), *both).tolist() == [1, 2, 3, 4]
    assert run_model(assay, np.float32([2, 4]), *both).tolist() == [-2, -4]
    alone = assay("run", "model.onnx", "--dim", "n=2", "--backend", "opencl,layers=examples.xml", status=2)
    assert "below 1" in alone.stderr


def test_local_functions_are_inlined_with_references_defaults_and_overloads(assay):
    opsets = [*OPSETS, helper.make_opsetid("mine", 1)]

    def function(name, nodes, **more):
        return helper.make_function("mine", name, ["a"], ["b"], nodes, opsets, **more)

    def referring(node, name, to):
        node.attribute.append(onnx.AttributeProto(name=name, ref_attr_name=to, type=onnx.AttributeProto.FLOAT))
        return node

    def step(op):
        return [
            referring(helper.make_node("Constant", [], ["k"]), "value_float", "by"),
            helper.make_node(op, ["a", "k"], ["b"]),
        ]

    functions = [
        function("Step", step("Mul"), attribute_protos=[helper.make_attribute("by", 10.0)]),
        function("Step", step("Add"), attributes=["by"], overload="add"),
        function(
            "Outer", [referring(helper.make_node("Step", ["a"], ["b"], domain="mine"), "by", "n")], attributes=["n"]
        ),
    ]
    nodes = [
        helper.make_node("Outer", ["x"], ["k"], domain="mine", n=3.0),
        helper.make_node("Step", ["k"], ["b"], domain="mine", overload="add", by=1.0),
        helper.make_node("Outer", ["b"], ["y"], domain="mine"),
    ]
    save_model(assay.folder / "model.onnx", nodes, [2], opsets, functions=functions)
    assert run_model(assay, np.float32([1, 2])).tolist() == [40, 70]

    functions[2] = function("Outer", [helper.make_node("Outer", ["a"], ["b"], domain="mine")])
    save_model(assay.folder / "model.onnx", nodes, [2], opsets, functions=functions)
    assert "calls itself" in assay("run", "model.onnx", status=2).stderr
