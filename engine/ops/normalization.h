#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {

// With stored statistics. Training mode is unsupported.
struct BatchNormalization {
  enum Inputs : size_t { x, scale, bias, mean, variance };
  float epsilon = 1e-5F;
  float momentum = 0.9F;  // No effect outside training.
  bool training_mode = false;
  Layout data_layout = Layout::channels_first;  // Set by layout inference.

  // An input of rank 1 has a single channel.
  Shape channels_first_shape(const Shape& input) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.linear_inputs = 1, .shifts = true}; }
};

// The other normalizations take their statistics from the input.

// (x - mean) / sqrt(variance + epsilon) * scale + bias, for inputs x, scale and bias, with statistics over some axes.
struct Standardization {
  enum Inputs : size_t { x, scale, bias };
  enum Outputs : size_t { y, mean, inverse_deviation };
  // Views of the three inputs, all of one rank. The last two broadcast to the first.
  Shape shape;
  Shape scale_shape;
  Shape bias_shape;
  Ints axes;  // Ascending.
  float epsilon;
};

struct LayerNormalization {
  int64_t axis = -1;
  float epsilon = 1e-5F;
  DType stash_type = DType::f32;

  Standardization standardization(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.computes_in_f32 = true}; }
};

// x / sqrt(the mean of squares + epsilon) * scale, over the axes from `axis` on. The result has the scale's type.
struct RMSNormalization {
  int64_t axis = -1;
  float epsilon = 1e-5F;
  DType stash_type = DType::f32;

  // It has no bias.
  Standardization standardization(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.computes_in_f32 = stash_type == DType::f32}; }
};

struct InstanceNormalization {
  float epsilon = 1e-5F;
  Layout data_layout = Layout::channels_first;  // Set by layout inference.

  Standardization standardization(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct GroupNormalization {
  int64_t groups = 1;
  float epsilon = 1e-5F;
  DType stash_type = DType::f32;
  Layout data_layout = Layout::channels_first;  // Set by layout inference.

  Standardization standardization(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.computes_in_f32 = stash_type == DType::f32}; }
};

// x / (bias + alpha / size * the sum of squares over `size` neighbouring channels) ^ beta
struct LRN {
  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
  int64_t axis = 1;  // Of the channels. Set by layout inference.

  int64_t channels_before() const { return (size - 1) / 2; }
  int64_t channels_after() const { return size / 2; }

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// x over its norm along the axis. Where that is zero, so is the result.
struct LpNormalization {
  int64_t axis = -1;
  int64_t p = 2;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
