#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace assay {

// Throws BadInput with the path and the cause.
std::string read_file(const std::filesystem::path& path);

// Replaces the file whole or not at all. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace assay
