#pragma once

#include <array>
#include <string_view>

namespace assay::reference {

// Points on which the specification is silent. The reference takes Assay's choice; the oracle can also take the
// alternative, and a runtime that agrees with that gets `convention`, not `fail`.
enum class Convention { lstm_zero_steps, lstm_clip_cell, pad_crop_first, max_nan };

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
    ConventionText{"max.nan", "A NaN passes through maxima, minima, Clip, Sign, and Relu and its kin",
                   "The result is anything where a NaN has to be compared"},
};

}  // namespace assay::reference
