#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/op/convention.h"

namespace assay::reference {

// Why an element must have the reference's value.
enum class Basis : uint8_t {
  formula,
  input_returned,  // The text says that the input is returned as it is, so the sign of a zero counts.
  // For these the text is silent, but ONNX's tests and the main runtimes agree, and models rely on that.
  cast_truncates,
  cast_rounds_to_nearest,
  zero_past_sequence_end,
  // ONNX's function body takes the variance in one pass, which for this element's large mean loses digits.
  stable_variance,
  // It stands in for random draws that cannot have come from the layer's distribution.
  distribution,
};

using assay::Convention;

struct ConventionText {
  std::string_view name;
  std::string_view choice;
  std::string_view alternative;
};

// In the order of Convention.
inline constexpr std::array conventions{
    ConventionText{"lstm.zero_steps", "After zero steps the final states are zero", "They are the initial states"},
    ConventionText{"lstm.clip_cell", "clip bounds only the gates' inputs",
                   "It also bounds the cell state on its way into the output activation"},
    ConventionText{"pad.crop_first", "Negative pads crop first, and reflect and wrap repeat what is kept",
                   "They repeat the whole input, and cropping comes last"},
    ConventionText{"resize.length", "Positions follow the scale as it is given, also where the length has a fraction",
                   "They follow the ratio of the output's extent to the input's"},
    ConventionText{"max.nan", "A NaN passes through maxima, minima, Clip, Sign, and Relu and its kin",
                   "The result is anything where a NaN has to be compared"},
    ConventionText{"rank.nan", "ArgMax, ArgMin, TopK and Hardmax rank a NaN above every number",
                   "The result is anything for a row that holds a NaN"},
    ConventionText{"softmax.non_finite", "A row whose maximum is NaN or infinite gives NaN throughout",
                   "The result is anything for such a row"},
    ConventionText{"activation.infinity", "Where an activation's formula gives NaN for an infinity, so does it",
                   "The result is anything there, such as the function's limit"},
    ConventionText{"clip.infinity", "An absent bound is the type's largest finite number", "It has no effect"},
    ConventionText{"pow.root", "A fractional power of -0 or -inf is that of +0 or +inf, as in C",
                   "It is anything, such as what a square root gives"},
    ConventionText{"same.negative_padding",
                   "Where a long stride makes ONNX's formula for SAME negative, there is no padding",
                   "The negative padding is shared out too, and skips the first elements"},
    ConventionText{"top_k.unsorted", "With sorted=0 the results are sorted all the same", "They come in any order"},
    ConventionText{"average_pool.ceil_divisor",
                   "With ceil_mode and count_include_pad, the part of a window past the padding is not counted",
                   "The divisor is the size of the whole kernel"},
    ConventionText{"integer.overflow", "An integer result that its type cannot hold wraps around", "It saturates"},
    ConventionText{"integer.mean", "The mean of integers is truncated", "It is rounded to either neighbour"},
    ConventionText{"recurrent.threshold", "In a recurrent layer, ThresholdedRelu passes an input equal to alpha",
                   "It gives 0 there, as the operator ThresholdedRelu does"},
    ConventionText{"resize.corner_length", "align_corners and tf_crop_and_resize spread over the output's extent",
                   "They spread over the input's extent times the scale, with its fraction"},
    ConventionText{"resize.crop_extent",
                   "With roi and scales, the output's extent is the input's times the scale, as ONNX infers it",
                   "It is the region's extent times the scale, as ONNX's text says"},
    ConventionText{"conv_transpose.zeros",
                   "An output longer than the windows gets zeros on both sides under SAME, and otherwise at its end",
                   "The zeros are at the end under SAME, and otherwise on both sides"},
    ConventionText{"conv_transpose.extent", "Under SAME, the output's extent is the input's times the stride",
                   "It ends with the last window, as ONNX infers it"},
    ConventionText{"grid_sample.cubic_border", "With border padding, a position outside the image moves to its border",
                   "It stays, and only the pixels that cubic interpolation reads move, as in PyTorch"},
    ConventionText{"roi_align.max", "mode=max takes the largest weighted corner of any sample, as ONNX's test does",
                   "It takes the largest interpolated sample, as ONNX's text says"},
    ConventionText{"cast.low_bit_integer", "A Cast to a 4-bit or 2-bit integer truncates, as ONNX's evaluator does",
                   "It rounds to the nearest integer, as ONNX Runtime does"},
};

}  // namespace assay::reference
