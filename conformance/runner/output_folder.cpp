#include "conformance/runner/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "conformance/runner/file_hash.h"
#include "engine/base/file.h"
#include "reports/folding.h"
#include "reports/html.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "reports/markdown.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

struct Page {
  std::string_view file;
  std::string_view mark;  // Every such page has this near its start.
  std::string (*make)(const reports::Report& report, std::string_view folder);
};
// They are written when a run ends, so those of an earlier one must go when it starts.
constexpr std::array<Page, 4> pages{{
    {page_file, "<title>Assay report</title>", reports::to_html},
    {"report.md", "## Assay: ", reports::to_markdown},
    {"support.md", "# Support matrix\n\nAssay ",
     [](const reports::Report& report, std::string_view) { return reports::support_markdown(report); }},
    {"junit.xml", "<testsuites name=\"assay\"", reports::to_junit},
}};

constexpr size_t farthest_mark = 512;

bool is_plain_file(const fs::path& path) { return fs::is_regular_file(fs::symlink_status(path)); }
bool is_plain_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }
bool is_case_file(const fs::path& file) { return file.extension() == ".onnx" || file.extension() == ".pb"; }

// All but the folders under `folder`, relative to it. Links are listed, and not followed.
std::set<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!is_plain_folder(entry)) files.insert(entry.path().lexically_relative(folder));
  }
  return files;
}

// For a run that kept no list of its files. It wrote each repro before the report that names it.
bool is_untouched_since(const fs::path& repro, fs::file_time_type report_time) {
  return is_plain_folder(repro) && std::ranges::all_of(files_under(repro), [&](const fs::path& file) {
           return !is_case_file(file) ||
                  (is_plain_file(repro / file) && fs::last_write_time(repro / file) <= report_time);
         });
}

// Whether the staged case can go into the other folder, beside the user's notes there.
bool has_room_for(const fs::path& staged, const fs::path& other) {
  const auto is_taken = [&](const fs::path& entry) { return fs::exists(fs::symlink_status(other / entry.filename())); };
  return is_plain_folder(other) && std::ranges::none_of(files_under(other), is_case_file) &&
         std::none_of(fs::directory_iterator(staged), fs::directory_iterator(), is_taken);
}

// Whatever else the second holds, such as the user's notes.
bool hold_same_case(const fs::path& staged, const fs::path& other) {
  if (!is_plain_folder(other)) return false;
  std::set<fs::path> files = files_under(other);
  std::erase_if(files, [](const fs::path& file) { return !is_case_file(file); });
  files.merge(files_under(staged));
  return std::ranges::all_of(
      files, [&](const fs::path& file) { return hash_of_file(staged / file) == hash_of_file(other / file); });
}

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

OutputFolder::OutputFolder(fs::path path, Note note)
    : path_(std::move(path)), note_(std::move(note)), lock_(lock_folder(path_)), files_(path_) {}

std::optional<reports::Report> OutputFolder::earlier_report() {
  const auto refuse = [&](const std::string& why) { return BadInput(foreign_file_message(path_, why)); };
  for (const std::string_view name : {report_file, results_file}) {
    if (!files_.is_free(name) && !is_plain_file(path_ / name)) throw refuse((path_ / name).string());
  }
  const fs::path findings = path_ / findings_folder;
  if (fs::exists(fs::symlink_status(findings)) && !is_plain_folder(findings)) throw refuse(findings.string());

  std::optional<reports::Report> earlier;
  bool has_results = false;
  try {
    std::ifstream results(results_path(), std::ios::binary);
    for (reports::ResultReader reader(results, results_path().string()); reader.next();) has_results = true;
    const fs::path report = path_ / report_file;
    if (fs::exists(report) && !fs::is_empty(report))
      earlier = reports::parse_report(read_file(report), report.string());
  } catch (const reports::BadReport& error) {
    throw refuse(error.what());
  }
  if (!earlier && !has_results && !files_.is_free(results_file)) throw refuse(results_path().string());
  check_pages(earlier);
  return earlier;
}

void OutputFolder::check_pages(const std::optional<reports::Report>& earlier) {
  // If the list does not have the report, it says nothing about that report's pages.
  const bool is_listed = files_.has_list() && files_.is_free(report_file);
  if (files_.has_list() && !is_listed) doubtful_.emplace_back(report_file);
  for (const Page& page : pages) {
    if (files_.is_free(page.file)) continue;
    const std::string content = !is_listed && is_plain_file(path_ / page.file) ? read_file(path_ / page.file) : "";
    if (content.find(page.mark) > farthest_mark)
      throw BadInput(foreign_file_message(path_, (path_ / page.file).string()));
    if (!earlier || content != page.make(*earlier, path_.string())) doubtful_.emplace_back(page.file);
  }
}

fs::path OutputFolder::results_path() const { return path_ / results_file; }

bool OutputFolder::is_own_repro(const fs::path& name) const {
  const std::set<fs::path> files = is_plain_folder(path_ / name) ? files_under(path_ / name) : std::set<fs::path>();
  return !files.empty() && std::ranges::all_of(files, [&](const fs::path& file) {
    return files_.is_own(name / file) || (!is_case_file(file) && !files_.has_listed(name / file));
  });
}

void OutputFolder::remove_repro(const fs::path& name) const {
  for (const fs::path& file : files_under(path_ / name)) {
    if (!is_case_file(file) && !files_.is_own(name / file)) continue;
    fs::remove(path_ / name / file);
    std::error_code not_empty;
    for (fs::path folder = (name / file).parent_path(); folder != name.parent_path(); folder = folder.parent_path()) {
      fs::remove(path_ / folder, not_empty);
    }
  }
}

