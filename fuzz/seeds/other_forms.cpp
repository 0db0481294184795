#include <array>

#include "engine/model/onnx.h"
#include "fuzz/seeds/seeds.h"

namespace assay::fuzz {
namespace {

// Protobuf's encoding, for the fields that Assay's own writer never uses. The numbers are those of onnx.proto.
std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}
std::string number(int field, uint64_t value) { return varint(field << 3) + varint(value); }
std::string part(int field, const std::string& bytes) { return varint(field << 3 | 2) + varint(bytes.size()) + bytes; }

std::string one_element(DType dtype, const std::string& fields) {
  return number(1, 1) + number(2, onnx_code(dtype)) + part(8, "w") + fields;
}

void sow_protobuf_forms(const SeedSink& sow) {
  const std::string real = one_element(DType::f32, part(4, "1234"));
  const std::string index = one_element(DType::i64, number(7, 1));
  const std::string sparse = part(1, real) + part(2, index) + number(3, 4);
  const std::string external = one_element(DType::f32, part(13, part(1, "location") + part(2, "w.bin")) +
                                                           part(13, part(1, "offset") + part(2, "0")) + number(14, 1));
  for (const std::string& tensor : {real, index, external, one_element(DType::f64, part(10, "12345678")),
                                    one_element(DType::u16, number(5, 7)), one_element(DType::u64, number(11, 7))}) {
    sow("readers", tensor);
  }
  const std::string attribute = part(1, "sparse_value") + number(20, 11) + part(22, sparse);
  const std::string constant = part(2, "y") + part(4, "Constant") + part(5, attribute);
  for (const std::string& graph : {part(15, sparse), part(1, constant), part(5, external)}) {
    sow("readers", number(1, 8) + part(7, graph) + part(8, number(2, 21)));
  }
}

void sow_functions(const SeedSink& sow) {
  const DeclaredType batch{DType::f32, {{{.symbol = "N"}, {.extent = 2}}}};
  for (const std::string domain : {"mine", "ai.assay.custom"}) {
    const Model::Node inner{.op_type = "Softmax",
                            .inputs = {"a"},
                            .outputs = {"b"},
                            .references = {{"axis", {"along", Model::Reference::integer}}}};
    const Model::Node outer{.domain = "mine", .op_type = "Inner", .inputs = {"a"}, .outputs = {"b"}};
    Model model{.opsets = {{"", 21}, {domain, 1}},
                .inputs = {{"x", batch}},
                .outputs = {{"y", batch}},
                .nodes = {{.domain = domain, .op_type = "Outer", .inputs = {"x"}, .outputs = {"y"}, .overload = "1"}}};
    sow("readers", serialize_model(model));
    model.functions = {{domain, "Outer", "1", {"a"}, {"b"}, {"unused"}, {}, {outer}, model.opsets},
                       {"mine", "Inner", "", {"a"}, {"b"}, {}, {{"along", int64_t{1}}}, {inner}, model.opsets}};
    sow("readers", serialize_model(model));
  }
}

constexpr std::array layer_files{
    "((Y+7)/8)*8, F % 3 - 1, ceil(sqrt(X)*2.5e0)/wheel, MAX/four",
    R"(<CustomLayer name="A" type="MVCL" version="1" max-shaves="2"><Where mode="fast"/>
<Kernel entry="a"><Source filename="a.bin"/></Kernel><Parameters>
<Tensor arg-name="x" type="input" port-index="0" format="BYXF"/>
<Tensor arg-name="y" type="output" port-index="0" format="ANY"/>
<Data arg-name="w" type="data" source="weights"/><Data arg-name="l" type="local_data" dim="input,0" size="X*2"/>
<Scalar arg-name="n" type="int" port-index="0" source="I.X"/></Parameters>
<WorkSizes dim="input,0" global="X,Y,1" local="1,1,1"/></CustomLayer>)",
    R"(<CustomLayer name="B" type="MVCL" version="1" stage="0"><Kernel entry="a"><Source filename="a.cl"/><Parameters>
<Tensor arg-name="t" type="output_buffer" port-index="0" dim="output" size="F*4"/></Parameters>
<WorkSizes dim="output" global="F" local="1"/></Kernel></CustomLayer>
<CustomLayer name="B" type="MVCL" version="1"  stage="1"><Kernel entry="b"><Source filename="a.cl"/><Parameters>
<Tensor arg-name="t" type="input_buffer" port-index="0" dim="output" size="F*4"/>
<Tensor arg-name="y" type="output" port-index="0" format="FYX"/></Parameters>
<WorkSizes dim="output" global="F" local="1"/></Kernel></CustomLayer>)",
    R"(<CustomLayer name="C" type="SimpleGPU" version="1"><Kernel entry="c"><Source filename="c.cl"/>
<Define name="K" type="float[]" param="k" default="1"/></Kernel><Buffers>
<Tensor arg-index="0" type="input" port-index="0" format="yxfb"/><Data arg-index="1" name="w"/>
<Tensor arg-index="2" type="output" port-index="1"/>
<Tensor arg-index="3" type="internal" port-index="0" size="INPUT0_DIMS[1]*4"/></Buffers>
<CompilerOptions options="-w"/><WorkSizes dim="input" global="B*F,Y" local="1,1"/></CustomLayer>)",
};

// Each is a header, a line end and a payload.
constexpr std::array messages{
    R"({"request":"hello","protocol":1,"limits":{"rank":64}})",
    R"({"request":"release","model":3})",
    "{\"request\":\"prepare\",\"model\":3,\"size\":4}\nonnx",
    "{\"request\":\"run\",\"model\":3,\"poison\":255,\"tensors\":[{\"type\":\"u8\",\"shape\":[2,1]}]}\nab",
    R"({"protocol":1,"name":"mine","description":{"version":"1"},"native_ops":["ai.assay.Stack"]})",
    R"({"implementations":["gemm"]})",
    R"({"error":{"kind":"unsupported","why":"dtype","message":"no"}})",
    R"({"error":{"kind":"invalid","rule":"graph.cycle","message":"no"}})",
    R"({"error":{"kind":"memory-fault","fault":"race","message":"no"}})",
    R"({"error":{"kind":"failure","message":"no"}})",
};

}  // namespace

void sow_other_forms(const SeedSink& sow) {
  sow_protobuf_forms(sow);
  sow_functions(sow);
  sow_reports(sow);
  for (const char* file : layer_files) sow("layers", file);
  for (const char* message : messages) sow("protocol", message);
}

}  // namespace assay::fuzz
