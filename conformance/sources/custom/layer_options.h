#pragma once

#include <filesystem>
#include <optional>

#include "engine/op/attribute.h"

namespace assay {

// The options of `assay check` that only a file of custom layers takes, as typed.
struct LayerOptions {
  std::optional<std::filesystem::path> reference;
  Strings layers;
  Strings parameters;      // NAME=VALUE
  Strings shapes;          // TENSOR=[TYPE:]EXTENT,EXTENT...
  bool is_zeroed = false;  // The kernels add to outputs that start as zeros.

  bool empty() const { return !reference && !is_zeroed && layers.empty() && parameters.empty() && shapes.empty(); }
};

}  // namespace assay
