#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/declared_type.h"

// The layers at which values enter and leave a graph. The engine runs them itself.
namespace assay::ops {

// Its type comes from the declaration on its output slot, and from the tensor that is bound to it.
struct Input {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

struct Output {
  DeclaredType declared;

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

// Exactly one of the fields holds the value.
struct Constant {
  std::optional<Tensor> value;
  std::optional<float> value_float;
  std::optional<Floats> value_floats;
  std::optional<int64_t> value_int;
  std::optional<Ints> value_ints;
  // Whether a file holds it as an initializer or as a node.
  bool is_initializer = false;

  static Constant initializer(Tensor tensor) { return {.value = std::move(tensor), .is_initializer = true}; }
  Tensor tensor() const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
