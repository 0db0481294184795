// The example layers that the opencl backend registers, each with its reference in standard operators.
#include <numeric>

#include "backends/reference/reference.h"
#include "conformance/generate/ops/families.h"
#include "engine/graph/custom_types.h"

namespace assay {
namespace {

using Nodes = std::vector<Model::Node>;

Model::Node node(std::string op, Strings inputs, std::string output, Attributes attributes = {}) {
  return {.op_type = std::move(op),
          .inputs = std::move(inputs),
          .outputs = {std::move(output)},
          .attributes = std::move(attributes)};
}

Model::Node real_parameter(const std::string& name) {
  return {.op_type = "Constant", .outputs = {name}, .references = {{"value_float", {name, Model::Reference::real}}}};
}

// `body` leads from x to y.
void emit(LayerBuilder& s, const std::string& name, const Attributes::value_type& parameter, Nodes body, OutputSlot x) {
  const std::string domain(custom_domain);
  const Model model{.opsets = {{"", canonical_opset}},
                    .functions = {{.domain = domain,
                                   .name = name,
                                   .inputs = {"x"},
                                   .outputs = {"y"},
                                   .attributes = {parameter.first},
                                   .nodes = std::move(body)}}};
  const Model::Node call{
      .domain = domain, .op_type = name, .inputs = {"x"}, .outputs = {"y"}, .attributes = {parameter}};
  const Operands inputs({Operand{s.draft.graph.type(x)}});
  s.emit(typed_custom(ops::Custom(call, model), inputs, reference::evaluate), {x});
}

// No work size can be 0, and a GPU need not have more than 65,535 groups along its second and third axes.
Ints launchable_extents(LayerBuilder& s, size_t count, int64_t most) {
  const bool is_launchable = s.size != SizeClass::empty && s.size != SizeClass::huge;
  return is_launchable ? s.extents(count, most) : draw_extents(s.draw, SizeClass::vector, count, most);
}

// Each batch item is launched by itself, so there are few.
Shape image_shape(LayerBuilder& s, int64_t most) {
  Shape shape = launchable_extents(s, 3, most);
  shape.insert(shape.begin(), s.draw.between(1, 3));
  return shape;
}

void swish(LayerBuilder& s) {
  const float beta = s.draw.one_of({1.0F, 1.702F});  // Each value is another program.
  const Values values = s.numbers();
  const OutputSlot x = s.data(launchable_extents(s, s.rank(1, 4), 8192), values);
  emit(s, "ExampleSwish", {"beta", beta},
       {real_parameter("beta"), node("Mul", {"x", "beta"}, "scaled"), node("Sigmoid", {"scaled"}, "gate"),
        node("Mul", {"x", "gate"}, "y")},
       x);
}

void reorg(LayerBuilder& s) {
  int64_t stride = s.draw.one_of({1, 2, 2, 2, 3, 4});
  Shape shape = image_shape(s, 4096 / (stride * stride));
  shape[2] *= stride;
  shape[3] *= stride;
  const OutputSlot x = s.data(shape, s.bits());
  stride = std::gcd(stride, std::gcd(s.shape(x)[2], s.shape(x)[3]));
  Model::Node move = node("SpaceToDepth", {"x"}, "y");
  move.references["blocksize"] = {"stride", Model::Reference::integer};
  emit(s, "ExampleReorg", {"stride", stride}, {move}, x);
}

void norm(LayerBuilder& s) {
  const float epsilon = s.draw.one_of({1e-5F, 1e-3F, 0.1F});
  // A misplaced epsilon shows only where the variance is near it, and a one-pass variance only far from 0.
  const double spread = s.is_in_graph() ? 1 : s.draw.one_of({1.0, 1.0, 0.01});
  const double centre = s.is_in_graph() || s.draw.percent(80) ? 0 : 20 * spread;
  const OutputSlot x = s.data(image_shape(s, 4096), Values::normal(spread, centre));
  emit(s, "ExampleNorm", {"epsilon", epsilon},
       {real_parameter("epsilon"), node("Constant", {}, "axes", {{"value_ints", Ints{2, 3}}}),
        node("ReduceMean", {"x", "axes"}, "mean"), node("Sub", {"x", "mean"}, "centred"),
        node("Mul", {"centred", "centred"}, "squares"), node("ReduceMean", {"squares", "axes"}, "variance"),
        node("Add", {"variance", "epsilon"}, "padded"), node("Sqrt", {"padded"}, "deviation"),
        node("Div", {"centred", "deviation"}, "y")},
       x);
}

}  // namespace

Generators custom_generators() {
  return {{"ExampleNorm", norm, {DType::f32}, 80},
          {"ExampleReorg", reorg, {DType::f32}, 80},
          {"ExampleSwish", swish, {DType::f32}, 60}};
}

}  // namespace assay
