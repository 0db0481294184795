#pragma once

namespace assay {

// Points on which implementations differ, and the specification is open or ONNX's own code departs from it. The
// reference takes Assay's choice; the oracle can also take the alternative, and a runtime that agrees with that gets
// `convention`, not `fail`. backends/reference/conventions.h has the two answers for each.
enum class Convention {
  lstm_zero_steps,
  lstm_clip_cell,
  pad_crop_first,
  resize_length,
  max_nan,
  rank_nan,
  softmax_non_finite,
  activation_infinity,
  clip_infinity,
  pow_root,
  same_negative_padding,
  top_k_unsorted,
  average_pool_ceil_divisor,
  integer_overflow,
  integer_mean,
  recurrent_threshold,
  resize_corner_length,
  resize_crop_extent,
  conv_transpose_zeros,
  conv_transpose_extent,
  grid_sample_cubic_border,
  roi_align_max,
  cast_low_bit_integer,
};

}  // namespace assay
