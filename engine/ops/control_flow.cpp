#include "engine/ops/control_flow.h"

#include <algorithm>
#include <utility>

#include "engine/model/model.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/boundary.h"
#include "engine/ops/reshape.h"
#include "engine/ops/shaping.h"

namespace assay::ops {
namespace {

using FlowSlots = NodeBuilder::Slots;

constexpr Rule steady_shape{"steady_shape", "A scan output, and a state of Scan, has the same shape on every trip"};
constexpr Rule scan_lengths{"lengths_equal", "All scan inputs have the same length"};

// Without those that the subgraphs capture.
size_t own_input_count(const ControlFlow& op, const Operands& inputs) {
  size_t count = inputs.size();
  while (count > 0 && !inputs.has(count - 1)) --count;
  require(count >= op.body.captured, rules::input_count, "a tensor that a subgraph reads is missing");
  return count - op.body.captured;
}

size_t parameter_count(const Subgraph& subgraph) { return subgraph.model->inputs.size() - subgraph.captured; }

// A file may end Loop's inputs before `cond`. What the body captures must not take that port.
void keep_loop_ports(ImportedNode& node) {
  const auto body = node.attributes.find("body");
  const auto* subgraph = body == node.attributes.end() ? nullptr : std::get_if<Subgraph>(&body->second);
  while (subgraph != nullptr && node.inputs.size() >= subgraph->captured &&
         node.inputs.size() - subgraph->captured < ControlFlow::first_carried) {
    node.inputs.insert(node.inputs.end() - static_cast<std::ptrdiff_t>(subgraph->captured), "");
  }
}

void require_one_value(std::string_view name, const TensorType& type) {
  require(type.size() == 1, rules::scalar, "{} has the shape {}, expected one element", name, type.shape);
}

void require_parameter_type(const Subgraph& body, size_t parameter, DType dtype) {
  const DType declared = body.model->inputs[parameter].type.dtype.value_or(dtype);
  require(declared == dtype, rules::input_type, "input {} of the body is declared as {}, but is given {}", parameter,
          declared, dtype);
}

void check_branches(const ControlFlow& op, const Operands& inputs) {
  const size_t count = own_input_count(op, inputs);
  require(count == 1, rules::input_count, "{} inputs are given, but it takes 1", count);
  require_one_value("cond", inputs.type(0));
  for (const Subgraph* branch : {&op.body, &op.else_branch}) {
    require(parameter_count(*branch) == 0 && branch->captured == op.body.captured, rules::attribute,
            "a branch has inputs");
    require(branch->model->outputs.size() == inputs.output_count(), rules::output_count,
            "it has {} outputs, but a branch has {}", inputs.output_count(), branch->model->outputs.size());
  }
}

// The body has `extra_outputs` before those of the node.
void check_body_ports(const ControlFlow& op, const Operands& inputs, size_t count, size_t carried,
                      size_t extra_outputs) {
  require(parameter_count(op.body) == count, rules::input_count, "{} inputs are given, but the body takes {}", count,
          parameter_count(op.body));
  const size_t outputs = op.body.model->outputs.size();
  require(inputs.output_count() + extra_outputs == outputs && inputs.output_count() >= carried, rules::output_count,
          "it has {} outputs, but it carries {} values and the body has {} outputs", inputs.output_count(), carried,
          outputs);
  for (size_t i = op.function == ControlFlow::Function::loop ? size_t{op.first_carried} : 0; i < count; ++i) {
    require(inputs.has(i), rules::input_count, "input {} is missing", i);
    require_parameter_type(op.body, i, inputs.dtype(i));
  }
}

void check_loop(const ControlFlow& op, const Operands& inputs) {
  const size_t count = std::max<size_t>(own_input_count(op, inputs), op.first_carried);
  check_body_ports(op, inputs, count, count - op.first_carried, 1);
  require_parameter_type(op.body, op.trip_count, DType::i64);
  require_parameter_type(op.body, op.condition, DType::boolean);
  if (inputs.has(op.trip_count)) require_one_value("M", inputs.type(op.trip_count));
  if (inputs.has(op.condition)) require_one_value("cond", inputs.type(op.condition));
}

int64_t entry_or_zero(const Ints& list, size_t index) { return list.empty() ? 0 : list[index]; }

void check_scan_list(std::string_view name, const Ints& list, size_t length, bool holds_flags) {
  require(list.empty() || list.size() == length, rules::attribute, "{} has {} entries, expected {}", name, list.size(),
          length);
  for (const int64_t entry : list) {
    require(!holds_flags || entry == 0 || entry == 1, rules::attribute, "{} holds {}, expected 0 or 1", name, entry);
  }
}

void check_scan(const ControlFlow& op, const Operands& inputs) {
  const size_t count = own_input_count(op, inputs);
  require(op.scan_input_count >= 1 && std::cmp_less_equal(op.scan_input_count, count), rules::attribute,
          "num_scan_inputs is {}, and it has {} inputs", op.scan_input_count, count);
  const size_t states = count - op.scan_input_count;
  check_body_ports(op, inputs, count, states, 0);
  check_scan_list("scan_input_axes", op.input_axes, op.scan_input_count, false);
  check_scan_list("scan_input_directions", op.input_directions, op.scan_input_count, true);
  check_scan_list("scan_output_axes", op.output_axes, inputs.output_count() - states, false);
  check_scan_list("scan_output_directions", op.output_directions, inputs.output_count() - states, true);
  const auto length_of = [&](size_t i) {
    return inputs.shape(i)[checked_axis(entry_or_zero(op.input_axes, i - states), inputs.rank(i))];
  };
  for (size_t i = states; i < count; ++i) {
    require(length_of(i) == length_of(states), scan_lengths, "input {} has the length {}, and input {} has {}", i,
            length_of(i), states, length_of(states));
  }
}

// What the trips of a Loop or a Scan have given so far.
class Trips {
 public:
  // The body's outputs from `first_output` on are the carried values, and then the scan outputs.
  Trips(const ControlFlow& op, Tracer& tracer, FlowSlots initial, size_t first_output)
      : op_(op),
        tracer_(tracer),
        first_output_(first_output),
        carried_(std::move(initial)),
        scanned_(op.body.model->outputs.size() - first_output - carried_.size()) {}

