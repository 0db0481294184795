#pragma once

#include "engine/op/operator.h"

// Operators whose result follows from shapes alone, and so is known once a graph is compiled.
namespace assay::ops {

inline constexpr Rule not_negative{"not_negative", "No extent or count is negative"};
// The entries of a list of extents. Checks rules::rank and not_negative.
Ints checked_extents(std::string_view input, const Tensor& list);

// Whether the operator needs the type of its input, but never the values.
bool reads_only_type(const Operator& op);
// Whether it is one of the operators in this file.
bool follows_from_shapes(const Operator& op);

// ONNX's Shape. Its bounds count from the end if negative, and are clamped.
struct ShapeOf {
  int64_t start = 0;
  std::optional<int64_t> end;

  Tensor result(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const { return {result(inputs).type()}; }
};

struct Size {
  Tensor result(const Operands& inputs) const;

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const { return {result(inputs).type()}; }
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct ConstantOfShape {
  std::optional<Tensor> value;

  // As a scalar.
  Tensor element() const;

  const Schema& schema() const;
  void fields(Fields& f) { f("value", value); }
  TensorTypes infer(const Operands& inputs) const;
};

// Ones where column - row is k.
struct EyeLike {
  int64_t k = 0;
  std::optional<int64_t> dtype;  // ONNX's number for it. Without one, the input's.

  // The ones, as positions in the flattened output.
  struct Diagonal {
    int64_t first;
    int64_t count;
    int64_t step;
  };
  Diagonal diagonal(const Shape& shape) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

struct Range {
  enum Inputs : size_t { start, limit, delta };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
