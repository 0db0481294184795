#pragma once

#include "conformance/triage/shrink/shrinker.h"

// Whether wrong f32 values are those of a shorter mantissa.
namespace assay {

struct PrecisionNote {
  const LowerPrecision* precision;
  std::string words;
};

// One small value fits any precision, so the shrinker's smallest case is run on other numbers until many elements
// agree.
std::optional<PrecisionNote> precision_note(const shrink::Shrinker& shrinker, Target& target);

// For a backend that is already known to use this precision: whether that accounts for the failure too.
bool fits_precision(const shrink::Failing& failing, const LowerPrecision& lower, Target& target);

}  // namespace assay
