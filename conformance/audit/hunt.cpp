#include "conformance/audit/hunt.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "backends/worker/builtin.h"
#include "conformance/audit/jobs.h"
#include "conformance/audit/planted.h"
#include "conformance/findings/triage.h"
#include "conformance/plan/series.h"
#include "engine/model/onnx.h"

namespace assay::audit {
namespace {

using reports::Verdict;

int64_t most_elements(const Judge& judge) {
  int64_t most = 0;
  for (const Tensor& input : judge.judged().data[0].inputs) most = std::max(most, input.size());
  const Graph* graph = judge.graph();
  for (const LayerId id : graph != nullptr ? graph->layers() : std::vector<LayerId>()) {
    for (size_t i = 0; i < graph->layer(id).output_count(); ++i) most = std::max(most, graph->type({id, i}).size());
  }
  return most;
}

// One fault, as its cases come by.
class Quarry {
 public:
  explicit Quarry(Outcome& outcome) : outcome_(outcome), fault_(*outcome.fault), target_(open_planted_target(fault_)) {}

  bool is_done() const { return outcome_.is_caught() && !outcome_.study; }

  void meet(const Judge& judge, const Ticket& ticket) {
    if (!outcome_.is_caught()) ++outcome_.cases;
    if (!reaches(fault_, judge)) return;
    const Verdict verdict = try_case(judge, target_).verdict;
    const bool fails = reports::is_failure(verdict.status);
    if (!outcome_.is_caught() && (fails || verdict.status == fault_.shows_as)) {
      outcome_.caught_by = ticket.id;
      outcome_.verdict =
          fails ? text("{} ({})", name_of(verdict.status), verdict.reason) : std::string(name_of(verdict.status));
    }
    if (!outcome_.study) return;
    if (fails) file({judge, verdict, 0, earlier_});
    if (verdict.status != reports::Status::timeout) earlier_.push_back(ticket);
  }

 private:
  void file(const FailedCase& failed) {
    if (suspects_.empty()) {
      Bench bench([&fault = fault_](bool /*is_hurried*/) { return open_planted_target(fault); });
      suspects_.emplace_back(reports::BackendReport{.label = "planted"}, "planted", std::move(bench), KnownEntries{});
    }
    Filing filing = triage(failed, findings_, suspects_);
    ++filing.finding.cases;
    const auto known = std::ranges::find(findings_, filing.finding.id, &reports::Finding::id);
    if (known != findings_.end()) {
      *known = filing.finding;
      return;
    }
    findings_.push_back(filing.finding);
    study(filing.finding, Judge(filing.repro.value()));
  }

  void study(const reports::Finding& finding, const Judge& repro) {
    Study& study = *outcome_.study;
    study.findings.push_back(text("{} {}: {}", name_of(finding.status), finding.reason, finding.trigger));
    study.nodes = std::max(study.nodes, std::ssize(parse_model(repro.judged().onnx).nodes));
    study.elements = std::max(study.elements, most_elements(repro));

    const BackendSpec spec = BackendSpec::parse("reference");
    Target reference(spec, open_runtime(spec));
    const Verdict again = suspects_[0].bench().try_afresh(repro).verdict;
    study.replays = study.replays && reports::is_failure(again.status) &&
                    try_case(repro, reference).verdict.status == reports::Status::pass;
  }

  Outcome& outcome_;
  const Fault& fault_;
  Target target_;
  std::vector<Ticket> earlier_;
  std::vector<Suspect> suspects_;
  std::vector<reports::Finding> findings_;
};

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
  std::list<Quarry> quarries;
  for (Outcome* outcome : group.members) {
    try {
      quarries.emplace_back(*outcome);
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
  for (auto ticket = plan.next(); ticket && !quarries.empty(); ticket = plan.next()) {
    const std::unique_ptr<Judge> judge = ticket->open();
    for (Quarry& quarry : quarries) quarry.meet(*judge, *ticket);
    quarries.remove_if([](const Quarry& quarry) { return quarry.is_done(); });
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
