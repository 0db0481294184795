#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/device/traits.h"
#include "engine/tensor/dtype.h"

namespace assay::opencl {

// What is built as one, and only once for a device. No shape is part of it.
struct Program {
  std::vector<std::string_view> files;  // In kernels/, joined in this order.
  std::optional<DType> dtype;           // What it computes in. Programs that only move bytes have none.
  int item_side = 0;  // For product.cl: a work-item of its tiles computes a square of outputs with this side.
  // A custom layer's has these in place of the above.
  std::string users_source;
  std::string users_options;

  bool is_users() const { return files.empty(); }
  auto operator<=>(const Program&) const = default;
};

// What a kernel function declares.
struct Parameter {
  enum class Space { global, local, value };  // Constant memory counts as global.

  std::string name;
  std::string type;  // As in "float4*".
  Space space;
};
using Signature = std::vector<Parameter>;

// The line before a file's text, by which compilers name it in their messages.
std::string line_mark(std::string_view file);

// The files, after those that every program starts with.
std::string source_of(const Program& program);
std::string build_options(const Program& program, const DeviceTraits& device);

// A file in kernels/ or examples/, behind a #line that names it. assay_embed() writes the definition.
std::string_view embedded_source(std::string_view file);

}  // namespace assay::opencl
