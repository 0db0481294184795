#pragma once

#include <map>

#include "conformance/case/case.h"
#include "engine/graph/graph.h"
#include "reports/grade.h"

// What a planted fault gets to see.
namespace assay::audit {

// A layer of a typed graph.
struct Site {
  Site(const Graph& typed, LayerId id) : graph(typed), layer(typed.layer(id)), node(typed.node(id)) {}

  const Graph& graph;
  const Layer& layer;
  Node node;

  template <class Op>
  const Op& op() const {
    return *node.op.as<Op>();
  }
  const Shape& shape(size_t input = 0) const { return node.inputs.shape(input); }
  DType dtype(size_t input = 0) const { return node.inputs.dtype(input); }
  // The layer that makes an input.
  Site source(size_t input = 0) const { return {graph, layer.source(input).layer}; }
  bool follows(std::string_view op_name, size_t input = 0) const;
};

// What outlasts one run of a layer.
struct Remains {
  std::map<OutputSlot, Tensor> tensors;       // Those that the model's layers have read.
  std::map<LayerId, Tensors> last_outputs;    // Kept by the faults that need them.
  std::map<std::string, Operator>& programs;  // Shared by all the models of a runtime.
};

// One run of a faulty layer. A fault may change `inputs` before it computes.
struct Launch {
  const Site& site;
  Tensors inputs;  // One for each port, whether it is there or not.
  const Buffers& buffers;
  Remains& remains;
  reports::Grade grade;  // Of the arithmetic that the fault lies on top of.

  // The reference's outputs for `inputs`, which must have kept their types.
  Tensors right() const;
  // Every output of another operator on `inputs`, less those that are `absent`. If that is no valid layer, zeros.
  Tensors as(const Operator& op, const std::vector<size_t>& absent = {}) const;
  // Outputs of any type, as the buffers of the right types would hold them.
  Tensors fitted(Tensors outputs) const;
  Tensors zeros() const;
  // What an output's buffer holds before it is written.
  Tensor unwritten(size_t output) const;
};

// One run of a prepared model, for a fault that lies in no kernel.
struct ModelRun {
  struct Past {
    Tensors inputs;
    Tensors outputs;  // The right ones.
  };

  const Model& model;
  Tensors inputs;
  Tensors right;
  const std::vector<Past>& earlier;
  std::function<Tensors(const Model&, const Tensors& inputs)> run;  // Without the fault.
};

// The same bytes, cut short or filled up with zeros.
Tensor fitted(const Tensor& tensor, const TensorType& type);
void copy_elements(Tensor& to, int64_t to_position, const Tensor& from, int64_t from_position, int64_t count = 1);
// Output 0 of a valid layer.
Tensor evaluate(const Operator& op, const Tensors& inputs);
// The operator with one attribute replaced.
Operator with_attribute(const Operator& op, const std::string& name, AttributeValue value);

}  // namespace assay::audit
