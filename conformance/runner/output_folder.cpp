#include "conformance/runner/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "engine/base/file.h"
#include "reports/html.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "reports/markdown.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Page {
  std::string_view file;
  std::string (*make)(const reports::Report& report, std::string_view folder);
};
// They are written when a run ends, so those of an earlier one must go when it starts.
constexpr std::array<Page, 4> pages{{
    {page_file, reports::to_html},
    {"report.md", reports::to_markdown},
    {"support.md", [](const reports::Report& report, std::string_view) { return reports::support_markdown(report); }},
    {"junit.xml", reports::to_junit},
}};

bool has_content(const fs::path& file) { return fs::is_regular_file(file) && !fs::is_empty(file); }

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

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)), lock_(lock_folder(path_)) {}

std::optional<reports::Report> OutputFolder::earlier_report() const {
  const auto refuse = [&](const std::string& why) {
    return BadInput(
        text("--out {}: it holds a file that a run would replace, and that is not Assay's own; move it, or "
             "choose another folder. {}",
             path_.string(), why));
  };
  try {
    std::ifstream results(results_path(), std::ios::binary);
    const bool has_results = reports::ResultReader(results, results_path().string()).next().has_value();
    const fs::path report = path_ / report_file;
    if (has_content(report)) return reports::parse_report(read_file(report), report.string());
    if (has_results) return std::nullopt;
  } catch (const reports::BadReport& error) {
    throw refuse(error.what());
  }
  if (has_content(results_path())) throw refuse(results_path().string());
  for (const Page& page : pages) {
    if (has_content(path_ / page.file)) throw refuse((path_ / page.file).string());
  }
  return std::nullopt;
}

fs::path OutputFolder::results_path() const { return path_ / results_file; }

void OutputFolder::start_afresh(const std::optional<reports::Report>& earlier) {
  for (size_t i = 0; earlier && i < earlier->findings.size(); ++i) {
    const fs::path repro = path_ / earlier->findings[i].repro;
    if (lies_in(repro, path_ / findings_folder)) remove_saved_case(repro);
  }
  continue_after(0);
}

void OutputFolder::continue_after(int64_t result_bytes) {
  for (const Page& page : pages) fs::remove(path_ / page.file);
  if (fs::is_regular_file(results_path())) fs::resize_file(results_path(), result_bytes);
  results_.open(results_path(), std::ios::binary | std::ios::app);
  check_results();
}

void OutputFolder::append(const std::vector<reports::Result>& results) {
  for (const reports::Result& result : results) results_ << reports::to_json_line(result);
  results_.flush();
  check_results();
}

void OutputFolder::append_line(std::string_view line) {
  results_ << line << '\n';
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

void OutputFolder::copy_repro(const fs::path& other_run, const fs::path& repro) const {
  fs::create_directories(path_ / repro);
  fs::copy(other_run / repro, path_ / repro,
           fs::copy_options::recursive | fs::copy_options::overwrite_existing | fs::copy_options::skip_symlinks);
}

void OutputFolder::save_progress(const reports::Report& report) const {
  write_file(path_ / report_file, reports::to_json(report));
}

void OutputFolder::write(const reports::Report& report) {
  if (report.complete) {
    results_.flush();
    check_results();
  }
  save_progress(report);
  for (const Page& page : pages) write_file(path_ / page.file, page.make(report, path_.string()));
}

fs::path folder_that_spares(fs::path out, const std::vector<fs::path>& files) {
  const auto is_at_risk = [&](const fs::path& file) {
    return lies_in(file, out / findings_folder) || lies_in(file, out / "replay");
  };
  while (std::ranges::any_of(files, is_at_risk)) out /= "replay";
  return out;
}

}  // namespace assay
