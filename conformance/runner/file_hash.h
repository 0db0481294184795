#pragma once

#include <filesystem>
#include <string>

// Hashes that are the same on every machine. They tell an edit, and are no defence against forgery.
namespace assay {

std::string hash_of_bytes(std::string_view bytes);
// It is read in pieces. Empty if it cannot be read.
std::string hash_of_file(const std::filesystem::path& file);

}  // namespace assay
