#include "conformance/generate/bodies.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/model/subgraphs.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

constexpr int deepest_body = 3;
const DeclaredType trip_number_type = DeclaredType::exactly({DType::i64, {}});
const DeclaredType condition_type = DeclaredType::exactly({DType::boolean, {}});

DeclaredType with_open_extents(const TensorType& type) { return {type.dtype, std::vector<Dimension>(type.rank())}; }

// A list of zeros is mostly left out.
void set_scan_list(Model::Node& scan, const std::string& name, const Ints& list, Draw& draw) {
  if (std::ranges::count(list, 0) < std::ssize(list) || (!list.empty() && draw.percent(15)))
    scan.attributes[name] = list;
}

}  // namespace

ControlFlowDrawer::ControlFlowDrawer(LayerBuilder& builder)
    : s_(builder), draw_(builder.draw), declares_extents_(draw_.percent(40)) {
  const OutputSlot data = s_.data(s_.extents(s_.rank(0, 4), 2048), Values::normal());
  type_ = s_.draft.graph.type(data);
  top_.tensors = {outer_tensor(data)};
}

void ControlFlowDrawer::emit_if() { emit(draw_if(top_)); }
void ControlFlowDrawer::emit_loop() { emit(draw_loop(top_)); }
void ControlFlowDrawer::emit_scan() { emit(draw_scan(top_)); }

void ControlFlowDrawer::emit(const Model::Node& node) {
  LayerBuilder::Slots inputs;
  for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? OutputSlot{} : outer_.at(name));
  s_.emit(find_operator(onnx_domain, node.op_type)->with_attributes(node.attributes, node.op_type), inputs,
          node.outputs.size());
}

DeclaredType ControlFlowDrawer::declared() const {
  return declares_extents_ ? DeclaredType::exactly(type_) : with_open_extents(type_);
}

std::string ControlFlowDrawer::outer_tensor(OutputSlot slot) { return outer_.emplace(new_name(), slot).first->first; }

// A constant with the first value, or an input with one value in each data set.
std::string ControlFlowDrawer::outer_scalar(DType dtype, int64_t first, int64_t second, const Shape& shape) {
  const Samples samples{Tensor::of_integers({dtype, shape}, {first}), Tensor::of_integers({dtype, shape}, {second})};
  return outer_tensor(draw_.percent(25) ? s_.draft.constant(samples[0]) : s_.draft.feed(samples));
}

// Mostly the newest, which makes chains.
std::string ControlFlowDrawer::pick(const Scope& scope) {
  return draw_.percent(60) ? scope.tensors.back() : draw_.one_of(scope.tensors);
}

ControlFlowDrawer::Scope ControlFlowDrawer::enter(const Scope& outer) const {
  return {{.opsets = {{"", canonical_opset}}}, outer.tensors, outer.counter, outer.depth + 1};
}

std::string ControlFlowDrawer::add_node(Scope& scope, std::string op_type, Strings inputs, Attributes attributes) {
  scope.graph.nodes.push_back({.op_type = std::move(op_type),
                               .inputs = std::move(inputs),
                               .outputs = {new_name()},
                               .attributes = std::move(attributes)});
  return scope.graph.nodes.back().outputs[0];
}

std::string ControlFlowDrawer::add_constant(Scope& scope, Tensor value) {
  switch (draw_.weighted({40, 30, 30})) {
    case 0: return scope.graph.initializers.emplace_back(Model::Initializer{new_name(), std::move(value)}).name;
    case 1: return add_node(scope, "Constant", {}, {{"value", std::move(value)}});
    default: return outer_tensor(s_.draft.constant(std::move(value)));
  }
}

std::string ControlFlowDrawer::add_parameter(Scope& body, const DeclaredType& type) {
  return body.graph.inputs.emplace_back(Model::Value{new_name(), type}).name;
}

// One more layer, or a few that belong together. None multiplies two carried values, which would soon overflow.
std::string ControlFlowDrawer::add_step(Scope& scope) {
  const bool is_real = is_float(type_.dtype);
  const int64_t width = type_.rank() > 0 && type_.size() > 0 ? type_.shape.back() : 0;
  const bool has_rows = is_real && width > 0 && width <= 32;
  const std::string x = pick(scope);
  switch (draw_.weighted({22, 22, 10, 16, has_rows ? 8 : 0, scope.counter.empty() ? 0 : 14, 5,
                          scope.depth < deepest_body ? 12 / scope.depth : 0})) {
    case 0: {
      const std::string other = draw_.one_of(scope.tensors);
      return add_node(scope, draw_.one_of({"Add", "Add", "Sub", "Max"}), {x, other});
    }
    case 1: {
      const std::string captured = outer_tensor(s_.operand(type_.shape, Values::normal()));
      return add_node(scope, is_real && draw_.percent(40) ? "Mul" : "Add", {x, captured});
    }
    case 2:
      return add_node(scope, "Sub",
                      {x, add_constant(scope, Values::whole(1, 3).draw({type_.dtype, {}}, s_.draft.random()))});
    case 3:
      return add_node(scope, is_real ? draw_.one_of({"Tanh", "Sigmoid", "Relu", "Neg"}) : draw_.one_of({"Neg", "Abs"}),
                      {x});
    case 4: {
      const Values weights = Values::normal(1 / std::sqrt(static_cast<double>(width)));
      return add_node(scope, "MatMul",
                      {x, add_constant(scope, weights.draw({type_.dtype, {width, width}}, s_.draft.random()))});
    }
    case 5:
      return add_node(scope, "Add",
                      {x, add_node(scope, "Cast", {scope.counter}, {{"to", int64_t{onnx_code(type_.dtype)}}})});
    case 6: return add_node(scope, "Reshape", {x, add_node(scope, "Shape", {draw_.one_of(scope.tensors)})});
    default: return add_nested(scope);
  }
}

