#include "conformance/runner/written_files.h"

#include <fstream>
#include <map>
#include <vector>

#include "conformance/runner/file_hash.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_folder = ".assay";
constexpr std::string_view list_file = ".assay/written-files";
constexpr std::string_view staging_folder = ".assay/staging";

// It starts with a line end, since a full disk may have cut off the line before.
std::string line_for(const std::string& name, const std::string& hash) { return text("\n{} {}", hash, name); }

}  // namespace

WrittenFiles::WrittenFiles(fs::path folder) : folder_(std::move(folder)) {
  const fs::file_status status = fs::symlink_status(folder_ / list_folder);
  if ((fs::exists(status) && !fs::is_directory(status)) || fs::is_symlink(folder_ / list_file)) {
    throw BadInput(foreign_file_message(folder_, (folder_ / list_folder).string()));
  }
  std::ifstream list(folder_ / list_file);
  for (std::string hash, name; list >> hash && std::getline(list, name);) entries_.emplace(name.erase(0, 1), hash);
}

bool WrittenFiles::has_listed(const fs::path& name) const {
  const auto first = entries_.lower_bound({name.string(), ""});
  return first != entries_.end() && first->first == name.string();
}

bool WrittenFiles::is_own(const fs::path& name) const {
  return has_listed(name) && fs::is_regular_file(fs::symlink_status(folder_ / name)) &&
         entries_.contains({name.string(), hash_of_file(folder_ / name)});
}

bool WrittenFiles::is_free(const fs::path& name) const {
  const fs::file_status status = fs::symlink_status(folder_ / name);
  return !fs::exists(status) || (fs::is_regular_file(status) && fs::is_empty(folder_ / name)) || is_own(name);
}

void WrittenFiles::note(const std::string& hash, const fs::path& name) {
  if (entries_.contains({name.string(), hash})) return;
  std::ofstream list(folder_ / list_file, std::ios::app);
  if (!(list << line_for(name.string(), hash)).flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + (folder_ / list_file).string());
  }
  entries_.emplace(name.string(), hash);
}

fs::path WrittenFiles::staging_place() const {
  fs::remove_all(folder_ / staging_folder);
  fs::create_directories(folder_ / staging_folder);
  return folder_ / staging_folder / "next";
}

void WrittenFiles::write(const fs::path& name, std::string_view bytes) {
  const fs::path staged = staging_place();
  try {
    write_file(staged, bytes);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + (folder_ / name).string());
  }
  note(hash_of_bytes(bytes), name);
  fs::rename(staged, folder_ / name);
}

void WrittenFiles::move_in(const fs::path& staged, const fs::path& name) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged)) {
    if (entry.is_regular_file()) note(hash_of_file(entry), name / entry.path().lexically_relative(staged));
  }
  fs::create_directories((folder_ / name).parent_path());
  if (!fs::exists(folder_ / name)) return fs::rename(staged, folder_ / name);
  const std::vector<fs::path> entries(fs::directory_iterator(staged), {});
  for (const fs::path& entry : entries) fs::rename(entry, folder_ / name / entry.filename());
}

fs::path WrittenFiles::set_aside(const fs::path& name) const {
  fs::path kept = text("{}.old", (folder_ / name).string());
  for (int number = 2; fs::exists(fs::symlink_status(kept)); ++number) kept.replace_extension(text("old{}", number));
  fs::rename(folder_ / name, kept);
  return kept;
}

void WrittenFiles::shorten_list() {
  std::map<std::string, std::string> hashes;
  for (const auto& entry : entries_) {
    const fs::path file = folder_ / entry.first;
    if (!hashes.contains(entry.first) && fs::is_regular_file(file)) hashes[entry.first] = hash_of_file(file);
  }
  std::erase_if(entries_, [&](const auto& entry) { return hashes[entry.first] != entry.second; });
  std::string lines;
  for (const auto& [name, hash] : entries_) lines += line_for(name, hash);
  const fs::path staged = staging_place();
  write_file(staged, lines);
  fs::rename(staged, folder_ / list_file);
}

std::string foreign_file_message(const fs::path& out, std::string_view file) {
  return text(
      "--out {}: it holds a file that a run would replace, and that Assay did not write or that has changed since; "
      "move it, or choose another folder. {}",
      out.string(), file);
}

}  // namespace assay
