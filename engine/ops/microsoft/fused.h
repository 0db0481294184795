#pragma once

#include "engine/op/node.h"
#include "engine/ops/conv.h"
#include "engine/ops/matmul.h"

// What ONNX Runtime's optimiser makes of a layer and its neighbours.
namespace assay::ops::microsoft {

// Gelu, BiasGelu, FastGelu, which is the form with tanh, and QuickGelu, which is Swish. A bias is added first.
struct Gelu {
  enum class Function { exact, biased, fast, quick };
  Function function = Function::exact;
  float alpha = 1.702F;  // Of QuickGelu.

  static std::vector<Gelu> family();
  Gelu defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// activation(Conv(X, W, B) + Z)
struct FusedConv {
  enum Inputs : size_t { x, weights, bias, addend };
  Conv conv;
  std::string activation;  // An operator's name, or empty.
  Floats parameters;       // Its attributes, or Clip's bounds.

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// activation(Gemm(A, B, C))
struct FusedGemm {
  Gemm gemm;
  std::string activation;
  // The activation's attributes of those names.
  std::optional<float> alpha;
  std::optional<float> beta;
  std::optional<float> gamma;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// alpha * MatMul(A, B), of operands that may be transposed.
struct FusedMatMul {
  struct Order {
    bool moves_first_axis = false;  // Behind the batch axes.
    bool is_transposed = false;     // After that.

    Ints permutation(size_t rank) const;
  };
  float alpha = 1;
  Order a;
  Order b;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
