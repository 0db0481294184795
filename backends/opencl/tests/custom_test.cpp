// Custom layers in the engine. The tests named Trap are mistakes that other engines have shipped.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/opencl/opencl.h"
#include "backends/reference/reference.h"
#include "engine/backend/custom_host.h"
#include "engine/graph/import.h"
#include "engine/passes/custom_layers.h"
#include "engine/session/session.h"

namespace assay::opencl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Tensors = std::vector<Tensor>;

// One program for all MVCL tests, since compiling is what takes their time.
const char* const mvcl_kernels = R"(
__kernel void add(__global const float* a, __global const float* b, __global float* y) {
  y[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}
__kernel void copy(__global const float* a, __global float* y) { y[get_global_id(0)] = a[get_global_id(0)]; }
__kernel void show(__global float* y, int p, int q, float r) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
  y[0] = p; y[1] = q; y[2] = r;
  for (int i = 0; i < 3; ++i) y[3 + i] = get_global_size(i);
})";

std::string tensor(const std::string& name, const std::string& type, int port, const std::string& format = "BFYX") {
  return text(R"(<Tensor arg-name="{}" type="{}" port-index="{}" format="{}"/>)", name, type, port, format);
}

std::string mvcl(const std::string& entry, const std::string& parameters, const std::string& work,
                 const std::string& name = "Mine", const std::string& where = "") {
  return text(R"(<CustomLayer name="{}" type="MVCL" version="1">{}<Kernel entry="{}"><Source filename="k.cl"/></Kernel>
                 <Parameters>{}</Parameters><WorkSizes {}/></CustomLayer>)",
              name, where, entry, parameters, work);
}

const char* const every_element = R"(dim="output" global="B*F*Y*X" local="1")";

// Its output holds the three scalars, then the global size.
std::string show(const std::string& p, const std::string& q, const std::string& r,
                 const std::string& work = R"(dim="input" global="F,Y,X" local="1,1,1")") {
  return mvcl(
      "show",
      tensor("y", "output", 0) + text(R"(<Scalar arg-name="r" type="float" {}/><Scalar arg-name="q" type="int" {}/>
                         <Scalar arg-name="p" type="int" {}/><Scalar arg-name="undeclared" type="int" source="absent"/>)",
                                      r, q, p),
      work);
}

Tensor counting(const Shape& shape, double first = 0) {
  Tensor values({DType::f32, shape});
  for (int64_t i = 0; i < values.size(); ++i) values.set_real(i, first + static_cast<double>(i));
  return values;
}

Model::Node mine(const Strings& inputs, const Attributes& parameters = {}) {
  return {.domain = "com.example", .op_type = "Mine", .inputs = inputs, .outputs = {"y"}, .attributes = parameters};
}

class Custom : public testing::Test {
 protected:
  void SetUp() override {
    if (list_devices().empty()) GTEST_SKIP() << "there is no OpenCL device";
  }

  void load(const std::string& xml, const std::string& source = mvcl_kernels) {
    options_.layers = custom::parse_layer_file(xml, "mine.xml").layers;
    for (custom::Layer& layer : options_.layers) layer.stages[0].sources[0].text = source;
  }

  // The inputs are named x0, x1..., and the output y.
  std::vector<double> run(const std::vector<Model::Node>& nodes, const Tensors& inputs, const Shape& output) {
    Model model{.opsets = {{"", canonical_opset}},
                .outputs = {{"y", DeclaredType::exactly({DType::f32, output})}},
                .nodes = nodes};
    for (const Tensor& input : inputs)
      model.inputs.push_back({text("x{}", model.inputs.size()), DeclaredType::exactly(input.type())});
    const Backends backends{make_backend(options_)};
    Session session(import_model(model, [&](std::string_view type) { return is_served(backends, type); }), backends,
                    reference::evaluate, {.guard = true});
    const Tensors outputs = session.run(inputs);
    implementations_ = session.implementations();
    return outputs[0].reals();
  }

  std::vector<double> shown(const Shape& input, const Attributes& parameters = {}) {
    return run({mine({"x0", "x1"}, parameters)}, {counting(input), counting({9, 8})}, {6});
  }

  Options options_{.guard = true};
  Strings implementations_;
};

TEST_F(Custom, RunsALayerThatIsWrittenInCpp) {
  using Kind = custom::Binding::Kind;
  options_.layers = {{.name = "Mine",
                      .stages = {{.entry = "add",
                                  .sources = {{.path = "k.cl", .text = mvcl_kernels}},
                                  .bindings = {{.kind = Kind::input, .name = "a"},
                                               {.kind = Kind::data, .name = "b", .source = "weights"},
                                               {.kind = Kind::output, .name = "y"}}}}}};
  EXPECT_THAT(run({mine({"x0"}, {{"weights", counting({2}, 10)}})}, {counting({2, 2})}, {2, 2}),
              ElementsAre(10, 12, 12, 14));
  options_.layers[0].stages[0].work.global = "X+";
  EXPECT_THAT([&] { make_backend(options_); }, ThrowsMessage<BadInput>(HasSubstr("the layer Mine: attribute global")));
}