  // The body gets `before`, the carried values, and `after`. Returns all its outputs.
  FlowSlots run(FlowSlots before, const FlowSlots& after) {
    before.insert(before.end(), carried_.begin(), carried_.end());
    before.insert(before.end(), after.begin(), after.end());
    FlowSlots outputs = tracer_.call(op_.body, before);
    size_t index = first_output_;
    for (OutputSlot& value : carried_) {
      require_alike(index, value, outputs[index], op_.function == ControlFlow::Function::scan);
      value = outputs[index++];
    }
    for (FlowSlots& parts : scanned_) {
      if (!parts.empty()) require_alike(index, parts[0], outputs[index], true);
      parts.push_back(outputs[index++]);
    }
    return outputs;
  }

  FlowSlots results() && {
    for (size_t i = 0; i < scanned_.size(); ++i) {
      if (entry_or_zero(op_.output_directions, i) == 1) std::ranges::reverse(scanned_[i]);
      carried_.push_back(stacked(scanned_[i], entry_or_zero(op_.output_axes, i), first_output_ + carried_.size()));
    }
    return std::move(carried_);
  }

 private:
  void require_alike(size_t output, OutputSlot earlier, OutputSlot later, bool in_shape_too) const {
    const TensorType& before = tracer_.type(earlier);
    const TensorType& after = tracer_.type(later);
    require(before.dtype == after.dtype, rules::input_type, "output {} of the body is {}, expected {}", output,
            after.dtype, before.dtype);
    require(!in_shape_too || before.shape == after.shape, steady_shape,
            "output {} of the body has the shape {}, and before that trip {}", output, after.shape, before.shape);
  }

  OutputSlot stacked(FlowSlots parts, int64_t new_axis, size_t output) const {
    std::optional<TensorType> type =
        parts.empty() ? op_.body.model->outputs[output].type.fixed() : tracer_.type(parts[0]);
    if (!type) {
      throw Unsupported(Why::shape, text("{} makes no trip, and its body does not declare the shape of a scan output",
                                         op_.schema().name));
    }
    const auto axis = static_cast<int64_t>(checked_axis(new_axis, type->rank() + 1));
    type->shape.insert(type->shape.begin() + axis, parts.empty() ? 0 : 1);
    require(is_addressable(type->shape), rules::attribute, "the body declares an output that is too large");
    if (parts.empty()) return add_zeros(tracer_, *type);
    for (OutputSlot& part : parts) part = add_reshape(tracer_, part, type->shape);
    return add_concat(tracer_, parts, axis);
  }

