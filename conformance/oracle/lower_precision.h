#pragma once

#include <array>
#include <string_view>

#include "engine/tensor/dtype.h"

namespace assay {

// How a backend may compute f32 layers if it declares so with precision=.
struct LowerPrecision {
  std::string_view name;
  int bits;  // Significant ones.
  // What every f32 tensor may be stored as. If that is f32, only the operands of dot products are cut short.
  DType storage;
};

inline constexpr std::array lower_precisions{LowerPrecision{"tf32", 11, DType::f32},
                                             LowerPrecision{"f16", 11, DType::f16},
                                             LowerPrecision{"bf16", 8, DType::bf16}};

// Null for any other name.
constexpr const LowerPrecision* find_lower_precision(std::string_view name) {
  for (const LowerPrecision& lower : lower_precisions) {
    if (lower.name == name) return &lower;
  }
  return nullptr;
}

}  // namespace assay