TEST_F(Custom, TrapBatchSplittingSkipsAnAnyInputAndGoesOn) {
  load(mvcl("add", tensor("a", "input", 0, "ANY") + tensor("b", "input", 1) + tensor("y", "output", 0), every_element));
  EXPECT_THAT(run({mine({"x0", "x1"})}, {counting({3, 1, 1, 2}), counting({3, 1, 1, 2}, 10)}, {3, 1, 1, 2}),
              ElementsAre(10, 12, 12, 14, 14, 16));
}

TEST_F(Custom, TrapLettersOfLowRanksFollowTheTable) {
  load(show(R"(source="I.F")", R"(source="I.Y")", R"(source="I.x")"));
  EXPECT_THAT(shown({2, 3, 4, 5}), ElementsAre(3, 4, 5, 3, 4, 5));
  EXPECT_THAT(shown({2, 3, 4}), ElementsAre(2, 3, 4, 2, 3, 4));
  EXPECT_THAT(shown({2, 3}), ElementsAre(1, 2, 3, 3, 1, 1));
  EXPECT_THAT(shown({7}), ElementsAre(1, 1, 7, 7, 1, 1));
  EXPECT_THAT([&] { shown({1, 1, 1, 1, 2}); }, ThrowsMessage<Unsupported>(HasSubstr("rank 5")));
}

TEST_F(Custom, TrapScalarsReadTheirOwnPortAsTheirOwnType) {
  load(show(R"(source="I1.Y")", R"(source="O.X")", R"(source="I.X" port-index="1")"));
  EXPECT_THAT(shown({1}), ElementsAre(9, 6, 8, 1, 1, 1));
  load(show(R"(source="O.X" port-index="1")", R"(source="1")", R"(source="1")"));
  EXPECT_THAT([&] { shown({1}); }, ThrowsMessage<Unsupported>(HasSubstr("no output 1")));
  load(show(R"(source="Q.X")", R"(source="1")", R"(source="1")"));
  EXPECT_THAT([&] { shown({1}); }, ThrowsMessage<Unsupported>(HasSubstr("no numeric parameter Q.X")));
}

TEST_F(Custom, ScalarsAndSizesTakeParameters) {
  load(show(R"(source="pads" port-index="1")", R"(source="-3")", R"(source="scale")",
            R"-(dim="input" global="round(F*scale)" local="1")-"));
  EXPECT_THAT(shown({5}, {{"pads", Ints{4, 7}}, {"scale", 0.5F}}), ElementsAre(7, -3, 0.5, 3, 1, 1));
  const auto too_short = [&] { shown({5}, {{"pads", Ints{4}}, {"scale", 0.5F}}); };
  EXPECT_THAT(too_short, ThrowsMessage<Unsupported>(HasSubstr("no list with an item 1")));
}

