#pragma once

#include <filesystem>
#include <fstream>
#include <functional>

#include "backends/worker/descriptor.h"
#include "conformance/case/case.h"
#include "conformance/runner/written_files.h"
#include "reports/report.h"

namespace assay {

inline constexpr std::string_view findings_folder = "findings";
inline constexpr std::string_view report_file = "report.json";
inline constexpr std::string_view results_file = "results.jsonl";
inline constexpr std::string_view page_file = "report.html";
inline constexpr std::string_view script_file = "repro.py";
inline constexpr std::string_view issue_file = "issue.md";

// Bytes, by a path inside a folder.
using FileContents = std::map<std::string, std::string>;

// The folder of --out, held by one run at a time. A file is removed or replaced only if it is as an earlier run
// wrote it.
// A write that fails throws std::system_error.
class OutputFolder {
 public:
  using Note = std::function<void(const std::string&)>;

  // BadInput if it cannot be made, or another run holds it. `note` is told of files that are kept under another name.
  OutputFolder(std::filesystem::path path, Note note);

  // That of the run which was here before. BadInput if a file that a run would replace is not Assay's.
  std::optional<reports::Report> earlier_report();
  std::filesystem::path results_path() const;
  // One of these two comes before anything is written.
  void start_afresh(const std::optional<reports::Report>& earlier);
  void continue_after(int64_t result_bytes);

  // Those of one case.
  void append(const std::vector<reports::Result>& results);
  int64_t result_bytes() const { return result_bytes_; }
  // So that the results from there on can be appended anew.
  void drop_results_from(int64_t offset);
  // Another run's, as it is.
  void append_line(std::string_view line);
  // These return its folder, relative to the report. That is findings/ID, unless the user has changed what is there.
  std::string save_repro(std::string_view finding_id, const Case& repro, const FileContents& further_files = {});
  std::string copy_repro(const std::filesystem::path& other_run, const std::filesystem::path& repro);
  // Removes one that no finding needs any more, unless the user has changed it.
  void discard_repro(const std::filesystem::path& repro);
  // Only report.json, from which a run is resumed.
  void save_progress(const reports::Report& report);
  // In every format, with the issue.md of each finding.
  void write(const reports::Report& report);

 private:
  void check_results() const;
  void write_issue(const reports::Report& report, const reports::Finding& finding);
  void check_pages(const std::optional<reports::Report>& earlier);
  // Whether the case in it is as a run wrote it. Files of other kinds, such as the user's notes, do not count, and
  // stay.
  bool is_own_repro(const std::filesystem::path& name) const;
  void remove_repro(const std::filesystem::path& name) const;
  std::string place_repro(const std::filesystem::path& staged, const std::filesystem::path& name);

  std::filesystem::path path_;
  Note note_;
  Descriptor lock_;
  WrittenFiles files_;
  // Files that look like Assay's, but that the list does not vouch for. They are kept under another name.
  std::vector<std::filesystem::path> doubtful_;
  std::ofstream results_;
  int64_t result_bytes_ = 0;
};

// `out`, or a folder inside it if a run there would overwrite one of these files.
std::filesystem::path folder_that_spares(std::filesystem::path out, const std::vector<std::filesystem::path>& files);

}  // namespace assay
