#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tensor/shape.h"

namespace assay {

// A fixed extent, a symbol that stands for the same extent everywhere, or neither.
struct Dimension {
  std::optional<int64_t> extent;
  std::string symbol;

  bool operator==(const Dimension&) const = default;
};

// What a model says of a tensor. Any part may be left open.
struct DeclaredType {
  std::optional<DType> dtype;
  std::optional<std::vector<Dimension>> dimensions;

  static DeclaredType exactly(const TensorType& type);
  bool admits(const TensorType& type) const;
  // The one type that it admits, if nothing is left open.
  std::optional<TensorType> fixed() const;
  bool operator==(const DeclaredType&) const = default;
};
std::string printable(const DeclaredType& type);

}  // namespace assay