TEST_F(Custom, TrapAFormatStaysWithItsBinding) {
  load(
      mvcl("add", tensor("b", "input", 2, "BYXF") + tensor("y", "output", 0) + tensor("a", "input", 0), every_element));
  const Shape shape{1, 2, 1, 3};
  EXPECT_THAT(run({mine({"x0", "x1", "x2"})}, {Tensor({DType::f32, shape}), counting({4}), counting(shape)}, shape),
              ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST_F(Custom, TrapWorkSizesAreOfOneItemAndNeverTruncated) {
  load(mvcl("copy", tensor("a", "input", 0) + tensor("y", "output", 0), R"(dim="input" global="B*X" local="2")"));
  EXPECT_EQ(run({mine({"x0"})}, {counting({3, 1, 1, 4})}, {3, 1, 1, 4}), counting({12}).reals());
  const auto odd = [&] { run({mine({"x0"})}, {counting({2, 1, 1, 3})}, {2, 1, 1, 3}); };
  EXPECT_THAT(odd, ThrowsMessage<Unsupported>(
                       HasSubstr("mine.xml:2: the global size [3] is not a multiple of the local size [2]")));
}

TEST_F(Custom, TakesTheBindingWhoseFormatsFitAlready) {
  const auto both = [](const char* format) {
    return tensor("a", "input", 0, format) + tensor("y", "output", 0, format);
  };
  load(mvcl("add", both("BYXF") + tensor("b", "input", 0, "BYXF"), every_element) +
       mvcl("copy", both("BFYX"), every_element));
  const Shape shape{1, 2, 2, 2};
  run({mine({"x0"})}, {counting(shape)}, shape);
  EXPECT_THAT(implementations_, ElementsAre("custom:copy"));
  const Model::Node transpose{
      .op_type = "Transpose", .inputs = {"x0"}, .outputs = {"t"}, .attributes = {{"perm", Ints{0, 3, 1, 2}}}};
  EXPECT_THAT(run({transpose, mine({"t"})}, {counting(shape)}, shape), ElementsAre(0, 4, 8, 12, 2, 6, 10, 14));
  EXPECT_EQ(implementations_.at(0), "custom:add");
}

TEST_F(Custom, OverridesABuiltInOperatorWhereItsConditionsHold) {
  load(mvcl("copy", tensor("a", "input", 0) + tensor("y", "output", 0), every_element, "SOFTMAX",
            R"(<Where axis="0"/>)"));
  const auto softmax = [&](int64_t axis) {
    return run({{.op_type = "Softmax", .inputs = {"x0"}, .outputs = {"y"}, .attributes = {{"axis", axis}}}},
               {counting({1}, 5)}, {1});
  };
  EXPECT_THAT(softmax(0), ElementsAre(5));
  EXPECT_THAT(softmax(-1), ElementsAre(1));
  options_.fall_back = false;
  EXPECT_THAT([&] { softmax(-1); }, ThrowsMessage<Unsupported>(HasSubstr("is for axis=\"0\", not -1")));
}

TEST_F(Custom, IsNotFusedAway) {
  load(mvcl("copy", tensor("a", "input", 0) + tensor("y", "output", 0), every_element, "Relu"));
  const std::vector<Model::Node> nodes{{.op_type = "Gemm", .inputs = {"x0", "x1"}, .outputs = {"t"}},
                                       {.op_type = "Relu", .inputs = {"t"}, .outputs = {"y"}}};
  EXPECT_THAT(run(nodes, {counting({1, 1}, -2), counting({1, 1}, 3)}, {1, 1}), ElementsAre(-6));
}

TEST_F(Custom, RejectsAKernelThatDoesNotFitItsBindings) {
  const auto attempt = [&] { run({mine({"x0"})}, {counting({1})}, {1}); };
  const std::string ports = tensor("a", "input", 0) + tensor("y", "output", 0);
  load(mvcl("add", ports, every_element));
  EXPECT_THAT(attempt, ThrowsMessage<BadKernel>(HasSubstr("nothing is bound to the argument b")));
  load(mvcl("absent", ports, every_element));
  EXPECT_THAT(attempt, ThrowsMessage<BadKernel>(HasSubstr("mine.xml:1: attribute entry")));
  load(mvcl("add", ports + R"(<Scalar arg-name="b" type="int" source="1"/>)", every_element));
  EXPECT_THAT(attempt, ThrowsMessage<BadKernel>(HasSubstr("int does not suit the argument float* b")));
}

// The macros count axes from the left. An input's work sizes count from the right, as far as the output has axes.
TEST_F(Custom, TrapSimpleGpuCountsLettersInTwoWaysAndPredefinesItsMacros) {
  load(R"(<CustomLayer name="Mine" type="SimpleGPU" version="1">
    <Kernel entry="show"><Source filename="k.cl"/><Define name="NUM 3"/><Define name="GIVEN" type="float" param="a" default="9"/>
      <Define name="LIST" type="int[]" param="absent" default="4,5"/></Kernel>
    <Buffers><Data arg-index="3" name="weights"/><Tensor arg-index="0" type="output" port-index="0"/>
      <Tensor arg-index="1" type="input" port-index="1" format="FYXB"/><Tensor arg-index="2" type="input" port-index="0"/>
      <Tensor arg-index="4" type="internal" port-index="0" size="2*INPUT0_DIMS[1]"/></Buffers>
    <CompilerOptions options="-DOPTION=6"/><WorkSizes dim="input" global="X-1,X,1+B+F+Y"/></CustomLayer>)",
       R"(__kernel void show(__global OUTPUT0_TYPE* y, __global const float* b, __global const float* a,
                             __global const float* w, __global float* own) {
    if (get_global_id(0) + get_global_id(1) > 0) return;
  #if defined(INPUT1_FORMAT_FYXB) && !defined(INPUT1_FORMAT_BFYX)
    for (int i = 0; i < INPUT0_DIMS_SIZE; ++i) { y[i] = INPUT0_DIMS[i]; y[4 + i] = INPUT1_PITCHES[i]; }
  #endif
    for (int i = 0; i < GLOBAL_WORKSIZE_SIZE; ++i) y[8 + i] = GLOBAL_WORKSIZE[i];
    own[13] = w[1];
    y[11] = NUM_INPUTS; y[12] = INPUT2_DIMS[3]; y[13] = own[13]; y[14] = b[1 + INPUT1_OFFSET];
    y[15] = NUM + LOCAL_WORKSIZE_SIZE + INPUT0_UPPER_PADDING[2]; y[16] = 1 / GIVEN; y[17] = LIST[1]; y[18] = OPTION;
  })");
  EXPECT_THAT(run({mine({"x0", "x1"}, {{"a", 2.0F}, {"weights", counting({2, 4}, 20)}})},
                  {counting({6, 7}), counting({2, 3, 4, 5})}, {19}),
              ElementsAre(6, 7, 1, 1, 1, 40, 10, 2, 6, 7, 1, 3, 8, 21, 60, 3, 0.5, 5, 6));
}

}  // namespace
}  // namespace assay::opencl
