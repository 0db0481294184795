#include "backends/opencl/custom/config/layer_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/opencl/custom/config/sizes.h"
#include "backends/opencl/custom/parameters.h"

namespace assay::custom {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const char* const flat = R"(<!-- A comment comes first. -->
<?xml version="1.0"?>
<CustomLayer name="Twice" type="mvcl" version="1" stage="1" max-shaves="1">-->
  <Kernel entry="second"><Source filename="twice.bin"/></Kernel>
  <Parameters>
    <Tensor arg-name="t" type="INPUT_BUFFER" port-index="3" dim="Output" size="X*4"/>
    <Tensor arg-name="y" type="output" port-index="0" format="byxf"/>
    <Data arg-name="w" source="weights"/>
  </Parameters>
  <WorkSizes dim="input,0" global="X,Y"
             local="1,1"/>
</CustomLayer>
<CustomLayer name="TWICE" type="MVCL" version="1" stage="0">
  <Kernel entry="first"><Source filename="twice.bin"/></Kernel>
  <Parameters><Tensor arg-name="t" type="output_buffer" port-index="3" dim="output,0" size="X*4"/></Parameters>
  <WorkSizes dim="input,1" global="1" local="1"/>
</CustomLayer>)";

const char* const simple = R"(<CustomLayer name="Plain" type="SimpleGPU" version="1">
  <Kernel entry="old"><Source filename="a.cl"/><Define name="NUM 3"/></Kernel>
  <Buffers>
    <Tensor arg-index="1" type="output" port-index="1" format="yxfb" colour="red"/>
    <Tensor arg-index="0" type="input" port-index="0"/>
    <Tensor arg-index="2" type="internal" port-index="0" size="2*INPUT0_DIMS[1]"/>
  </Buffers>
  <WorkSizes global="B*F" local=""/>
</CustomLayer>)";

std::string replaced(std::string xml, const std::string& from, const std::string& to) {
  return xml.replace(xml.find(from), from.size(), to);
}

TEST(LayerFile, JoinsFlatStagesInTheirOrder) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : std::string(flat)) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& xml : {std::string(flat), windows}) {
    const auto [layers, warnings] = parse_layer_file(xml, "dir/a.xml");
    EXPECT_THAT(warnings, ElementsAre());
    ASSERT_EQ(layers.size(), 1);
    ASSERT_EQ(layers[0].stages.size(), 2);
    EXPECT_TRUE(layers[0].serves("twice"));
    EXPECT_EQ(layers[0].stages[0].work.dim, (TensorPort{false, 1}));
    const Stage& second = layers[0].stages[1];
    EXPECT_EQ(second.entry, "second");
    EXPECT_EQ(second.sources[0].path, "dir/twice.cl");
    EXPECT_EQ(second.bindings[1].format, TensorFormat::byxf);
    EXPECT_EQ(second.bindings[2].kind, Binding::Kind::data);
    EXPECT_EQ(second.bindings[2].line, 8);
  }
}

TEST(LayerFile, OrdersSimpleGpuArgumentsAndKeepsTheLaterLayer) {
  const auto [layers, warnings] = parse_layer_file(simple + replaced(simple, "old", "new"), "a.xml");
  ASSERT_EQ(layers.size(), 1);
  EXPECT_FALSE(layers[0].serves("plain"));
  const Stage& stage = layers[0].stages.at(0);
  EXPECT_EQ(stage.entry, "new");
  EXPECT_EQ(stage.bindings[1].tensor(), (TensorPort{true, 0}));
  EXPECT_THAT(warnings, testing::Contains("a.xml:4: attribute colour of Tensor is ignored"));
  EXPECT_THAT(warnings, testing::Contains(HasSubstr("a.xml:4: attribute port-index")));
}

