#pragma once

#include <filesystem>
#include <fstream>

#include "backends/worker/descriptor.h"
#include "conformance/case/case.h"
#include "reports/report.h"

namespace assay {

inline constexpr std::string_view findings_folder = "findings";
inline constexpr std::string_view report_file = "report.json";
inline constexpr std::string_view results_file = "results.jsonl";
inline constexpr std::string_view page_file = "report.html";

// The folder of --out, held by one run at a time. Only what an earlier run wrote there is ever removed.
// A write that fails throws std::system_error.
class OutputFolder {
 public:
  // BadInput if it cannot be made, or another run holds it.
  explicit OutputFolder(std::filesystem::path path);

  // That of the run which was here before. BadInput if a file that a run would replace is not Assay's.
  std::optional<reports::Report> earlier_report() const;
  std::filesystem::path results_path() const;
  // One of these two comes before anything is written.
  void start_afresh(const std::optional<reports::Report>& earlier);
  void continue_after(int64_t result_bytes);

  // Those of one case.
  void append(const std::vector<reports::Result>& results);
  // Another run's, as it is.
  void append_line(std::string_view line);
  // Returns its folder, relative to the report.
  std::string save_repro(std::string_view finding_id, const Case& repro) const;
  void copy_repro(const std::filesystem::path& other_run, const std::filesystem::path& repro) const;
  // Only report.json, from which a run is resumed.
  void save_progress(const reports::Report& report) const;
  // In every format.
  void write(const reports::Report& report);

 private:
  void check_results() const;

  std::filesystem::path path_;
  Descriptor lock_;
  std::ofstream results_;
};

// `out`, or a folder inside it if a run there would overwrite one of these files.
std::filesystem::path folder_that_spares(std::filesystem::path out, const std::vector<std::filesystem::path>& files);

}  // namespace assay
