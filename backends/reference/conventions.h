#pragma once

#include <array>
#include <string_view>

namespace assay::reference {

// Points on which the specification is silent. The reference takes Assay's choice; the oracle can also take the
// alternative, and a runtime that agrees with that gets `convention`, not `fail`.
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
  top_k_unsorted
};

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
    ConventionText{"clip.infinity", "An absent bound has no effect", "It is the type's largest finite number"},
    ConventionText{"pow.root", "A fractional power of -0 or -inf is that of +0 or +inf, as in C",
                   "It is anything, such as what a square root gives"},
    ConventionText{"same.negative_padding",
                   "Where a long stride makes ONNX's formula for SAME negative, there is no padding",
                   "The negative padding is shared out too, and skips the first elements"},
    ConventionText{"top_k.unsorted", "With sorted=0 the results are sorted all the same", "They come in any order"},
};

}  // namespace assay::reference
