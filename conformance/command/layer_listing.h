#pragma once

#include <filesystem>

namespace assay {

// `assay list FILE.xml`: what a file of custom layers declares.
void list_layer_file(const std::filesystem::path& path);

}  // namespace assay
