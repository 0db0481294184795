#include "engine/model/external_data.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/model/file_kind.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

bool lies_in(const fs::path& folder, const fs::path& file) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

// A cache keeps a model's files side by side in a folder of blobs, and gives them their names with links. Hugging
// Face's may link a blob on, from CACHE/REPOSITORY/blobs to CACHE/blobs, which all repositories share.
bool lies_in_cache_of(const fs::path& model, const fs::path& file) {
  if (!fs::is_symlink(model)) return false;
  const fs::path blobs = fs::canonical((model.parent_path() / fs::read_symlink(model)).parent_path());
  const fs::path shared_blobs = blobs.parent_path().parent_path() / "blobs";
  return file.parent_path() == blobs || file.parent_path() == fs::canonical(model).parent_path() ||
         (blobs.filename() == "blobs" && lies_in(shared_blobs, file));
}

}  // namespace

ExternalData ExternalData::locate(const fs::path& model, const std::string& tensor,
                                  const std::map<std::string, std::string>& entries) {
  const auto location = entries.find("location");
  if (location == entries.end() || location->second.empty() || location->second.find('\0') != std::string::npos) {
    throw BadInput(text("tensor '{}' has external data, but names no file", tensor));
  }
  const auto refusal = [&](std::string_view cause) {
    return BadInput(text("tensor '{}' has its data in '{}': {}", tensor, location->second, cause));
  };
  const auto number = [&](const std::string& key) -> std::optional<uint64_t> {
    if (!entries.contains(key)) return std::nullopt;
    const std::string& digits = entries.at(key);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size())
      throw refusal(text("its {} is '{}'", key, digits));
    return value;
  };

  const fs::path relative = fs::path(location->second).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") throw refusal("that is outside the model's folder");
  fs::path folder = fs::absolute(model).parent_path();
  std::error_code error;
  // Only the model has been linked, and its data is still beside the real file.
  if (!fs::exists(folder / relative, error)) folder = fs::canonical(model).parent_path();
  const fs::path file = fs::canonical(folder / relative, error);
  if (error) throw refusal(error.message());
  if (!lies_in(fs::canonical(folder), file) && !lies_in_cache_of(fs::absolute(model), file)) {
    throw refusal("a symbolic link leads from there out of the model's folder; put the file itself in its place");
  }
  if (!fs::is_regular_file(file)) throw refusal("that is not a regular file");

  const uint64_t size = fs::file_size(file);
  const uint64_t offset = number("offset").value_or(0);
  const uint64_t length = number("length").value_or(size - std::min(offset, size));
  if (offset > size || length > size - offset) {
    const std::string start = ExternalData{file, 0, std::min<uint64_t>(size, 512)}.read();
    if (const auto kind = other_file_kind(start)) throw refusal(text("that is {}", *kind));
    throw refusal(text("the file has {} bytes, too few for {} from offset {}", size, length, offset));
  }
  return {file, offset, length};
}

std::string ExternalData::read() const {
  std::string bytes(length, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(length))) {
    throw BadInput(text("{}: {}", file.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

}  // namespace assay
