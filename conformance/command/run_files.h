#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay {

struct RunFile {
  std::filesystem::path name;
  std::string bytes;
};

// Writes the files of `assay run`. BadInput, before any is written, if one would replace a file of the user's.
void write_run_files(const std::filesystem::path& out, const std::vector<RunFile>& files);

}  // namespace assay
