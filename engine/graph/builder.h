#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// Adds connected layers to a graph. A layer is validated and typed at once if its sources allow; otherwise, as behind
// a symbolic dimension, that waits for infer_types().
class GraphBuilder : public NodeBuilder {
 public:
  explicit GraphBuilder(Graph& graph) : graph_(graph) {}
  // For passes: the new layers stand for the same user's layer as `replaced`, on the same backend.
  GraphBuilder(Graph& graph, const Layer& replaced)
      : graph_(graph), origin_(replaced.origin), backend_(replaced.backend) {}

  OutputSlot input(std::string name, const TensorType& type);
  OutputSlot input(std::string name, DeclaredType type);
  LayerId output(std::string name, OutputSlot source);

  Graph& graph() const { return graph_; }
  const TensorType& type(OutputSlot slot) const final { return graph_.type(slot); }

 private:
  LayerId add_layer(Operator op, const Slots& inputs, size_t output_count, std::string name) final;
  OutputSlot add_constant(Tensor value, std::string name) final;
  bool can_infer(const Layer& layer) const;

  Graph& graph_;
  std::optional<LayerId> origin_;
  std::optional<size_t> backend_;
};

}  // namespace assay
