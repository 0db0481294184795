#include "conformance/oracle/evaluator.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/case/random.h"
#include "conformance/oracle/comparison.h"
#include "conformance/oracle/rounding.h"
#include "conformance/oracle/spread.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/control_flow.h"
#include "engine/ops/custom.h"
#include "engine/ops/from_shape.h"
#include "engine/passes/custom_layers.h"
#include "engine/passes/expand.h"

namespace assay {
namespace {

// An empty tensor stands for an absent input.
std::vector<Tensor> tensors_of(const std::vector<const Expected*>& inputs) {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Expected* input : inputs) tensors.push_back(input != nullptr ? input->values : Tensor());
  return tensors;
}

// Past this many elements, carrying on with budgets that prove nothing would take minutes.
bool is_large(const Graph& graph) {
  constexpr int64_t most_elements = 50'000;
  int64_t elements = 0;
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    if (layer.sources().empty() || layer.output_count() == 0) continue;
    if (const std::optional<TensorType>& type = graph.tensor({id, 0}).type) elements += type->size();
  }
  return elements > most_elements;
}

// Sets are slow to compute with, and only grow from layer to layer.
bool is_hopeless(const Expected& expected) {
  return expected.budgets.set_count() * 10 > expected.budgets.size() && is_vacuous(expected);
}

bool is_close_call(const Node& node, const std::vector<const Expected*>& inputs) {
  bool selects = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr || !(node.op.is<ops::Decision>() || node.op.schema().input(i).is_counted)) continue;
    if (inputs[i]->is_lost || !inputs[i]->budgets.is_exact()) return true;
    selects = true;
  }
  return selects && node.op.numerics(node.inputs).has_open_choice;
}

bool is_control_flow(const Layer& layer) { return layer.op.is<ops::ControlFlow>(); }

Expected as_output(Expected expected) {
  expected.budgets.drop_lanes();
  if (!expected.is_lost) return expected;
  expected.budgets = {static_cast<size_t>(expected.values.size()), reference::BudgetTensor::Lanes::drop};
  for (int64_t i = 0; i < expected.values.size(); ++i)
    expected.budgets[i] = reference::anything(expected.values.real(i));
  return expected;
}

}  // namespace

GraphEvaluator::GraphEvaluator(const Graph& graph, const Assumptions& assumptions)
    : graph_(graph), assumptions_(assumptions) {
  for (const LayerId id : graph_.outputs()) output_index_.emplace(id, output_index_.size());
}

Expectation GraphEvaluator::run(std::span<const Tensor> inputs, const Visitor& visit) && {
  const std::vector<LayerId> input_layers = graph_.inputs();
  for (size_t i = 0; i < input_layers.size(); ++i) give(input_layers[i], inputs[i]);

  gives_up_when_vacuous_ = assumptions_.with_budgets && !assumptions_.strays && is_large(graph_);
  std::map<OutputSlot, size_t> readers_left;
  for (const LayerId id : topological_order(graph_)) {
    const Layer& layer = graph_.layer(id);
    if (layer.op.is<ops::Output>()) {
      Expected& source = tensors_.at(layer.source(0));
      result_.outputs.push_back(as_output(readers_left.at(layer.source(0)) == 1 ? std::move(source) : source));
    } else if (!layer.op.is<ops::Input>()) {
      evaluate(layer);
    }
    for (size_t i = 0; i < layer.output_count(); ++i) {
      if (visit) visit({id, i}, at({id, i}));
      const size_t readers = graph_.consumers({id, i}).size();
      readers_left[{id, i}] = readers;
      if (readers == 0) tensors_.erase({id, i});
    }
    for (const OutputSlot source : layer.sources()) {
      if (source && --readers_left.at(source) == 0) tensors_.erase(source);
    }
  }
  return std::move(result_);
}

// A backend that stores f32 in a shorter type rounds its inputs and weights too, but not what decides a shape.
void GraphEvaluator::give(LayerId input, const Tensor& values) {
  Expected& given = tensors_[{input, 0}] = {values};
  const LowerPrecision* lower = assumptions_.lower_precision;
  const auto decides_shape = [&](InputSlot reader) {
    return graph_.layer(reader.layer).op.schema().input(reader.index).is_static;
  };
  if (lower == nullptr || lower->storage == DType::f32 || values.dtype() != DType::f32 ||
      std::ranges::any_of(graph_.consumers({input, 0}), decides_shape)) {
    return;
  }
  reference::begin_layer(assumptions_.noise_seed, input);
  given.budgets = {static_cast<size_t>(values.size()), reference::BudgetTensor::Lanes::keep};
  for (int64_t i = 0; i < values.size(); ++i) {
    given.budgets[i] = stored(reference::Budget::input(values.real(i), DType::f32), lower->storage);
  }
}

void GraphEvaluator::evaluate(const Layer& layer) {
  if (const auto* constant = layer.op.as<ops::Constant>()) return give(layer.id(), constant->tensor());
  Inputs inputs;
  for (const OutputSlot source : layer.sources()) inputs.push_back(source ? &at(source) : nullptr);
  std::vector<Expected> outputs =
      layer.op.is<ops::Custom>() ? evaluate_custom(layer, inputs) : evaluate_operator(layer, std::move(inputs));
  outputs.resize(layer.output_count());
  for (size_t i = 0; i < outputs.size(); ++i) tensors_[{layer.id(), i}] = std::move(outputs[i]);
}

