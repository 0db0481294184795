#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "engine/op/node.h"

namespace assay::reference {

// Computes a node that has no kernel by its operator's expansion, each part as soon as the operator adds it.
// A Value is a Tensor, or a struct that starts with one named `values`, such as the oracle's tensor with budgets.
template <class Value>
class ExpansionRun final : NodeBuilder {
 public:
  using Inputs = std::vector<const Value*>;  // Null for one that is absent.
  using ComputePart = std::function<std::vector<Value>(const Node&, const Inputs&)>;

  // One value for each of the node's outputs, whether it is asked for or not.
  static std::vector<Value> run(const Node& node, const Inputs& inputs, ComputePart compute) {
    ExpansionRun parts(std::move(compute));
    Slots sources;
    for (const Value* input : inputs) sources.push_back(input != nullptr ? parts.keep(*input) : OutputSlot{});
    const Slots results = node.op.expand(parts, node, std::move(sources));
    std::vector<Value> outputs(node.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (node.has_output(i)) outputs[i] = parts.at(results.at(i));
    }
    return outputs;
  }

 private:
  explicit ExpansionRun(ComputePart compute) : compute_(std::move(compute)) {}

  static const Tensor& tensor_of(const Value& value) {
    if constexpr (std::is_same_v<Value, Tensor>) {
      return value;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass stored values
    } else {
      return value.values;
    }
  }

  const Value& at(OutputSlot slot) const { return outputs_.at(slot.layer).at(slot.index); }
  const TensorType& type(OutputSlot slot) const override { return tensor_of(at(slot)).type(); }

  OutputSlot keep(Value value) {
    outputs_.emplace_back().push_back(std::move(value));
    return {static_cast<LayerId>(outputs_.size() - 1), 0};
  }

  OutputSlot add_constant(Tensor value, std::string /*name*/) override { return keep(Value{std::move(value)}); }

  LayerId add_layer(Operator op, const Slots& sources, size_t output_count, std::string /*name*/) override {
    const Schema& schema = op.schema();
    Inputs inputs(std::max(sources.size(), schema.inputs.size()));
    std::vector<std::optional<Operand>> operands(inputs.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i]) continue;
      inputs[i] = &at(sources[i]);
      operands[i] = Operand::of(tensor_of(*inputs[i]));
    }
    const Node part = Node::of(op, Operands(std::move(operands), std::max(output_count, schema.outputs.size())));
    op.check_values(part.inputs, part.label);
    outputs_.push_back(compute_(part, inputs));
    return static_cast<LayerId>(outputs_.size() - 1);
  }

  ComputePart compute_;
  std::deque<std::vector<Value>> outputs_;  // By layer.
};

// For plain tensors. As in compute(), there is one for each input of a node, whether that is there or not.
std::vector<Tensor> compute_expansion(
    const Node& node, const std::vector<Tensor>& values,
    const std::function<std::vector<Tensor>(const Node&, std::vector<Tensor>)>& compute_part);

}  // namespace assay::reference
