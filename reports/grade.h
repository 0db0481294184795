#pragma once

#include <array>
#include <string_view>

namespace assay::reports {

// The way in which a backend computes, strictest first. ONNX sets no accuracy, so each of them is right.
enum class Grade { standard, native16, approximate };

inline constexpr std::array<std::string_view, 3> grade_names{"standard", "native16", "approximate"};

constexpr std::string_view name_of(Grade grade) { return grade_names.at(static_cast<size_t>(grade)); }

// For people: what a backend of that grade does.
constexpr std::string_view describe(Grade grade) {
  constexpr std::array<std::string_view, 3> words{
      "computes in f32 or better, with accurate functions",
      "computes and sums in the layer's own 16-bit type, or flushes its subnormals",
      "uses rougher functions, convolution by a transform, or a less accurate formula"};
  return words.at(static_cast<size_t>(grade));
}

}  // namespace assay::reports
