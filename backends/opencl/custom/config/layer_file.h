#pragma once

#include "backends/opencl/custom/config/layer.h"

namespace assay::custom {

struct LayerFile {
  Layers layers;  // Valid, and in the file's order.
  Strings warnings;
};

// Reads either dialect, and no kernel file. BadInput names the file, the line and the attribute.
LayerFile load_layer_file(const std::filesystem::path& path);
// Sources are looked for beside `path`.
LayerFile parse_layer_file(std::string xml, const std::filesystem::path& path);

// By its extension.
bool is_layer_file(const std::filesystem::path& path);

}  // namespace assay::custom