std::string ControlFlowDrawer::add_nested(Scope& scope) {
  s_.variant = "nested";
  const size_t kind = draw_.weighted({50, 35, 15});
  Model::Node node = kind == 0 ? draw_if(scope) : kind == 1 ? draw_loop(scope) : draw_scan(scope);
  return scope.graph.nodes.emplace_back(std::move(node)).outputs[0];
}

// An output of the data's type. Now and then it only hands on a tensor that it was given.
std::string ControlFlowDrawer::add_result(Scope& body, const DeclaredType& type) {
  if (draw_.percent(15)) {
    return body.graph.outputs.emplace_back(Model::Value{add_node(body, "Identity", {pick(body)}), type}).name;
  }
  for (size_t steps = 1 + draw_.weighted({55, 35, 10}); steps > 0; --steps) body.tensors.push_back(add_step(body));
  return body.graph.outputs.emplace_back(Model::Value{body.tensors.back(), type}).name;
}

// The node gets an output for each of the subgraph's, Loop's condition aside.
void ControlFlowDrawer::attach(Model::Node& node, const std::string& attribute, Scope body) {
  node.outputs.resize(body.graph.outputs.size() - (node.op_type == "Loop" ? 1 : 0));
  for (std::string& output : node.outputs) output = new_name();
  node.attributes[attribute] = Subgraph{std::make_shared<const Model>(std::move(body.graph))};
}

std::string ControlFlowDrawer::draw_branch_condition(Scope& outer) {
  if (!outer.counter.empty() && draw_.percent(70)) {
    const std::string trip = add_constant(outer, Tensor::of_integers({DType::i64, {}}, {draw_.between(0, 2)}));
    return add_node(outer, draw_.one_of({"Equal", "Greater"}), {outer.counter, trip});
  }
  const int64_t first = draw_.between(0, 1);
  const int64_t second = draw_.percent(80) ? 1 - first : first;
  return outer_scalar(DType::boolean, first, second, draw_.percent(20) ? Shape{1} : Shape{});
}

Model::Node ControlFlowDrawer::draw_if(Scope& outer) {
  Model::Node node{.op_type = "If", .inputs = {draw_branch_condition(outer)}};
  const size_t count = outer.depth == 0 ? 1 + draw_.weighted({70, 22, 8}) : 1;
  // The branches may give different shapes.
  const bool differs = outer.depth == 0 && type_.rank() > 0 && draw_.percent(20);
  s_.has_varying_shape = s_.has_varying_shape || differs;
  const size_t longer = draw_.index(2);
  for (size_t which = 0; which < 2; ++which) {
    Scope branch = enter(outer);
    for (size_t i = 0; i < count; ++i) add_result(branch, declared());
    if (differs && which == longer) {
      Model::Value& last = branch.graph.outputs.back();
      last = {add_node(branch, "Concat", {last.name, pick(branch)}, {{"axis", int64_t{0}}}), with_open_extents(type_)};
    }
    attach(node, which == 0 ? "then_branch" : "else_branch", std::move(branch));
  }
  close_subgraphs(node);
  return node;
}

// Adds the inputs M and cond. Returns whether the loop may make no trip.
bool ControlFlowDrawer::draw_loop_limits(const Scope& outer, Model::Node& loop) {
  const bool may_skip = draw_.percent(25);
  const auto draw_trips = [&] {
    return may_skip && draw_.percent(50) ? 0 : draw_.between(1, outer.depth == 0 ? 5 : 2);
  };
  const auto draw_start = [&] { return may_skip && draw_.percent(40) ? 0 : 1; };
  const size_t form = draw_.weighted({50, 30, 20});  // Both, only a count, or only a condition.
  loop.inputs.resize(2);
  if (form != 2) {
    const int64_t first = draw_trips();
    loop.inputs[0] = outer_scalar(DType::i64, first, draw_trips());
  }
  if (form != 1) {
    const int64_t first = draw_start();
    loop.inputs[1] = outer_scalar(DType::boolean, first, draw_start());
  }
  return may_skip;
}

