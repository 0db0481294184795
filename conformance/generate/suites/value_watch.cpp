#include "conformance/generate/suites/value_watch.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/boundary.h"

namespace assay {
namespace {

constexpr int64_t most_elements = 2500;
constexpr size_t highest_rank = 6;

// `first` is the type of the layer's output 0. The f32 statistics of a 16-bit layer are no more exact than that.
bool is_meaningful(const Expected& expected, DType first) {
  const Tensor& values = expected.values;
  if (values.size() == 0) return true;
  double squares = 0;
  for (const double value : values.reals()) squares += value * value;
  const double scale = std::sqrt(squares / static_cast<double>(values.size()));
  if (is_float(values.dtype()) && !(scale >= 1e-3 && scale <= 50)) return false;

  // Well short of vacuous, so that the other data set is likely to be conclusive too, and faults still show.
  const bool is_coarse = size_of(values.dtype()) == 2 || (is_float(values.dtype()) && size_of(first) == 2);
  const double loosest = is_coarse ? scale / 16 : scale / 1024;
  int64_t loose = 0;
  for (int64_t i = 0; i < std::ssize(expected.budgets); ++i)
    loose += expected.budgets.without_lanes(i).tolerance <= loosest ? 0 : 1;
  return loose * 20 <= values.size();
}

bool is_node(const Operator& op) {
  const auto* constant = op.as<ops::Constant>();
  return constant != nullptr ? !constant->is_initializer : !op.is<ops::Input>();
}

}  // namespace

ValueWatch::ValueWatch(const Draft& draft) : draft_(draft), evaluator_(draft.graph, {.graph_may_grow = true}) {}

bool ValueWatch::admit(LayerId first, size_t most_nodes) {
  size_t nodes = node_count_;
  for (LayerId id = first; id < draft_.graph.id_limit(); ++id) {
    const Layer& layer = draft_.graph.layer(id);
    nodes += is_node(layer.op) ? 1 : 0;
    if (nodes > most_nodes || !evaluate(layer)) {
      evaluator_.forget_from(first);
      return false;
    }
  }
  node_count_ = nodes;
  return true;
}

bool ValueWatch::evaluate(const Layer& layer) {
  const TensorType& type = draft_.graph.type({layer.id(), 0});
  if (layer.op.is<ops::Input>()) evaluator_.give(layer.id(), draft_.fed(layer.id())[0]);
  if (layer.op.is<ops::Constant>()) evaluator_.evaluate(layer);
  if (layer.sources().empty()) return type.size() <= 4 * most_elements;

  if (type.size() > most_elements || type.rank() > highest_rank) return false;
  evaluator_.evaluate(layer);
  for (size_t i = 0; i < layer.output_count(); ++i) {
    if (!is_meaningful(evaluator_.at({layer.id(), i}), type.dtype)) return false;
  }
  return true;
}

}  // namespace assay
