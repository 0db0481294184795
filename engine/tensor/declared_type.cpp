#include "engine/tensor/declared_type.h"

#include <algorithm>

namespace assay {

DeclaredType DeclaredType::exactly(const TensorType& type) {
  std::vector<Dimension> dimensions;
  dimensions.reserve(type.rank());
  for (const int64_t extent : type.shape) dimensions.push_back({.extent = extent});
  return {type.dtype, std::move(dimensions)};
}

bool DeclaredType::admits(const TensorType& type) const {
  const auto agrees = [](const Dimension& declared, int64_t extent) {
    return declared.extent.value_or(extent) == extent;
  };
  return dtype.value_or(type.dtype) == type.dtype &&
         (!dimensions ||
          std::equal(dimensions->begin(), dimensions->end(), type.shape.begin(), type.shape.end(), agrees));
}

std::optional<TensorType> DeclaredType::fixed() const {
  if (!dtype || !dimensions) return std::nullopt;
  TensorType type{*dtype, {}};
  for (const Dimension& dimension : *dimensions) {
    if (!dimension.extent) return std::nullopt;
    type.shape.push_back(*dimension.extent);
  }
  return type;
}

std::string printable(const DeclaredType& type) {
  const std::string_view dtype = type.dtype ? printable(*type.dtype) : "any";
  if (!type.dimensions) return text("{}[...]", dtype);
  std::vector<std::string> extents;
  for (const auto& [extent, symbol] : *type.dimensions) {
    extents.push_back(extent ? std::to_string(*extent) : symbol.empty() ? "?" : symbol);
  }
  return text("{}[{}]", dtype, join(extents, ","));
}

}  // namespace assay