void OutputFolder::start_afresh(const std::optional<reports::Report>& earlier) {
  const auto is_unlisted_repro = [&](const fs::path& name) {
    return earlier && !files_.has_list() &&
           std::ranges::count(earlier->findings, name.string(), &reports::Finding::repro) > 0 &&
           is_untouched_since(path_ / name, fs::last_write_time(path_ / report_file));
  };
  std::vector<fs::path> repros;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / findings_folder, absent)) {
    const fs::path name = findings_folder / entry.path().filename();
    if (is_own_repro(name) || is_unlisted_repro(name)) repros.push_back(name);
  }
  for (const fs::path& repro : repros) remove_repro(repro);
  // Another name for the same file, as after `cp -l`, must keep its content.
  fs::remove(results_path());
  continue_after(0);
}

void OutputFolder::continue_after(int64_t result_bytes) {
  for (const fs::path& name : std::exchange(doubtful_, {})) {
    const fs::path kept = files_.set_aside(name);
    note_(text("{} may have been edited, so it is kept as {}", name.string(), kept.string()));
  }
  for (const Page& page : pages) fs::remove(path_ / page.file);
  files_.shorten_list();
  if (fs::exists(results_path()) && fs::hard_link_count(results_path()) > 1) {
    const fs::path copy = files_.staging_place();
    fs::copy_file(results_path(), copy);
    fs::rename(copy, results_path());
  }
  if (fs::exists(results_path())) fs::resize_file(results_path(), result_bytes);
  results_.open(results_path(), std::ios::binary | std::ios::app);
  result_bytes_ = result_bytes;
  check_results();
}

void OutputFolder::drop_results_from(int64_t offset) {
  // A stream that has failed still holds what it could not write.
  results_.close();
  fs::resize_file(results_path(), offset);
  results_.open(results_path(), std::ios::binary | std::ios::app);
  result_bytes_ = offset;
  check_results();
}

void OutputFolder::append(const std::vector<reports::Result>& results) {
  for (const reports::Result& result : results) {
    const std::string line = reports::to_json_line(result);
    results_ << line;
    result_bytes_ += std::ssize(line);
  }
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

std::string OutputFolder::place_repro(const fs::path& staged, const fs::path& name) {
  fs::path place = name;
  for (int number = 2; fs::exists(fs::symlink_status(path_ / place)); ++number) {
    if (hold_same_case(staged, path_ / place)) {
      fs::remove_all(staged);
      return place.string();
    }
    // A run that was killed saved it, and did not get to name it in its report.
    if (is_own_repro(place)) remove_repro(place);
    if (!fs::exists(fs::symlink_status(path_ / place)) || has_room_for(staged, path_ / place)) break;
    place = text("{}-{}", name.string(), number);
  }
  files_.move_in(staged, place);
  return place.string();
}

std::string OutputFolder::save_repro(std::string_view finding_id, const Case& repro,
                                     const FileContents& further_files) {
  const fs::path staged = files_.staging_place();
  save_case(repro, staged);
  for (const auto& [name, bytes] : further_files) write_file(staged / name, bytes);
  return place_repro(staged, fs::path(findings_folder) / finding_id);
}

std::string OutputFolder::copy_repro(const fs::path& other_run, const fs::path& repro) {
  const fs::path staged = files_.staging_place();
  fs::copy(other_run / repro, staged, fs::copy_options::recursive | fs::copy_options::skip_symlinks);
  fs::remove(staged / issue_file);  // It is written anew, for the whole run.
  return place_repro(staged, repro);
}

void OutputFolder::discard_repro(const fs::path& repro) {
  if (repro.parent_path() == findings_folder && is_own_repro(repro)) remove_repro(repro);
}

// One that the user has edited stays.
void OutputFolder::write_issue(const reports::Report& report, const reports::Finding& finding) {
  const fs::path repro = finding.repro;
  if (repro.parent_path() != findings_folder || !is_plain_folder(path_ / repro) ||
      !is_plain_file(path_ / repro / script_file) || !files_.is_free(repro / issue_file)) {
    return;
  }
  files_.write(repro / issue_file, issue_markdown(report, finding, read_file(path_ / repro / script_file)));
}

void OutputFolder::save_progress(const reports::Report& report) { files_.write(report_file, reports::to_json(report)); }

void OutputFolder::write(const reports::Report& report) {
  if (report.complete) {
    results_.flush();
    check_results();
  }
  save_progress(report);
  for (const reports::Finding& finding : report.findings) {
    write_issue(report, finding);
    for (const reports::Finding& member : finding.members) {
      if (!is_list(finding) && member.repro != finding.repro) write_issue(report, member);
    }
  }
  Strings foreign;
  for (const Page& page : pages) {
    // Another program may have written it while the run went on.
    if (files_.is_free(page.file)) {
      files_.write(page.file, page.make(report, path_.string()));
    } else {
      foreign.push_back((path_ / page.file).string());
    }
  }
  if (!foreign.empty()) throw BadInput(foreign_file_message(path_, join(foreign)));
}

fs::path folder_that_spares(fs::path out, const std::vector<fs::path>& files) {
  const auto is_at_risk = [&](const fs::path& file) {
    return lies_in(file, out / findings_folder) || lies_in(file, out / "replay");
  };
  while (std::ranges::any_of(files, is_at_risk)) out /= "replay";
  return out;
}

}  // namespace assay
