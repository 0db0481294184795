// Any bytes are a file of known failures, or the files of some runs, or get a proper refusal. What is read survives
// being written, and every writer, the comparison and the merger can deal with it.
#include <sstream>

#include "fuzz/target.h"
#include "reports/diff.h"
#include "reports/html.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "reports/known.h"
#include "reports/markdown.h"
#include "reports/merge.h"

namespace assay::fuzz {
namespace {

using namespace reports;

void check_known_failures(std::string_view bytes) {
  std::vector<KnownFailure> failures;
  try {
    failures = parse_known_failures(bytes);
  } catch (const std::invalid_argument&) {
    return;
  }
  ensure(parse_known_failures(to_json(failures)) == failures, "known failures change in a file");
  for (const KnownFailure& failure : failures) failure.applies_to({{"name", "mine+other"}, {"version", "1.2 + 3"}});
}

void check_report(const Report& report) {
  const std::string written = to_json(report);
  ensure(to_json(parse_report(written, "report.json")) == written, "a report changes in a file");
  ensure(to_markdown(report, "out").size() <= longest_comment, "the Markdown does not fit in a comment");
  ensure(!compare(report, report).is_regression(), "a report has regressed from itself");
  to_junit(report, "out");
  to_html(report, "out");
  support_markdown(report);
}

std::string_view take_file(std::string_view& bytes) {
  const std::string_view file = bytes.substr(0, bytes.find(file_separator));
  bytes.remove_prefix(std::min(file.size() + 1, bytes.size()));
  return file;
}

void check_merger(std::vector<ShardFiles> runs) {
  std::optional<Merger> merger;
  std::vector<std::string> lines;
  try {
    merger.emplace(std::move(runs)).run([&](std::string_view line) { lines.emplace_back(line); });
  } catch (const BadReport&) {
    return;
  }
  for (const std::string& line : lines) parse_result(line, "the merged results");
  parse_report(to_json(merger->report()), "the merged report");
}

}  // namespace

void fuzz_reports(std::string_view bytes) {
  check_known_failures(bytes);
  list_repros(bytes.substr(0, bytes.find(file_separator)));

  std::vector<ShardFiles> runs;
  try {
    while (!bytes.empty()) {
      runs.push_back({"out", parse_report(take_file(bytes), "report.json")});
      runs.back().results = std::make_unique<std::istringstream>(std::string(take_file(bytes)));
    }
  } catch (const BadReport&) {
    return;
  }
  for (const ShardFiles& run : runs) check_report(run.report);
  if (runs.size() > 1) to_markdown(compare(runs[0].report, runs[1].report), runs[0].report, runs[1].report, "out");
  check_merger(std::move(runs));
}

}  // namespace assay::fuzz
