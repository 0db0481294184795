#pragma once

#include "conformance/generate/draft.h"
#include "conformance/oracle/evaluator.h"

namespace assay {

// Follows the oracle's values through a growing graph, on its first data set, to keep it numerically meaningful.
class ValueWatch {
 public:
  explicit ValueWatch(const Draft& draft);

  // Evaluates the layers from `first` on. If that makes too many nodes, or a tensor that is too large, out of scale or
  // too uncertain, it forgets them and returns false.
  bool admit(LayerId first, size_t most_nodes);
  // Of the model's nodes: inputs and initializers are none.
  size_t node_count() const { return node_count_; }

 private:
  bool evaluate(const Layer& layer);

  const Draft& draft_;
  GraphEvaluator evaluator_;
  size_t node_count_ = 0;
};

}  // namespace assay
