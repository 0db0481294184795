#pragma once

#include "engine/op/operator.h"
#include "engine/ops/window.h"

namespace assay::ops {

// Reads an image at the positions in a grid. Those run from -1 to 1, and list the last axis first.
struct GridSample {
  enum Inputs : size_t { x, grid };
  enum class Mode { linear, nearest, cubic };
  enum class Padding { zeros, border, reflection };
  Mode mode = Mode::linear;
  Padding padding = Padding::zeros;
  bool align_corners = false;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

// Cuts each region into bins, and pools interpolated samples of each bin.
struct RoiAlign {
  enum Inputs : size_t { x, rois, batch_indices };
  enum class Mode { average, max };
  enum class Coordinates { half_pixel, output_half_pixel };
  static constexpr int64_t most_samples = 1024;  // Assay's limit, on each axis of a bin.
  Mode mode = Mode::average;
  Coordinates coordinates = Coordinates::half_pixel;
  int64_t output_height = 1;
  int64_t output_width = 1;
  int64_t sampling_ratio = 0;  // Samples on each axis of a bin. With 0, as many as it spans pixels.
  float spatial_scale = 1;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
};

// A convolution in which each tap of each window is moved by an offset of its own, and interpolated.
struct DeformConv {
  enum Inputs : size_t { x, weights, offset, bias, mask };
  Window window;
  int64_t group = 1;
  int64_t offset_group = 1;

  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

}  // namespace assay::ops
