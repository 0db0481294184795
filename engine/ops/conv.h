#pragma once

#include "engine/op/operator.h"
#include "engine/ops/activation.h"
#include "engine/ops/window.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {

struct Conv {
  enum Inputs : size_t { x, weights, bias };
  static constexpr Rule bias_shape{"bias_shape", "The bias has one entry for each output channel"};
  Window window;
  int64_t group = 1;
  // Set by layout inference. The weights follow it: [M, C/group, k...] or [M, k..., C/group].
  Layout data_layout = Layout::channels_first;
  std::optional<Activation> activation;  // Set by fusion.

  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& inputs) const;
};

// The gradient of Conv: each input pixel adds its window to the output.
struct ConvTranspose {
  enum Inputs : size_t { x, weights, bias };
  Window window;
  int64_t group = 1;
  Ints output_padding;
  Ints output_shape;  // Of the spatial axes. It overrides the pads.
  // Set by layout inference. The weights follow it: [C, M/group, k...] or [C, k..., M/group].
  Layout data_layout = Layout::channels_first;

  // Of the convolution that this undoes, so `input` is Y's extent. `after` is negative where Y outgrows the windows.
  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& inputs) const;
  std::optional<OtherShape> other_shape(const Operands& inputs) const;
};

}  // namespace assay::ops