  const ControlFlow& op_;
  Tracer& tracer_;
  size_t first_output_;
  FlowSlots carried_;
  std::vector<FlowSlots> scanned_;  // For each scan output, its part from each trip.
};

bool is_true(Tracer& tracer, OutputSlot condition) {
  const TensorType& type = tracer.type(condition);
  require(type.dtype == DType::boolean, rules::input_type, "the condition is {}, expected bool", type.dtype);
  require_one_value("the condition", type);
  return tracer.decide(condition).integer(0) != 0;
}

// A scalar, unless the body declares it as a list of one.
OutputSlot add_counter(Tracer& tracer, const Model::Value& parameter, DType dtype, int64_t value) {
  const size_t rank = parameter.type.dimensions ? parameter.type.dimensions->size() : 0;
  return tracer.constant(Tensor::of_integers({dtype, Shape(std::min<size_t>(rank, 1), 1)}, {value}));
}

FlowSlots record_loop(const ControlFlow& op, Tracer& tracer, const FlowSlots& own, const FlowSlots& captured) {
  const int64_t most_trips = own[op.trip_count] ? tracer.decide(own[op.trip_count]).integer(0) : INT64_MAX;
  const std::vector<Model::Value>& parameters = op.body.model->inputs;
  Trips trips(op, tracer, {own.begin() + op.first_carried, own.end()}, 1);
  OutputSlot goes_on = own[op.condition];
  for (int64_t trip = 0; trip < most_trips; ++trip) {
    if (goes_on && !is_true(tracer, goes_on)) {
      if (own[op.condition]) break;
      throw Unsupported(
          Why::other,
          "a Loop has no input `cond`, and its body gives false: ONNX's text ignores that, but runtimes stop");
    }
    const OutputSlot number = add_counter(tracer, parameters[op.trip_count], DType::i64, trip);
    const OutputSlot yes = add_counter(tracer, parameters[op.condition], DType::boolean, 1);
    goes_on = trips.run({number, yes}, captured)[0];
  }
  return std::move(trips).results();
}

// In the order in which the trips read them.
FlowSlots scan_slices(const ControlFlow& op, Tracer& tracer, OutputSlot input, size_t index) {
  Shape shape = tracer.shape(input);
  const auto axis = static_cast<int64_t>(checked_axis(entry_or_zero(op.input_axes, index), shape.size()));
  const int64_t length = shape[axis];
  if (length == 0) return {};
  if (length > ControlFlow::most_traced_layers) throw ControlFlow::too_long();
  shape.erase(shape.begin() + axis);
  FlowSlots slices = add_even_split(tracer, input, axis, length);
  for (OutputSlot& slice : slices) slice = add_reshape(tracer, slice, shape);
  if (entry_or_zero(op.input_directions, index) == 1) std::ranges::reverse(slices);
  return slices;
}

FlowSlots record_scan(const ControlFlow& op, Tracer& tracer, const FlowSlots& own, const FlowSlots& captured) {
  const auto first_scanned = own.end() - op.scan_input_count;
  std::vector<FlowSlots> slices;
  for (auto input = first_scanned; input != own.end(); ++input) {
    slices.push_back(scan_slices(op, tracer, *input, slices.size()));
  }
  Trips trips(op, tracer, {own.begin(), first_scanned}, 0);
  for (size_t trip = 0; trip < slices[0].size(); ++trip) {
    FlowSlots after;
    for (const FlowSlots& of_input : slices) after.push_back(of_input[trip]);
    after.insert(after.end(), captured.begin(), captured.end());
    trips.run({}, after);
  }
  return std::move(trips).results();
}

std::vector<Schema> control_flow_schemas() {
  const auto any_number = [](std::string_view name) { return Port{name, dtypes::any}.variadic().of_mixed_types(); };
  const Port condition{"cond", {DType::boolean}};
  return {{.name = "If",
           .rule_prefix = "if",
           .inputs = {condition, any_number("captured").optional()},
           .outputs = {Port{"outputs"}.variadic()},
           .rules = {rules::scalar}},
          {.name = "Loop",
           .rule_prefix = "loop",
           .inputs = {Port{"M", {DType::i64}}.optional(), condition.optional(), any_number("v_initial").optional()},
           .outputs = {Port{"v_final_and_scan_outputs"}.variadic()},
           .rules = {rules::scalar, steady_shape},
           .history = {{1, history::From{keep_loop_ports}}}},
          {.name = "Scan",
           .rule_prefix = "scan",
           .oldest_opset = 9,
           .inputs = {any_number("initial_state_and_scan_inputs")},
           .outputs = {Port{"final_state_and_scan_outputs"}.variadic()},
           .rules = {rules::axis_range, scan_lengths, steady_shape}}};
}

const std::vector<Schema>& flow_schemas() {
  static const std::vector<Schema> schemas = control_flow_schemas();
  return schemas;
}

}  // namespace

std::vector<ControlFlow> ControlFlow::family() { return family_of<ControlFlow>(flow_schemas()); }

const Schema& ControlFlow::schema() const { return flow_schemas()[static_cast<size_t>(function)]; }

Unsupported ControlFlow::too_long() {
  return {Why::shape, text("Assay unrolls loops to at most {} layers", most_traced_layers)};
}

void ControlFlow::fields(Fields& f) {
  f(Fields::required(function == Function::branch ? "then_branch" : "body"), body);
  if (function == Function::branch) f(Fields::required("else_branch"), else_branch);
  if (function != Function::scan) return;
  f(Fields::required("num_scan_inputs"), scan_input_count);
  f("scan_input_axes", input_axes);
  f("scan_input_directions", input_directions);
  f("scan_output_axes", output_axes);
  f("scan_output_directions", output_directions);
}

TensorTypes ControlFlow::infer(const Operands& inputs) const {
  require(body.model && (function != Function::branch || else_branch.model), rules::attribute, "a subgraph is missing");
  switch (function) {
    case Function::branch: check_branches(*this, inputs); break;
    case Function::loop: check_loop(*this, inputs); break;
    case Function::scan: check_scan(*this, inputs); break;
  }
  return trace ? trace->types : TensorTypes();
}

FlowSlots ControlFlow::record(Tracer& tracer, const Operands& operands, const FlowSlots& inputs) const {
  const auto first_captured = inputs.begin() + static_cast<std::ptrdiff_t>(own_input_count(*this, operands));
  FlowSlots own(inputs.begin(), first_captured);
  const FlowSlots captured(first_captured, first_captured + static_cast<std::ptrdiff_t>(body.captured));
  if (function == Function::branch) return tracer.call(is_true(tracer, own[0]) ? body : else_branch, captured);
  if (function == Function::scan) return record_scan(*this, tracer, own, captured);
  own.resize(std::max<size_t>(own.size(), first_carried));
  return record_loop(*this, tracer, own, captured);
}

FlowSlots ControlFlow::expand(NodeBuilder& builder, const Node& /*node*/, const FlowSlots& inputs) const {
  if (!trace) throw std::logic_error(text("{} was expanded before it was inferred", schema().name));
  std::vector<FlowSlots> made;
  made.reserve(trace->input_count + trace->parts.size());
  for (size_t i = 0; i < trace->input_count; ++i) made.push_back({inputs.at(i)});
  const auto replayed = [&](FlowSlots slots) {
    for (OutputSlot& slot : slots) slot = slot ? made[slot.layer][slot.index] : slot;
    return slots;
  };
  for (const Trace::Part& part : trace->parts) {
    const auto* constant = part.op.as<Constant>();
    made.push_back(constant != nullptr
                       ? FlowSlots{builder.constant(constant->tensor())}
                       : builder.add_multi(part.op, replayed(part.inputs), part.output_count, part.name));
  }
  return replayed(trace->results);
}

const Schema& Decision::schema() const {
  static const Schema schema{.name = "Decision",
                             .rule_prefix = "decision",
                             .domain = internal_domain,
                             .inputs = {{"value", dtypes::any}},
                             .outputs = {{"value"}}};
  return schema;
}

FlowSlots Decision::expand(NodeBuilder& builder, const Node& /*node*/, const FlowSlots& inputs) const {
  return {builder.add(Identity{}, inputs)};
}

}  // namespace assay::ops
