#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// Adds connected layers to a graph. A layer is validated and typed at once if its sources allow; otherwise, as behind
// a symbolic dimension, that waits for infer_types().
class GraphBuilder {
 public:
  using Slots = std::vector<OutputSlot>;

  explicit GraphBuilder(Graph& graph) : graph_(graph) {}
  // For passes: the new layers stand for the same user's layer as `replaced`, on the same backend.
  GraphBuilder(Graph& graph, const Layer& replaced)
      : graph_(graph), origin_(replaced.origin), backend_(replaced.backend) {}

  OutputSlot input(std::string name, const TensorType& type);
  OutputSlot input(std::string name, DeclaredType type);
  OutputSlot constant(Tensor value, std::string name = {});
  OutputSlot list(const Ints& values) { return constant(Tensor::list(values)); }
  LayerId output(std::string name, OutputSlot source);

  // Returns output 0. An OutputSlot{} leaves an optional input out. An invalid layer is not added.
  OutputSlot add(Operator op, const Slots& inputs, std::string name = {});
  // Returns every output. `output_count` is for operators that can have any number.
  Slots add_multi(Operator op, const Slots& inputs, size_t output_count = 0, std::string name = {});

  Graph& graph() const { return graph_; }
  const TensorType& type(OutputSlot slot) const { return graph_.type(slot); }
  const Shape& shape(OutputSlot slot) const { return type(slot).shape; }

 private:
  LayerId add_layer(Operator op, const Slots& inputs, size_t output_count, std::string name);
  bool can_infer(const Layer& layer) const;

  Graph& graph_;
  std::optional<LayerId> origin_;
  std::optional<size_t> backend_;
};

}  // namespace assay
