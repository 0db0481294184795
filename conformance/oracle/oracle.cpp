#include "conformance/oracle/oracle.h"

#include <algorithm>
#include <map>

#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/passes/custom_layers.h"

namespace assay {
namespace {

class Evaluation {
 public:
  Evaluation(const Graph& graph, const Assumptions& assumptions) : graph_(graph), assumptions_(assumptions) {}

  Expectation run(std::span<const Tensor> inputs) && {
    reference::seed_noise(assumptions_.noise_seed);
    const std::vector<LayerId> input_layers = graph_.inputs();
    for (size_t i = 0; i < input_layers.size(); ++i) keep_given({input_layers[i], 0}, inputs[i]);
    for (const LayerId id : graph_.outputs()) output_index_.emplace(id, output_index_.size());

    for (const LayerId id : topological_order(graph_)) {
      const Layer& layer = graph_.layer(id);
      if (layer.op.is<ops::Constant>()) {
        keep_given({id, 0}, graph_.tensor({id, 0}).value.value());
      } else if (layer.op.is<ops::Output>()) {
        Live& source = live_.at(layer.source(0));
        result_.outputs.push_back(source.readers == 1 ? std::move(source.expected) : source.expected);
      } else if (!layer.op.is<ops::Input>()) {
        evaluate(layer);
      }
      release_sources(layer);
    }
    return std::move(result_);
  }

 private:
  struct Live {
    Expected expected;
    size_t readers;
  };

  void keep(OutputSlot slot, Expected expected) {
    const size_t readers = graph_.consumers(slot).size();
    if (readers > 0) live_.emplace(slot, Live{std::move(expected), readers});
  }

  // A backend that stores f32 in a shorter type rounds its inputs and weights too, but not what decides a shape.
  void keep_given(OutputSlot slot, const Tensor& values) {
    Expected expected{values};
    const LowerPrecision* lower = assumptions_.lower_precision;
    const auto decides_shape = [&](InputSlot reader) {
      return graph_.layer(reader.layer).op.schema().input(reader.index).is_static;
    };
    if (lower != nullptr && lower->storage != DType::f32 && values.dtype() == DType::f32 &&
        std::ranges::none_of(graph_.consumers(slot), decides_shape)) {
      for (const double value : values.reals()) {
        expected.budgets.push_back(stored(reference::Budget::input(value, DType::f32), lower->storage));
      }
    }
    keep(slot, std::move(expected));
  }

  void release_sources(const Layer& layer) {
    for (const OutputSlot source : layer.sources()) {
      if (source && --live_.at(source).readers == 0) live_.erase(source);
    }
  }

  NodeAssumptions assumptions_for(const Layer& layer) const {
    NodeAssumptions node{.alternatives = assumptions_.alternatives,
                         .exposed = std::vector<bool>(layer.output_count()),
                         .observed = std::vector<const Tensor*>(layer.output_count()),
                         .lower_precision = assumptions_.lower_precision};
    for (size_t i = 0; i < layer.output_count(); ++i) {
      for (const InputSlot consumer : graph_.consumers({layer.id(), i})) {
        const auto output = output_index_.find(consumer.layer);
        if (output == output_index_.end()) {
          node.feeds_other_layers = true;
          continue;
        }
        node.exposed[i] = assumptions_.steps_from_outputs;
        if (!assumptions_.observed.empty()) node.observed[i] = &assumptions_.observed[output->second];
      }
    }
    return node;
  }

  void evaluate(const Layer& layer) {
    std::vector<const Expected*> inputs(layer.sources().size());
    std::vector<std::optional<Operand>> operands(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!layer.source(i)) continue;
      inputs[i] = &live_.at(layer.source(i)).expected;
      operands[i] = Operand::of(inputs[i]->values);
    }
    const Node node = graph_.node(layer.id());
    node.op.check_values(Operands(std::move(operands), layer.output_count()), node.label);

    NodeExpectation expectation = expect_node(node, inputs, assumptions_for(layer));
    result_.consulted |= expectation.consulted;
    result_.used_observation = result_.used_observation || expectation.used_observation;
    for (size_t i = 0; i < layer.output_count(); ++i) keep({layer.id(), i}, std::move(expectation.outputs[i]));
  }

  const Graph& graph_;
  const Assumptions& assumptions_;
  std::map<LayerId, size_t> output_index_;
  std::map<OutputSlot, Live> live_;
  Expectation result_;
};

}  // namespace

Expectation expect(const Graph& graph, std::span<const Tensor> inputs, const Assumptions& assumptions) {
  if (!has_custom_layers(graph)) return Evaluation(graph, assumptions).run(inputs);
  Graph expanded = graph;
  expand_custom_layers(expanded);
  return Evaluation(expanded, assumptions).run(inputs);
}

}  // namespace assay
