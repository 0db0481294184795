#include "conformance/runner/resume.h"

#include <algorithm>
#include <fstream>

#include "reports/json.h"

namespace assay {
namespace {

using reports::Report;
using reports::Result;
using Facts = std::map<std::string, std::string>;

// All that decides a run's results. The time that it is given only decides how many there are.
Facts facts_of(const Report& report) {
  Facts facts = report.selection;
  if (facts.contains("--time")) facts["--time"] = "given";
  facts["Assay's version"] = report.assay_version;
  facts["--seed"] = std::to_string(report.seed);
  facts["--shard"] = text("{}/{}", report.shard, report.shards);
  Strings labels;
  for (const reports::BackendReport& backend : report.backends) labels.push_back(backend.label);
  facts["--backend"] = join(labels, " ");
  for (const reports::BackendReport& backend : report.backends) {
    for (const auto& [key, value] : backend.description) facts[text("the {} of {}", key, backend.label)] = value;
  }
  return facts;
}

void require_same_run(const Report& report, const Report& earlier, const std::filesystem::path& folder) {
  Facts now = facts_of(report);
  Facts then = facts_of(earlier);
  for (const auto& fact : then) now.try_emplace(fact.first, "not given");
  for (const auto& [name, value] : now) {
    const std::string& before = then.try_emplace(name, "not given").first->second;
    if (before == value) continue;
    throw BadInput(text("--resume: {} holds another run: {} was {}, and is now {}. Its command was: assay {}",
                        folder.string(), name, before, value, join(earlier.command, " ")));
  }
}

struct RecordedCase {
  std::vector<Result> results;
  int64_t end = 0;
};

// None if the file ends before every backend has its line.
std::optional<RecordedCase> read_case(reports::ResultReader& reader, const Report& report) {
  RecordedCase recorded;
  for (const reports::BackendReport& backend : report.backends) {
    std::optional<Result> result = reader.next();
    if (!result) return std::nullopt;
    if (result->backend != backend.label) {
      throw BadInput(text("--resume: {}: expected a result of {}", reader.place(), backend.label));
    }
    recorded.results.push_back(std::move(*result));
  }
  recorded.end = reader.offset();
  return recorded;
}

}  // namespace

int64_t resume_run(Report& report, const Report& earlier, const std::filesystem::path& results, CasePlan& plan,
                   const std::function<void(const Result&)>& count) {
  require_same_run(report, earlier, results.parent_path());
  report.command = earlier.command;
  report.findings = earlier.without_counts().findings;
  report.mended = earlier.mended;

  std::ifstream stream(results, std::ios::binary);
  reports::ResultReader reader(stream, results.string());
  const int64_t in_report = earlier.backends.front().summary.total();
  int64_t end = 0;
  std::optional<RecordedCase> recorded = read_case(reader, report);
  for (int64_t position = 0; recorded; ++position) {
    // A case that changes the findings is written to the results and then to the report. So the last one is run
    // again, unless the report has it.
    std::optional<RecordedCase> next = read_case(reader, report);
    if (!next && position >= in_report) break;
    const auto lacks_finding = [&](const Result& result) {
      return !result.finding.empty() && report.finding(result.finding) == nullptr;
    };
    if (std::ranges::any_of(recorded->results, lacks_finding)) break;

    const std::optional<Ticket> ticket = plan.next();
    const std::string& id = recorded->results[0].case_id;
    // A name that is not UTF-8 was written with replacement characters.
    if (!ticket || (ticket->id != id && id.find("\xEF\xBF\xBD") == std::string::npos)) {
      throw BadInput(text("--resume: case {} of {} is {}, but this run has {} there", position + 1, results.string(),
                          id, ticket ? ticket->id : "none"));
    }
    std::ranges::for_each(recorded->results, count);
    end = recorded->end;
    recorded = std::move(next);
  }
  return end;
}

}  // namespace assay
