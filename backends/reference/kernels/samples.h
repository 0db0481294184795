#pragma once

#include "engine/ops/resize.h"

namespace assay::reference {

// What one output of a resized axis reads. Its position is worked out in f32 by runtimes, whatever the data's type.
struct Sample {
  struct Term {
    int64_t input;
    double weight;
    double error;  // Of the weight.
  };
  std::vector<Term> terms;    // In nearest mode, one.
  Ints rivals;                // In nearest mode, the other elements that rounding may make the nearest.
  bool is_outside = false;    // Of the cropped input, so it takes the extrapolation value.
  bool is_on_border = false;  // Rounding decides whether it is outside.
};

std::vector<Sample> samples_of(const ops::Resize& op, const ops::ResizeAxis& axis, bool is_filtered);

}  // namespace assay::reference
