#include "conformance/suites/value_watch.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/oracle.h"
#include "engine/ops/boundary.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

constexpr int64_t most_elements = 2500;
constexpr size_t highest_rank = 6;

bool is_meaningful(const Expected& expected) {
  const Tensor& values = expected.values;
  if (values.size() == 0) return true;
  double squares = 0;
  for (const double value : values.reals()) squares += value * value;
  const double scale = std::sqrt(squares / static_cast<double>(values.size()));
  if (is_float(values.dtype()) && !(scale >= 1e-3 && scale <= 50)) return false;

  // Well short of vacuous, so that the other data set is likely to be conclusive too, and faults still show.
  const double loosest = size_of(values.dtype()) == 2 ? scale / 16 : scale / 1024;
  const auto is_loose = [&](const reference::Budget& budget) { return !(budget.tolerance <= loosest); };
  return std::count_if(expected.budgets.begin(), expected.budgets.end(), is_loose) * 20 <= values.size();
}

// From the inputs' values alone, so its budgets are somewhat narrower than those of the finished case.
std::vector<Expected> expect_reference(const ops::Custom& op, const std::vector<const Expected*>& inputs) {
  Tensors values;
  for (const Expected* input : inputs) values.push_back(input->values);
  return expect(*op.body, values).outputs;
}

bool is_node(const Operator& op) {
  const auto* constant = op.as<ops::Constant>();
  return constant != nullptr ? !constant->is_initializer : !op.is<ops::Input>();
}

}  // namespace

ValueWatch::ValueWatch(const Draft& draft) : draft_(draft) { reference::seed_noise(0); }

bool ValueWatch::admit(LayerId first, size_t most_nodes) {
  size_t nodes = node_count_;
  for (LayerId id = first; id < draft_.graph.id_limit(); ++id) {
    const Layer& layer = draft_.graph.layer(id);
    nodes += is_node(layer.op) ? 1 : 0;
    if (nodes > most_nodes || !evaluate(layer)) {
      expected_.erase(expected_.lower_bound({first, 0}), expected_.end());
      return false;
    }
  }
  node_count_ = nodes;
  return true;
}

bool ValueWatch::evaluate(const Layer& layer) {
  const Graph& graph = draft_.graph;
  const OutputSlot first{layer.id(), 0};
  if (layer.sources().empty()) {
    expected_[first] = {layer.op.is<ops::Input>() ? draft_.fed(layer.id())[0] : graph.tensor(first).value.value()};
    return graph.type(first).size() <= 4 * most_elements;
  }

  const Node node = Node::of(layer.op, graph.operands(layer.id()));
  if (node.output().size() > most_elements || node.output().rank() > highest_rank) return false;
  std::vector<const Expected*> inputs;
  for (const OutputSlot source : layer.sources()) inputs.push_back(source ? &expected_.at(source) : nullptr);
  const NodeAssumptions assumptions{.feeds_other_layers = true, .exposed = std::vector<bool>(layer.output_count())};
  const auto* custom = layer.op.as<ops::Custom>();
  std::vector<Expected> outputs =
      custom != nullptr ? expect_reference(*custom, inputs) : expect_node(node, inputs, assumptions).outputs;
  if (!std::all_of(outputs.begin(), outputs.end(), is_meaningful)) return false;
  for (size_t i = 0; i < outputs.size(); ++i) expected_[{layer.id(), i}] = std::move(outputs[i]);
  return true;
}

}  // namespace assay
