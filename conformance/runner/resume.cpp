#include "conformance/runner/resume.h"

#include <algorithm>
#include <fstream>

#include "conformance/runner/backlog.h"
#include "conformance/triage/shrink/symptom.h"
#include "reports/folding.h"
#include "reports/json.h"
#include "reports/ranking.h"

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
  if (const auto change = change_between_attempts(earlier.fingerprints, report.fingerprints)) {
    throw BadInput(text("--resume: the results in {} no longer hold, so run without it. What has changed: {}",
                        folder.string(), *change));
  }
}

// Keeps an even sample of a stream of unknown length: whenever it is full, every other one goes.
class EvenSample {
 public:
  void add(DoneCase done) {
    if (seen_++ % stride_ != 0) return;
    cases_.push_back(std::move(done));
    if (cases_.size() < most_cases) return;
    for (size_t i = 1; 2 * i < most_cases; ++i) cases_[i] = std::move(cases_[2 * i]);
    cases_.resize(most_cases / 2);
    stride_ *= 2;
  }
  std::vector<DoneCase> take() { return std::move(cases_); }

 private:
  static constexpr size_t most_cases = 64;

  std::vector<DoneCase> cases_;
  int64_t seen_ = 0;
  int64_t stride_ = 1;
};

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

// Works out from the results which findings of the earlier attempt stand.
class StandingFindings {
 public:
  explicit StandingFindings(const Report& earlier) {
    for (const reports::Finding& finding : earlier.findings) listed_[finding.id] = &finding;
  }

  // Returns whether the result needs triage, and then takes its finding away.
  bool see(Result& result, bool may_reopen) {
    if (!reports::is_failure(result.verdict.status)) return false;
    const auto found = listed_.find(result.finding);
    if (found == listed_.end() || (may_reopen && is_postponed(*found->second))) {
      result.finding.clear();
      result.known = false;
      return true;
    }
    if (cases_[result.finding]++ == 0) order_.push_back(found->second);
    return false;
  }

  void hand_to(Resumed& resumed) const {
    for (const reports::Finding* finding : order_) {
      std::ranges::copy(members_of(*finding), std::back_inserter(resumed.findings));
      if (finding->members.empty())
        resumed.findings.back().cases = cases_.at(finding->id) + (finding->met_while_shrinking ? 1 : 0);
    }
    for (const auto& [id, finding] : listed_) {
      if (cases_.contains(id)) continue;
      for (const reports::Finding& member : members_of(*finding)) {
        if (member.met_while_shrinking) {
          resumed.findings.push_back(member);
        } else {
          resumed.spent_repros.push_back(member.repro);
        }
      }
    }
  }

 private:
  std::map<std::string, const reports::Finding*> listed_;
  std::map<std::string, int64_t> cases_;
  std::vector<const reports::Finding*> order_;
};

}  // namespace

Resumed resume_run(Report& report, const Report& earlier, const std::filesystem::path& results, CasePlan& plan,
                   const std::function<void(Checked, int64_t)>& take_up) {
  require_same_run(report, earlier, results.parent_path());
  report.command = earlier.command;
  report.fixed = earlier.fixed;

  std::ifstream stream(results, std::ios::binary);
  reports::ResultReader reader(stream, results.string());
  const int64_t in_report = earlier.backends.front().summary.total();
  int64_t end = 0;
  EvenSample sample;
  StandingFindings findings(earlier);
  std::optional<RecordedCase> recorded = read_case(reader, report);
  for (int64_t position = 0; recorded; ++position) {
    // A case that mends a known failure is written to the results and then to the report. So the last one is run
    // again, unless the report has it.
    std::optional<RecordedCase> next = read_case(reader, report);
    if (!next && position >= in_report) break;

    std::optional<PendingCase> pending = plan.next();
    if (!pending && plan.extend()) pending = plan.next();
    const std::string& id = recorded->results[0].case_id;
    // A name that is not UTF-8 was written with replacement characters.
    if (!pending || (pending->id != id && id.find("\xEF\xBF\xBD") == std::string::npos)) {
      throw BadInput(text("--resume: case {} of {} is {}, but this run has {} there", position + 1, results.string(),
                          id, pending ? pending->id : "none"));
    }
    // The backlog starts at the first failure that is taken up again, and has only so much room.
    const bool may_reopen = position + static_cast<int64_t>(Backlog::most_cases) >= in_report;
    Checked checked{.results = recorded->results};
    for (Result& result : checked.results) {
      if (findings.see(result, may_reopen)) checked.pending = *pending;
    }
    plan.see(recorded->results);
    take_up(std::move(checked), end);
    DoneCase done{*pending};
    for (const Result& result : recorded->results) done.statuses.push_back(result.verdict.status);
    if (pending->can_reopen && std::ranges::count(done.statuses, reports::Status::pass) > 0)
      sample.add(std::move(done));
    end = recorded->end;
    recorded = std::move(next);
  }
  Resumed resumed{end, sample.take()};
  findings.hand_to(resumed);
  return resumed;
}

void confirm_passes(const std::vector<DoneCase>& sample, std::span<BackendTriage> backend_triages) {
  for (const auto& [pending, statuses] : sample) {
    const std::unique_ptr<ExpectedCase> expected_case = pending.open();
    for (size_t i = 0; i < backend_triages.size(); ++i) {
      TriageWorkers& workers = backend_triages[i].workers();
      if (statuses[i] != reports::Status::pass || shrink::is_right(try_case(*expected_case, workers.target()).verdict))
        continue;
      const reports::Verdict verdict = workers.try_afresh(*expected_case).verdict;
      if (shrink::is_right(verdict)) continue;
      throw BadInput(
          text("--resume: the backend {} has changed, so run without it: {} passed, and its status is now {}",
               backend_triages[i].label(), pending.id, name_of(verdict.status)));
    }
  }
}

}  // namespace assay
