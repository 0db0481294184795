#pragma once

#include "engine/op/operator.h"

// Between real numbers and integers: real = (quantized - zero point) * scale.
namespace assay::ops {

// The data as [outer, extent, inner]. Element (o, i, k) takes the scale and zero point at
// o * outer_step + i / block * block_step + k * inner_step.
struct ScaleMap {
  int64_t outer = 1;
  int64_t extent = 1;
  int64_t inner = 1;
  int64_t block = 1;
  int64_t outer_step = 0;
  int64_t block_step = 0;
  int64_t inner_step = 0;
};

// One scale for the tensor, for each place on an axis, or for each block along it. The scale's shape tells which.
struct Granularity {
  enum Inputs : size_t { x, scale, zero_point };
  int64_t axis = 1;
  int64_t block_size = 0;

  void fields(Fields& f);
  // Validates.
  ScaleMap resolve(const Operands& inputs) const;
};

// Rounds halves to even, adds the zero point, and saturates. For a low-bit float it adds first, and then rounds as
// Cast.
struct QuantizeLinear {
  Granularity granularity;
  int64_t output_dtype = 0;          // ONNX's code. With 0 it is the zero point's, or else u8.
  bool saturate = true;              // Only 8-bit floats heed it.
  std::optional<int64_t> precision;  // Of the division, from opset 23.

  // The type to which a backend may round the division's operands and result.
  DType division_dtype(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct DequantizeLinear {
  Granularity granularity;
  std::optional<int64_t> output_dtype;  // From opset 23. Without it, or with 0, it is the scale's.

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// To u8, with the scale and zero point that span the input's values and 0.
struct DynamicQuantizeLinear {
  enum Outputs : size_t { y, scale, zero_point };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

inline constexpr DTypeSet byte_dtypes{DType::i8, DType::u8};
inline constexpr DTypeSet low_bit_quantized_dtypes = dtypes::low_bit - DTypeSet{DType::f8e8m0};
inline constexpr DTypeSet scale_dtypes{DType::f32, DType::f16, DType::bf16};

// Of an integer type with at most 32 bits.
struct QuantizedRange {
  int64_t low;
  int64_t high;

  static QuantizedRange of(DType dtype);
};

}  // namespace assay::ops