TEST(LayerFile, NamesThePathLineAndAttributeOfAFault) {
  const std::vector<std::array<std::string, 4>> faults{
      {flat, R"(version="1")", R"(version="2")", "a.xml:3: attribute version"},
      {flat, R"(name="Twice")", "", "a.xml:3: attribute name of CustomLayer: it is missing"},
      {flat, "mvcl", "CUDA", "a.xml:3: attribute type"},
      {flat, R"(stage="1")", R"(stage="2")", "a.xml:3: attribute stage of CustomLayer: there is 2, but no 1"},
      {flat, R"(stage="1")", R"(stage="0")", "a.xml:13: attribute stage of CustomLayer: 0 occurs twice"},
      {flat, R"(port-index="3")", R"(port-index="2")", "a.xml:6: attribute port-index: no earlier stage writes"},
      {flat, R"(port-index="3")", R"(port-index="-3")", "a.xml:6: attribute port-index"},
      {flat, "Output", "outlet", "a.xml:6: attribute dim"},
      {flat, "X*4", "X*(4", "a.xml:6: attribute size"},
      {flat, "byxf", "YXFB", "a.xml:7: attribute format"},
      {flat, R"(port-index="0")", R"(port-index="1")", "a.xml:7: attribute port-index"},
      {flat, R"(arg-name="w")", R"(arg-name="y")", "a.xml:8: attribute arg-name"},
      {flat, R"("weights")", R"("weights" dim="input")", "a.xml:8: attribute dim"},
      {flat, "X,Y", "X,Y,F,B", "a.xml:10: attribute global"},
      {flat, "1,1", "1", "a.xml:10: attribute local"},
      {flat, "1,1", "", "a.xml:11: attribute local of WorkSizes: it is empty"},
      {flat, "</Parameters>", "", "a.xml:12: broken XML"},
      {simple, R"(arg-index="2")", R"(arg-index="3")", "a.xml:6: attribute arg-index"},
      {simple, "yxfb", "Yxfb", "a.xml:4: attribute format"},
      {simple, "2*INPUT0", "2+INPUT0", "a.xml:6: attribute size"},
      {simple, "B*F", "B*stride", "a.xml:8: attribute global"},
      {simple, "B*F", "ceil(B)", "a.xml:8: attribute global"},
      {"<a/>", "a", "Layers", "a.xml: it has no CustomLayer"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { parse_layer_file(replaced(fault[0], fault[1], fault[2]), "a.xml"); },
                ThrowsMessage<BadInput>(HasSubstr(fault[3])));
  }
}

Ints evaluate(const std::string& expressions) {
  return Sizes(expressions).evaluate([](const std::string& name) -> std::optional<Number> {
    if (name == "X") return int64_t{13};
    return name == "factor" ? std::optional<Number>(0.5F) : std::nullopt;
  });
}

TEST(Sizes, KeepIntegersAndFloatsApart) {
  EXPECT_EQ(evaluate("((X + 7)/8)*8, 20-X-2, 1+X%4*2"), (Ints{16, 5, 3}));
  EXPECT_EQ(evaluate("X/2*2, X/2.0*2, X*factor"), (Ints{12, 13, 6}));
  EXPECT_EQ(evaluate("round(X*factor), ceil(1/factor)/4*4, abs(1-X)+sqrt(X)+floor(factor)"), (Ints{7, 2, 15}));
}

TEST(Sizes, NameTheirFaults) {
  const std::map<std::string, std::string> faults{
      {"X/(X-13)", "zero"},         {"X-13", "below 1"},
      {"X%factor", "float"},        {"Z", "Z is neither"},
      {"-X", "expected a number"},  {"X,", "at its end"},
      {"65536*65536", "overflows"}, {"9000000000*9000000000/9000000000", "overflows"},
      {"max(X)", "no function"},    {std::string(100000, '('), "nests"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { evaluate(fault.first); }, ThrowsMessage<SizeError>(HasSubstr(fault.second)));
  }
}

TEST(Where, ComparesNumbersAsNumbersAndTheRestAsText) {
  const Attributes parameters{{"n", int64_t{3}}, {"x", 0.1F}, {"kernel", Ints{3, 3}}, {"mode", std::string("Edge")}};
  const auto holds = [&](const char* name, const char* condition) {
    return !opencl::why_not_applicable({.where = {{name, condition}}}, parameters);
  };
  for (const char* condition : {"3", "3.0", ">2", ">=3", "<=3", "< 4", "!=2"})
    EXPECT_TRUE(holds("n", condition)) << condition;
  for (const char* condition : {"2", ">3", "<3", ">=4", "!=3", "three"})
    EXPECT_FALSE(holds("n", condition)) << condition;
  EXPECT_TRUE(holds("x", "0.1"));
  EXPECT_TRUE(holds("kernel", "3,3"));
  EXPECT_FALSE(holds("kernel", "3"));
  EXPECT_TRUE(holds("mode", "edge"));
  EXPECT_FALSE(holds("absent", "!=1"));
}

}  // namespace
}  // namespace assay::custom
