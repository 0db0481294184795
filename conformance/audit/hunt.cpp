#include "conformance/audit/hunt.h"

#include <list>
#include <mutex>

#include "conformance/audit/jobs.h"
#include "conformance/audit/planted.h"
#include "conformance/audit/study.h"
#include "conformance/execute/trial.h"
#include "conformance/sources/series.h"

namespace assay::audit {
namespace {

// A fault that no case has caught yet.
struct Uncaught {
  Outcome* outcome;
  Target target;
  reports::Grade grade = reports::Grade::standard;  // Of the arithmetic under it.
  bool is_caught = false;
};

constexpr std::array looser_grades{reports::Grade::native16, reports::Grade::approximate};

void try_to_catch(Uncaught& uncaught, const ExpectedCase& expected_case, const std::string& case_id) {
  Outcome& outcome = *uncaught.outcome;
  const bool is_plain = uncaught.grade == reports::Grade::standard;
  if (is_plain) ++outcome.cases;
  if (!reaches(*outcome.fault, expected_case)) return;
  const reports::Verdict verdict = try_case(expected_case, uncaught.target).verdict;
  if (is_plain && verdict.arithmetic != reports::Grade::standard) outcome.has_looser_grade = true;
  const bool fails = reports::is_failure(verdict.status);
  uncaught.is_caught = fails || verdict.status == outcome.fault->shows_as;
  if (!uncaught.is_caught) return;
  if (!is_plain) {
    outcome.caught_over.insert(uncaught.grade);
    return;
  }
  outcome.caught_by = case_id;
  outcome.verdict =
      fails ? text("{} ({})", name_of(verdict.status), verdict.reason) : std::string(name_of(verdict.status));
  // A crash, a hang or an edit of a device's kernel has no emulated arithmetic under it.
  if (outcome.fault->needs_worker) outcome.caught_over.insert(looser_grades.begin(), looser_grades.end());
}

// Faults that get the same cases, each of which is thus made and evaluated once: those made for one operator, or
// without one all graphs.
struct Group {
  std::string op;
  std::vector<Outcome*> members;
};

std::vector<Group> groups_of(Outcomes& outcomes) {
  std::map<std::string, std::vector<Outcome*>> by_op;
  for (Outcome& outcome : outcomes) by_op[outcome.fault->needs_graph ? "" : outcome.fault->op].push_back(&outcome);
  std::vector<Group> groups;
  groups.reserve(by_op.size());
  for (auto& [op, members] : by_op) groups.push_back({op, std::move(members)});
  return groups;
}

void hunt_group(const Group& group, const HuntOptions& options) {
  std::list<Uncaught> uncaught;
  for (Outcome* outcome : group.members) {
    try {
      uncaught.push_back({outcome, open_planted_target(*outcome->fault)});
      for (const reports::Grade grade : looser_grades) {
        if (outcome->fault->needs_worker) break;
        uncaught.push_back({outcome, Target(uncaught.back().target.spec, open_planted(*outcome->fault, grade)), grade});
      }
    } catch (const BadInput& error) {
      if (!outcome->fault->edit) throw;
      outcome->skipped = error.what();
    }
  }
  Selection selection{.seed = options.seed, .cases = options.cases};
  if (group.op.empty()) {
    selection.suites = {Suite::graph};
  } else {
    selection.ops = {group.op};
  }
  CasePlan plan(generated_series(selection));
  for (auto pending = plan.next(); pending && !uncaught.empty(); pending = plan.next()) {
    const std::unique_ptr<ExpectedCase> expected_case = pending->open();
    for (Uncaught& fault : uncaught) try_to_catch(fault, *expected_case, pending->id);
    uncaught.remove_if([](const Uncaught& fault) { return fault.is_caught; });
  }
  for (Outcome* outcome : group.members) {
    if (outcome->study && outcome->is_caught()) outcome->study = study_fault(*outcome->fault, selection);
  }
}

}  // namespace

void hunt(Outcomes& outcomes, const HuntOptions& options, const std::function<void()>& done) {
  const std::vector<Group> groups = groups_of(outcomes);
  std::mutex mutex;
  share_out(groups.size(), options.jobs, [&](size_t index) {
    hunt_group(groups[index], options);
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < groups[index].members.size(); ++i) done();
  });
}

}  // namespace assay::audit
