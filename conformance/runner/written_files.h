#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace assay {

// The files that Assay has written in one folder, with their hashes. It keeps the list in `.assay/` there, and notes
// each file before that appears, so the list holds even after `kill -9`. Names are relative to the folder.
// A write that fails throws std::system_error.
class WrittenFiles {
 public:
  // It only reads. BadInput if something else has the name of the list's folder.
  explicit WrittenFiles(std::filesystem::path folder);

  // Without one the folder is new, is a copy without hidden files, or was written before Assay kept lists.
  bool has_list() const { return !entries_.empty(); }
  // Whether Assay once wrote a file of this name.
  bool has_listed(const std::filesystem::path& name) const;
  // Whether it is a regular file, and as Assay wrote it.
  bool is_own(const std::filesystem::path& name) const;
  // Whether nothing is lost by replacing it: it is absent, empty or Assay's own.
  bool is_free(const std::filesystem::path& name) const;

  // Replaces the file whole or not at all. The caller has made sure that it may.
  void write(const std::filesystem::path& name, std::string_view bytes);
  // An empty place in which to put a file or folder together. It is valid until the next call of anything here.
  std::filesystem::path staging_place() const;
  // Of a folder. If one of that name is there, it gets the entries, and the caller has made sure that it lacks them.
  void move_in(const std::filesystem::path& staged, const std::filesystem::path& name);
  // Renames a file that may have been edited to NAME.old, or NAME.old2 and so on. Returns its new path.
  std::filesystem::path set_aside(const std::filesystem::path& name) const;
  // Drops the entries of files that are gone or changed.
  void shorten_list();

 private:
  void note(const std::string& hash, const std::filesystem::path& name);

  std::filesystem::path folder_;
  std::set<std::pair<std::string, std::string>> entries_;  // Name and hash.
};

// Why a command will not write to `out`.
std::string foreign_file_message(const std::filesystem::path& out, std::string_view file);

}  // namespace assay
