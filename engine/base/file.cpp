#include "engine/base/file.h"

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"

namespace assay {

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) throw BadInput(text("{}: {}", path.string(), error.message()));
  if (!is_within(Limit::file, size)) throw BadInput(past_limit(Limit::file, path.string(), size));

  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw BadInput(text("{}: {}", path.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  // The name is a new one, so that no file which happens to be there is lost.
  std::string partial;
  std::FILE* file = nullptr;
  for (int number = 0; number == 0 || (file == nullptr && errno == EEXIST); ++number) {
    partial = text("{}.partial{}", path.string(), number);
    file = std::fopen(partial.c_str(), "wbxe");
  }
  if (file == nullptr) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  const bool is_written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  std::error_code error(is_written ? 0 : errno, std::generic_category());
  if (std::fclose(file) != 0 && !error) error.assign(errno, std::generic_category());

  std::error_code ignored;
  if (const auto old = std::filesystem::status(path, ignored); std::filesystem::is_regular_file(old)) {
    std::filesystem::permissions(partial, old.permissions(), ignored);
  }
  if (!error) std::filesystem::rename(partial, path, error);
  if (!error) return;
  std::filesystem::remove(partial, ignored);
  throw std::system_error(error, "cannot write " + path.string());
}

}  // namespace assay
