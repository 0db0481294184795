#pragma once

#include <cstddef>
#include <cstdint>

namespace assay {

// What an operator says of its float arithmetic. The oracle derives from it how far a right result may be off.
struct Numerics {
  // It multiplies matrices, which hardware may do with shortened operands, as with TF32.
  bool multiplies_matrices = false;
  // If each element of its result is one dot product: how many terms that has at most.
  int64_t product_terms = 0;
  // The result is a * x + b for x each of this many first inputs, so an optimiser may fold the layer into a dot product
  // that feeds one of them. Mul has 2, and Div has 1.
  size_t linear_inputs = 0;
  bool shifts = false;  // Whether that b can be other than 0.
  // It asks for its statistics in f32, whatever its input's type.
  bool computes_in_f32 = false;
  // For these values a right backend may select other elements, as when two boxes have the same score.
  bool has_open_choice = false;
};

}  // namespace assay
