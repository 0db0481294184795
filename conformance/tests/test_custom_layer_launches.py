"""What a SimpleGPU file leaves to the runtime, and the inputs that its kernel gets."""

import onnx.parser
import pytest

TWICE = "(float[N, C] x) => (float[N, C] y) { two = Constant<value_float = 2.0>()  y = Mul(x, two) }"
FLAT = "y[get_global_id(0)] = 2 * x[get_global_id(0)];"
PITCHED = """const int b = get_global_id(0) / OUTPUT0_DIMS[1], f = get_global_id(0) % OUTPUT0_DIMS[1];
  y[OUTPUT0_OFFSET + b * OUTPUT0_PITCHES[0] + f * OUTPUT0_PITCHES[1]] =
      2 * x[INPUT0_OFFSET + b * INPUT0_PITCHES[0] + f * INPUT0_PITCHES[1]];"""


@pytest.fixture
def check(assay):
    def run(body, *options, status, reference=TWICE, further_elements="", inputs=("float* x",)):
        tensors = [f'<Tensor arg-index="{i}" type="input" port-index="{i}"/>' for i in range(len(inputs))]
        (assay.folder / "k.xml").write_text(
            f"""<CustomLayer name="Mine" type="SimpleGPU" version="1">
            <Kernel entry="mine"><Source filename="k.cl"/></Kernel><Buffers>{"".join(tensors)}
            <Tensor arg-index="{len(inputs)}" type="output" port-index="0"/></Buffers>
            {further_elements}</CustomLayer>"""
        )
        parameters = "".join(f"__global const {declared}, " for declared in inputs)
        (assay.folder / "k.cl").write_text(f"__kernel void mine({parameters}__global OUTPUT0_TYPE* y) {{ {body} }}")
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {reference}'),
            assay.folder / "ref.onnx",
        )
        done = assay(
            "check",
            "k.xml",
            "--reference",
            "ref.onnx",
            "--backend",
            "opencl,device=oclgrind",
            "--cases",
            12,
            *options,
            status=status,
        )
        return {finding["reason"] for finding in assay.report()["findings"]}, done

    return run


def test_several_local_sizes_are_tried(check):
    shared = """__local float slot[1]; slot[0] = x[get_global_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE); y[get_global_id(0)] = 2 * slot[0];"""
    assert "race" in check(shared, status=1)[0]
    check(FLAT, status=0)


def test_a_kernel_that_reads_the_pitches_must_add_the_offset(check):
    check(PITCHED, status=0)
    assert check(PITCHED.replace("INPUT0_OFFSET + ", ""), status=1)[0]


def test_work_sizes_of_an_input_count_from_its_last_axis(check):
    body = "const int i = get_global_id(1) * get_global_size(0) + get_global_id(0); y[i] = A * B * x[i];"
    options = '<CompilerOptions options="-DA=1"/><CompilerOptions options="-DB=2"/>'
    check(body, further_elements=f'{options}<WorkSizes dim="input,0" global="X,Y"/>', status=0)
    check(body, further_elements=f'{options}<WorkSizes dim="input,0" global="F,B"/>', status=1)


def test_indices_span_the_axis_that_they_index(check):
    reference = "(float[N, 6] x, int32[N, 6] at) => (float[N, 6] y) { y = GatherElements<axis = 1>(x, at) }"
    body = "const int g = get_global_id(0); y[g] = x[g / 6 * 6 + at[g] % LIMIT];"
    for limit, status in (("6", 0), ("5", 1)):
        check(body.replace("LIMIT", limit), reference=reference, inputs=("float* x", "int* at"), status=status)


def test_a_kernel_that_adds_to_its_output_is_judged_once_that_is_declared(check):
    check(FLAT.replace("=", "+="), status=1)
    check(FLAT.replace("=", "+="), "--zeroed", status=0)


def test_a_constant_that_is_written_as_one_float_is_converted_too(check):
    body = "vstore_half(2 * vload_half(get_global_id(0), x), get_global_id(0), y);"
    _, done = check(body, "--dtype", "f16", "--param", "epsilon=1e-7", inputs=("half* x",), status=0)
    assert "epsilon would be 0.000000" in done.stderr
