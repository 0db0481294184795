#include "conformance/command/report.h"

#include <fstream>

#include "conformance/command/conclusion.h"
#include "conformance/command/summary.h"
#include "conformance/command/support_table.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/names.h"
#include "conformance/runner/output_folder.h"
#include "engine/base/file.h"
#include "reports/diff.h"
#include "reports/json.h"
#include "reports/markdown.h"
#include "reports/merge.h"
#include "reports/wording.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& named) {
  if (fs::is_directory(named)) return named;
  return named.has_parent_path() ? named.parent_path() : ".";
}

reports::Report load_report(const fs::path& named) {
  const fs::path file = fs::is_directory(named) ? named / report_file : named;
  return reports::parse_report(read_file(file), file.string());
}

// The results.jsonl beside a report, if it was kept. That beside a renamed report may be another run's.
class SavedResults {
 public:
  explicit SavedResults(const fs::path& named)
      : file_(folder_of(named) / results_file), reader_(stream_, file_.string()) {
    if (fs::is_directory(named) || named.filename() == report_file) stream_.open(file_, std::ios::binary);
  }

  reports::ResultReader* reader() { return stream_.is_open() ? &reader_ : nullptr; }

 private:
  fs::path file_;
  std::ifstream stream_;
  reports::ResultReader reader_;
};

reports::ShardFiles open_shard(const fs::path& named, const fs::path& out) {
  const fs::path folder = folder_of(named);
  reports::ShardFiles shard{folder.string(), load_report(named)};
  if (fs::exists(out) && fs::equivalent(folder, out)) {
    throw BadInput(text("--out {}: it is one of the shards, which a merge would overwrite", out.string()));
  }
  const fs::path results = folder / results_file;
  shard.results = std::make_unique<std::ifstream>(results, std::ios::binary);
  if (!*shard.results) throw BadInput(text("{}: {}", results.string(), std::generic_category().message(errno)));
  for (const reports::Finding& finding : unfold(shard.report.findings)) {
    const fs::path repro = finding.repro;
    if (repro.empty()) continue;
    if (repro.parent_path() != findings_folder || repro.filename().string().starts_with('.') || !repro.has_filename() ||
        !fs::is_directory(fs::symlink_status(folder / repro))) {
      throw BadInput(text("{}: the repro '{}' is not a folder in its {}/", shard.name, finding.repro, findings_folder));
    }
  }
  return shard;
}

void say_changes(std::string_view kind, const std::vector<reports::SupportChange>& changes) {
  for (const reports::SupportChange& change : changes)
    say(text("{:<6}  {} on {}: {}", kind, change.op, change.backend, change.words));
}

void say_diff(const reports::Diff& diff, const reports::Report& before, const reports::Report& after,
              const fs::path& folder) {
  for (const reports::Finding* finding : diff.new_findings)
    say("NEW " + describe(after, *finding, folder.string()) + "\n");
  for (const reports::Finding* finding : diff.fixed_findings)
    say(text("MENDED  {} ({})", headline(before, *finding), finding->id));
  say_changes("LOST", diff.lost);
  say_changes("GAINED", diff.gained);
  for (const std::string& remark : diff.remarks) say("note    " + remark);
  say("Against the old report: " + diff.words());
}

}  // namespace

ExitStatus merge_command(const ReportOptions& options) {
  std::vector<reports::ShardFiles> shards;
  shards.reserve(options.shards.size());
  for (const fs::path& named : options.shards) shards.push_back(open_shard(named, options.out));
  reports::Merger merger(std::move(shards));

  OutputFolder folder(options.out, note);
  folder.start_afresh(folder.earlier_report());
  folder.save_progress(merger.report());
  merger.run([&](std::string_view line) { folder.append_line(line); });
  reports::Report report = merger.report();
  std::vector<reports::Finding> findings = unfold(report.findings);
  for (reports::Finding& finding : findings) {
    if (!finding.repro.empty()) finding.repro = folder.copy_repro(merger.source_of(finding), finding.repro);
  }
  report.findings = fold(std::move(findings));
  folder.write(report);

  say_operators(report);
  say_findings(report, options.out);
  for (const std::string& remark : merger.remarks()) note(remark);
  say(text("\nMerged {}, {}. Report: {}", reports::counted(std::ssize(options.shards), "shard"),
           reports::counted(report.backends.front().summary.total(), "case"), (options.out / page_file).string()));
  return conclude(report);
}

ExitStatus diff_command(const ReportOptions& options) {
  const reports::Report before = load_report(options.baseline);
  const reports::Report after = load_report(options.report);
  SavedResults old_results(options.baseline);
  SavedResults new_results(options.report);
  const reports::Diff diff = compare(before, after, old_results.reader(), new_results.reader());
  const fs::path folder = folder_of(options.report);
  if (options.markdown) {
    say(to_markdown(diff, before, after, folder.string()));
  } else {
    say_diff(diff, before, after, folder);
  }
  if (diff.is_regression()) return ExitStatus::failed;
  return lacks_cases(before, after) ? ExitStatus::incomplete : ExitStatus::clean;
}

ExitStatus show_command(const ReportOptions& options) {
  reports::Report report = load_report(options.report);
  if (!options.ops.empty()) {
    Strings names;
    for (const auto& entry : report.backends.front().support) names.push_back(entry.first);
    std::set<std::string> kept;
    for (const std::string& op : options.ops) kept.insert(names[find_name("operator", op, names)]);
    for (reports::BackendReport& backend : report.backends) {
      std::erase_if(backend.support, [&](const auto& entry) { return !kept.contains(entry.first); });
    }
    std::erase_if(report.findings, [&](const reports::Finding& finding) {
      return std::ranges::none_of(finding.ops, [&](const std::string& op) { return kept.contains(op); });
    });
  }
  say_support(report);
  if (options.ops.empty()) {
    say_findings(report, folder_of(options.report));
  } else {
    say_findings(report, folder_of(options.report), SIZE_MAX);
  }
  if (!report.complete) note("the run was cut short, so the report is partial");
  return ExitStatus::clean;
}

}  // namespace assay
