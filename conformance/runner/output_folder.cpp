#include "conformance/runner/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "engine/base/file.h"
#include "reports/json.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view findings_folder = "findings";
constexpr std::string_view report_file = "report.json";
constexpr std::string_view results_file = "results.jsonl";

Descriptor lock_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw BadInput(text("--out {}: {}", path.string(), error.message()));
  Descriptor folder(checked(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path.c_str()));
  if (flock(folder.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw BadInput(text("--out {}: another run is writing to this folder", path.string()));
  }
  return folder;
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  const fs::path relative =
      fs::weakly_canonical(fs::absolute(file)).lexically_relative(fs::weakly_canonical(fs::absolute(folder)));
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)), lock_(lock_folder(path_)) {
  remove_earlier_run();
  results_.open(path_ / results_file, std::ios::binary);
  check_results();
}

void OutputFolder::remove_earlier_run() const {
  if (!fs::exists(path_ / report_file)) return;
  for (const fs::path repro : reports::list_repros(read_file(path_ / report_file))) {
    if (lies_in(path_ / repro, path_ / findings_folder)) remove_saved_case(path_ / repro);
  }
  fs::remove(path_ / report_file);
}

void OutputFolder::append(const reports::Result& result) {
  results_ << reports::to_json_line(result) << std::flush;
  check_results();
}

void OutputFolder::check_results() const {
  if (!results_)
    throw std::system_error(errno, std::generic_category(), "cannot write " + (path_ / results_file).string());
}

std::string OutputFolder::save_repro(std::string_view finding_id, const Case& repro) const {
  const fs::path relative = fs::path(findings_folder) / finding_id;
  save_case(repro, path_ / relative);
  return relative.string();
}

void OutputFolder::write(const reports::Report& report) { write_file(path_ / report_file, reports::to_json(report)); }

fs::path folder_that_spares(fs::path out, const std::vector<fs::path>& files) {
  const auto is_at_risk = [&](const fs::path& file) {
    return lies_in(file, out / findings_folder) || lies_in(file, out / "replay");
  };
  while (std::ranges::any_of(files, is_at_risk)) out /= "replay";
  return out;
}

}  // namespace assay
