#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/ops/catalog.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

const Operator& standard_op(std::string_view name) { return *find_operator(onnx_domain, name); }

TEST(Roles, SayWhatAttributesAndInputsMean) {
  EXPECT_EQ(standard_op("Softmax").attribute_spec("axis").role, Role::axis);
  EXPECT_EQ(standard_op("Cast").attribute_spec("to").role, Role::dtype);
  EXPECT_EQ(standard_op("Conv").attribute_spec("pads").role, Role::pads);
  EXPECT_EQ(standard_op("Conv").attribute_spec("unknown").role, Role::none);
  EXPECT_EQ(standard_op("Unsqueeze").schema().input(1).role, Role::new_axes);
  EXPECT_EQ(standard_op("Slice").schema().input(4).role, Role::steps);
  EXPECT_EQ(standard_op("GRU").attribute_spec("direction").words[0].simpler, "reverse");
}

TEST(Roles, EveryAxisHasOne) {
  const auto check = [](const Operator& op, std::string_view name, Role role) {
    EXPECT_EQ(name.ends_with("axis") || name == "axes" || name == "perm", names_axes(role)) << op.name() << "." << name;
  };
  for (const Operator& op : catalog()) {
    for (const AttributeSpec& spec : op.attribute_specs()) check(op, spec.name, spec.role);
    for (const Port& port : op.schema().inputs) check(op, port.name, port.role);
  }
}

TEST(BrokenRule, SaysWhichTensorShouldHaveWhichShape) {
  const auto zeros = [](Shape shape) { return Tensor(TensorType{DType::f32, std::move(shape)}); };
  Graph graph = import_model({.opsets = {{"", canonical_opset}},
                              .outputs = {{"y"}},
                              .initializers = {{"x", zeros({1, 2, 5})}, {"w", zeros({4, 2, 3})}, {"b", zeros({3})}},
                              .nodes = {{.op_type = "Conv", .inputs = {"x", "w", "b"}, .outputs = {"y"}}}});
  try {
    infer_types(graph, {}, nullptr);
    FAIL() << "a bias of the wrong length was accepted";
  } catch (const InvalidLayer& error) {
    const ExpectedOperand bias{.input = 2, .found = {3}, .fitting = Shape{4}, .tensor = "b"};
    EXPECT_EQ(error.rule(), "conv.bias_shape");
    EXPECT_TRUE(error.facts == (ViolationFacts{.expected = {bias}, .numbers = {3, 4}, .node_output = "y"}));
  }
}

}  // namespace
}  // namespace assay
