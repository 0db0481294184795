#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// Output i of an axis samples the input at (i + shift) * multiplier / divisor + offset.
struct ResizeAxis {
  int64_t input;
  int64_t output;
  double shift = 0;
  double multiplier = 1;
  double divisor = 1;
  double offset = 0;
  double stretch = 1;  // Of the filter. Above 1 when antialiasing shrinks the axis.

  double position(int64_t i) const { return (static_cast<double>(i) + shift) * multiplier / divisor + offset; }
  bool is_untouched() const { return input == output && multiplier == divisor && shift + offset == 0; }
};

// Also stands for Upsample, its name before opset 10. Samples past an edge repeat the edge.
struct Resize {
  enum Inputs : size_t { x, roi, scales, sizes };
  enum class Mode { nearest, linear, cubic };
  enum class Coordinates {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    tf_crop_and_resize,
    tf_half_pixel_for_nn,  // Only in opsets 11 and 12.
  };
  enum class Rounding { round_prefer_floor, round_prefer_ceil, floor, ceil };
  enum class AspectRatio { stretch, not_larger, not_smaller };

  Mode mode = Mode::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::round_prefer_floor;
  AspectRatio aspect_ratio = AspectRatio::stretch;
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_a = -0.75F;
  float extrapolation_value = 0;
  Ints axes;

  // An extent times its scale may have a fraction. Positions follow that length, or else the output's extent.
  enum class Length { fractional, whole };
  // Validates. One for each axis of X.
  std::vector<ResizeAxis> resolve(const Operands& inputs, Length length = Length::fractional) const;
  bool crops() const { return coordinates == Coordinates::tf_crop_and_resize; }
  // The input element that nearest mode takes at a position.
  int64_t nearest(double position, int64_t extent) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  std::optional<OtherShape> other_shape(const Operands& inputs) const;
};

}  // namespace assay::ops
