// Any bytes are a file of known failures, or the files of some runs, or get a proper refusal. What is read survives
// being written.
#include <sstream>

#include "fuzz/target.h"
#include "reports/json.h"
#include "reports/known.h"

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
}

std::string_view take_file(std::string_view& bytes) {
  const std::string_view file = bytes.substr(0, bytes.find(file_separator));
  bytes.remove_prefix(std::min(file.size() + 1, bytes.size()));
  return file;
}

}  // namespace

void fuzz_reports(std::string_view bytes) {
  check_known_failures(bytes);
  list_repros(bytes.substr(0, bytes.find(file_separator)));

  try {
    check_report(parse_report(take_file(bytes), "report.json"));
    std::istringstream results{std::string(take_file(bytes))};
    for (ResultReader reader(results, "results.jsonl"); reader.next();) continue;
  } catch (const BadReport&) {
    return;
  }
}

}  // namespace assay::fuzz
