#pragma once

#include "engine/op/node.h"

namespace assay::ops {

// Adds x / sqrt(the mean of squares + epsilon) * scale, in the scale's type. Returns that, and the reciprocal of the
// root in f32 or f64.
NodeBuilder::Slots root_mean_square_norm(NodeBuilder& builder, OutputSlot x, OutputSlot scale, const Ints& axes,
                                         float epsilon);

// (x - mean) / (sqrt(variance) + epsilon)
struct MeanVarianceNormalization {
  std::optional<Ints> axes = Ints{0, 2, 3};  // An empty list stands for all.
  float epsilon = 1e-9F;
  // From opset 29 the variance is that of the centred data. Before it, ONNX's function takes E[x^2] - E[x]^2.
  bool centres_first = false;

  MeanVarianceNormalization defaults() const { return {.centres_first = centres_first}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// log(CumSum(exp(x))), without overflow.
struct LogCumSumExp {
  int64_t axis = 0;

  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
