#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace assay {

// The part of a file in which a model keeps a tensor's bytes.
struct ExternalData {
  std::filesystem::path file;
  uint64_t offset = 0;
  uint64_t length = 0;

  // From the tensor's external_data entries. BadInput unless they name a part of a regular file which, with every
  // symbolic link followed, lies in the model's folder or below it. If `model` is a link itself, the file may also lie
  // where that link leads, as in Hugging Face's cache.
  static ExternalData locate(const std::filesystem::path& model, const std::string& tensor,
                             const std::map<std::string, std::string>& entries);
  std::string read() const;
};

}  // namespace assay
