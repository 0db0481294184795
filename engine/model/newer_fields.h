#pragma once

// The numbers of the fields that ONNX has gained since 1.12. They are read and written by number, so that any version
// of its library serves.
namespace assay::newer_fields {

inline constexpr int node_overload = 8;
inline constexpr int function_defaults = 11;
inline constexpr int function_overload = 13;

}  // namespace assay::newer_fields
