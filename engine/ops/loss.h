#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// NegativeLogLikelihoodLoss of scores [N, C, d...] for labels [N, d...], and SoftmaxCrossEntropyLoss, which first
// takes their LogSoftmax over C. The mean divides by the sum of the weights of the labels that count.
struct Loss {
  enum class Function { negative_log_likelihood, softmax_cross_entropy };
  enum class Reduction { none, sum, mean };
  enum Inputs : size_t { scores, labels, weights };
  enum Outputs : size_t { loss, log_probabilities };
  Function function = Function::negative_log_likelihood;
  Reduction reduction = Reduction::mean;
  std::optional<int64_t> ignore_index;

  static std::vector<Loss> family();
  Loss defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
};

}  // namespace assay::ops