Node GraphEvaluator::infer(const Layer& layer, const Operator& op, const Inputs& inputs) const {
  std::vector<std::optional<Operand>> operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) operands[i] = Operand::of(inputs[i]->values);
  }
  Node node{op, Operands(std::move(operands), layer.output_count()), {}, layer.label()};
  const TensorTypes types = op.infer(node.inputs, node.label);
  for (size_t i = 0; i < layer.output_count(); ++i) {
    const bool is_needed =
        assumptions_.graph_may_grow || !op.schema().output(i).is_optional || !graph_.consumers({layer.id(), i}).empty();
    node.outputs.push_back(is_needed ? std::optional(types.at(i)) : std::nullopt);
  }
  return node;
}

NodeAssumptions GraphEvaluator::assumptions_for(const Layer& layer, const Node& node) const {
  NodeAssumptions assumed{.alternatives = assumptions_.alternatives,
                          .way = assumptions_.way,
                          .feeds_other_layers = assumptions_.graph_may_grow,
                          .exposed = std::vector<bool>(layer.output_count()),
                          .observed = std::vector<const Tensor*>(layer.output_count()),
                          .lower_precision = assumptions_.lower_precision};
  for (size_t i = 0; i < layer.output_count(); ++i) {
    for (const InputSlot consumer : graph_.consumers({layer.id(), i})) {
      const auto output = output_index_.find(consumer.layer);
      if (output == output_index_.end()) {
        assumed.feeds_other_layers = true;
        continue;
      }
      assumed.exposed[i] = assumptions_.steps_from_outputs;
      if (assumptions_.observed.empty()) continue;
      const Tensor& observed = assumptions_.observed[output->second];
      assumed.observed[i] = observed.type() == node.output(i) ? &observed : nullptr;
    }
  }
  assumed.keeps_lanes = assumed.feeds_other_layers && !assumptions_.strays;
  return assumed;
}

// From its inputs' values alone, so its budgets leave out their errors. expect() avoids that by expanding it first.
std::vector<Expected> GraphEvaluator::evaluate_custom(const Layer& layer, const Inputs& inputs) const {
  const ops::Custom& custom = *layer.op.as<ops::Custom>();
  if (!custom.body) throw Unsupported(Why::op, text("{} has no reference", layer.label()));
  return expect(*custom.body, tensors_of(inputs), {.with_budgets = assumptions_.with_budgets}).outputs;
}

std::vector<Expected> GraphEvaluator::evaluate_operator(const Layer& layer, Inputs inputs) {
  Node node = infer(layer, layer.op, inputs);
  node.op.check_values(node.inputs, node.label);
  if (assumptions_.with_budgets && is_close_call(node, inputs)) result_.has_close_call = true;
  const auto is_lost = [](const Expected* input) { return input != nullptr && input->is_lost; };
  const bool has_lost_input = !ops::reads_only_type(layer.op) && std::ranges::any_of(inputs, is_lost);
  if (!assumptions_.with_budgets || has_lost_input) {
    std::vector<Expected> outputs;
    for (Tensor& values : reference::compute(node, tensors_of(inputs))) {
      outputs.push_back({.values = std::move(values), .is_lost = has_lost_input});
    }
    return outputs;
  }

  std::map<size_t, Expected> replaced;
  if (const std::optional<OtherShape> other = node.op.other_shape(node.inputs)) {
    const auto convention = static_cast<size_t>(other->convention);
    result_.consulted.set(convention);
    if (assumptions_.alternatives[convention]) {
      for (const auto& [input, values] : other->replaced_inputs) inputs[input] = &(replaced[input] = {values});
      node = infer(layer, other->op, inputs);
    }
  }
  reference::begin_layer(assumptions_.noise_seed, layer.id());
  const NodeAssumptions assumed = assumptions_for(layer, node);
  NodeExpectation expectation = expect_node(node, inputs, assumed);
  for (size_t i = 0; i < std::min(layer.output_count(), expectation.outputs.size()); ++i) {
    Expected& output = expectation.outputs[i];
    if (assumptions_.strays) {
      const bool decides_shape = graph_.tensor({layer.id(), i}).value.has_value();
      output = {decides_shape ? output.values : stray(output, mix(mix(assumptions_.noise_seed, layer.id()), i))};
    } else if (gives_up_when_vacuous_ && assumed.feeds_other_layers && is_hopeless(output)) {
      output = {.values = output.values, .is_lost = true};
    }
  }
  result_.consulted |= expectation.consulted;
  result_.used_observation = result_.used_observation || expectation.used_observation;
  if (expectation.is_undefined) result_.undefined_layer = node.label;
  return std::move(expectation.outputs);
}

Expectation expect(const Graph& graph, std::span<const Tensor> inputs, const Assumptions& assumptions) {
  const bool has_control_flow =
      std::ranges::any_of(graph.layers(), [&](LayerId id) { return is_control_flow(graph.layer(id)); });
  if (!has_custom_layers(graph) && !has_control_flow) return GraphEvaluator(graph, assumptions).run(inputs);
  Graph expanded = graph;
  expand_custom_layers(expanded);
  expand_layers(expanded, is_control_flow);
  return GraphEvaluator(expanded, assumptions).run(inputs);
}

}  // namespace assay