std::string ControlFlowDrawer::draw_loop_condition(Scope& body, const Model::Node& loop) {
  const bool has_count = !loop.inputs[0].empty();
  if (loop.inputs[1].empty() || (has_count && draw_.percent(40)))
    return add_node(body, "Identity", {body.graph.inputs[1].name});
  if (has_count && type_.dtype == DType::f32 && type_.size() > 0 && draw_.percent(35)) {
    const std::string largest = add_node(body, "ReduceMax", {pick(body)}, {{"keepdims", int64_t{0}}});
    return add_node(body, "Less", {largest, add_constant(body, Tensor::of_reals({type_.dtype, {}}, {2.37}))});
  }
  const int64_t first = draw_.between(0, 3);
  return add_node(body, "Less", {body.counter, outer_scalar(DType::i64, first, draw_.between(0, 3))});
}

Model::Node ControlFlowDrawer::draw_loop(Scope& outer) {
  Model::Node node{.op_type = "Loop"};
  const bool may_skip = draw_loop_limits(outer, node);
  Scope body = enter(outer);
  body.counter = add_parameter(body, trip_number_type);
  add_parameter(body, condition_type);
  body.graph.outputs.push_back({"", condition_type});

  const bool is_outermost = outer.depth == 0;
  const size_t carried = is_outermost ? 1 + draw_.weighted({70, 25, 5}) : 1;
  for (size_t i = 0; i < carried; ++i) {
    node.inputs.push_back(i == 0 ? pick(outer) : outer_tensor(s_.operand(type_.shape, Values::normal())));
    body.tensors.push_back(add_parameter(body, declared()));
  }
  for (size_t i = 0; i < carried; ++i) add_result(body, declared());
  // A carried value that grows on every trip, as a decoder's cache does.
  if (is_outermost && type_.rank() > 0 && draw_.percent(20)) {
    s_.has_varying_shape = true;
    node.inputs.push_back(pick(outer));
    const std::string cache = add_parameter(body, with_open_extents(type_));
    const int64_t axis = draw_.axis(type_.rank());
    const std::string longer = add_node(body, "Concat", {cache, pick(body)}, {{"axis", axis}});
    body.graph.outputs.push_back({longer, with_open_extents(type_)});
  }
  for (size_t scanned = is_outermost ? draw_.weighted({40, 48, 12}) : 0; scanned > 0; --scanned) {
    s_.has_varying_shape = true;
    // After no trip, only the declaration tells its shape.
    add_result(body, may_skip ? DeclaredType::exactly(type_) : declared());
  }
  body.graph.outputs[0].name = draw_loop_condition(body, node);
  attach(node, "body", std::move(body));
  close_subgraphs(node);
  return node;
}

Model::Node ControlFlowDrawer::draw_scan(Scope& outer) {
  const bool is_outermost = outer.depth == 0;
  const size_t states = is_outermost ? draw_.weighted({15, 65, 20}) : 1;
  const int64_t scanned_inputs = draw_.percent(30) ? 2 : 1;
  const int64_t length = is_outermost && draw_.percent(5) ? 0 : draw_.between(1, is_outermost ? 5 : 2);
  Model::Node node{.op_type = "Scan", .attributes = {{"num_scan_inputs", scanned_inputs}}};
  Scope body = enter(outer);
  for (size_t i = 0; i < states; ++i) {
    node.inputs.push_back(i == 0 ? pick(outer) : outer_tensor(s_.operand(type_.shape, Values::normal())));
    body.tensors.push_back(add_parameter(body, declared()));
  }

  Ints axes;
  Ints directions;
  const auto draw_order = [&] {
    axes.push_back(draw_.percent(55) ? draw_.axis(type_.rank() + 1) : 0);
    directions.push_back(draw_.percent(35) ? 1 : 0);
  };
  for (int64_t i = 0; i < scanned_inputs; ++i) {
    draw_order();
    Shape shape = type_.shape;
    shape.insert(shape.begin() + static_cast<int64_t>(checked_axis(axes.back(), type_.rank() + 1)), length);
    node.inputs.push_back(outer_tensor(s_.parameter(shape, Values::normal())));
    // So that the result depends on every slice, and on their order.
    const std::string slice = add_parameter(body, declared());
    body.tensors.push_back(add_node(body, "Sub", {slice, body.tensors.back()}));
  }
  set_scan_list(node, "scan_input_axes", std::exchange(axes, {}), draw_);
  set_scan_list(node, "scan_input_directions", std::exchange(directions, {}), draw_);

  for (size_t i = 0; i < states; ++i) add_result(body, declared());
  for (size_t scanned = is_outermost ? draw_.weighted({states == 0 ? 0 : 15, 65, 20}) : 0; scanned > 0; --scanned) {
    draw_order();
    add_result(body, length == 0 ? DeclaredType::exactly(type_) : declared());
  }
  set_scan_list(node, "scan_output_axes", axes, draw_);
  set_scan_list(node, "scan_output_directions", directions, draw_);
  attach(node, "body", std::move(body));
  close_subgraphs(node);
  return node;
}

}  // namespace assay
