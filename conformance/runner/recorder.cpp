#include "conformance/runner/recorder.h"

#include <algorithm>

#include "conformance/case/features.h"
#include "conformance/generate/generator.h"
#include "conformance/runner/backend_files.h"
#include "conformance/runner/repro_script.h"
#include "conformance/runner/resume.h"
#include "conformance/runner/unexamined.h"
#include "conformance/triage/trigger.h"
#include "engine/base/version.h"
#include "engine/ops/catalog.h"
#include "reports/cause.h"
#include "reports/ranking.h"

namespace assay {
namespace {

// How old the report of a killed run can be. A large one is saved less often, so that it takes a fiftieth of the time.
constexpr std::chrono::seconds saving_interval{10};
constexpr int intervals_per_saving = 50;
// Each holds its tensors until the end of the run.
constexpr size_t most_other_failures = 300;

// Without paths, which differ from machine to machine.
std::string options_of(const BackendSpec& spec) {
  Strings options;
  for (const auto& [key, value] : spec.options) {
    options.push_back(text("{}={}", key, std::filesystem::path(value).filename().string()));
  }
  if (spec.opset) options.push_back(text("opset={}", *spec.opset));
  if (!spec.precision.empty()) options.push_back("precision=" + spec.precision);
  return join(options, ",");
}

reports::BackendReport describe(const Target& target) {
  Description description = target.info.description;
  description.erase(source_key);
  description["name"] = target.info.name;
  description["spec"] = target.spec.typed;
  description["options"] = options_of(target.spec);
  return {.label = target.spec.label, .description = description};
}

void list_possible_features(reports::Report& report, const reports::Result& result) {
  if (result.features.empty() || report.possible_features.contains(result.op)) return;
  const Generator* generator = find_generator(result.op);
  const Operator* op = find_operator_by_key(result.op);
  if (generator == nullptr || op == nullptr) return;
  report.possible_features[result.op] = possible_features(op->schema(), generator->dtypes);
}

// For a failure of which only the verdict was kept. If it does not come back, triage will find that too.
void repeat_trial(Trial& trial, const ExpectedCase& expected_case, BackendTriage& backend_triage) {
  if (trial.verdict.status == reports::Status::timeout) return;
  try {
    Trial again = try_case(expected_case, backend_triage.workers().target());
    if (shrink::fail_alike(again.verdict, trial.verdict)) trial = std::move(again);
  } catch (const Interrupted&) {
    throw;
  } catch (const WorkerLost&) {  // NOLINT(bugprone-empty-catch): triage files it as it is, and says why.
  }
}

}  // namespace

Recorder::Recorder(const std::optional<std::filesystem::path>& out, reports::Report heading, const Runner& runner,
                   Observer observer, const KnownEntries& known, CasePlan* plan_to_resume)
    : observer_(std::move(observer)), report_(std::move(heading)) {
  report_.assay_version = assay_version();
  report_.complete = false;
  for (const Target& target : runner.targets()) {
    std::string identity = text("{},{}", target.info.name, options_of(target.spec));
    while (std::ranges::count(backend_triages_, identity, &BackendTriage::identity) != 0) identity += '\'';
    TriageWorkers workers([&runner, index = backend_triages_.size()](bool has_short_timeout) {
      return runner.open_another(index, has_short_timeout);
    });
    backend_triages_.emplace_back(report_.backends.emplace_back(describe(target)), identity, std::move(workers), known);
  }
  if (!out) return;
  OutputFolder& folder = folder_.emplace(*out, observer_.note);
  const std::optional<reports::Report> earlier = folder.earlier_report();
  if (plan_to_resume != nullptr && earlier && !earlier->backends.empty()) {
    resume(folder, *earlier, *plan_to_resume);
  } else {
    folder.start_afresh(earlier);
  }
  save_progress();
}

void Recorder::resume(OutputFolder& folder, const reports::Report& earlier, CasePlan& plan) {
  const auto take_up = [&](Checked checked, int64_t offset) {
    ++case_count_;
    if (backlog_.is_empty() && !checked.pending.open) {
      count(checked.results);
      std::ranges::for_each(checked.results, std::cref(observer_.resumed));
      return;
    }
    if (backlog_.is_empty()) backlog_offset_ = offset;
    backlog_.add(std::move(checked));
  };
  Resumed resumed = resume_run(report_, earlier, folder.results_path(), plan, take_up);
  confirm_passes(resumed.sample, backend_triages_);
  for (reports::Finding& finding : resumed.findings) {
    finding_places_[finding.id] = findings_.size();
    listed_.insert(listed_ids_.of(finding));
    findings_.push_back(std::move(finding));
  }
  report_.findings = fold(findings_);
  folder.continue_after(resumed.result_bytes);
  for (const std::string& repro : resumed.spent_repros) folder.discard_repro(repro);
  has_stale_lines_ = !backlog_.is_empty();
}

void Recorder::record(Checked checked) {
  if (folder_ && backlog_.is_empty()) backlog_offset_ = folder_->result_bytes();
  if (folder_) folder_->append(checked.results);
  ++case_count_;
  const bool has_fixed_file = add_fixed_files(checked);
  if (backlog_.is_empty() && !checked.expected_case) {
    count(checked.results);
    observer_.checked(checked.results, report_);
  } else {
    backlog_.add(std::move(checked));
  }
  tell_progress();
  // A resumed run learns of it only from the report.
  if (has_fixed_file) next_save_ = {};
  save_progress_if_due();
}

void Recorder::triage_backlog(const Schedule& schedule, bool is_last) {
  const Schedule::Time deadline = schedule.triage_deadline(Schedule::Clock::now(), is_last);
  // Without a time limit the order of the run is kept, so that the findings do not depend on where a round ends.
  for (const Backlog::Failure& failure : schedule.is_timed() ? backlog_.worst_first() : backlog_.failures()) {
    if (Schedule::Clock::now() >= (may_be_known(failure) ? schedule.last_moment() : deadline)) continue;
    try {
      examine(failure);
    } catch (const Interrupted&) {
      if (Schedule::Clock::now() < schedule.last_moment()) throw;
    }
    tell_progress();
    save_progress_if_due();
  }
  if (is_last) triage_other_failures(schedule, deadline);
  empty_backlog(false);
}

void Recorder::triage_other_failures(const Schedule& schedule, Schedule::Time deadline) {
  for (const OtherFailure& other : std::exchange(other_failures_, {})) {
    if (Schedule::Clock::now() >= deadline) break;
    try {
      if (const std::optional<TriageResult> triaged = triage_other(other, findings_, backend_triages_)) keep(*triaged);
    } catch (const Interrupted&) {
      if (Schedule::Clock::now() < schedule.last_moment()) throw;
    }
  }
  report_.findings = fold(findings_);
}

bool Recorder::has_known_failures() {
  return std::ranges::any_of(backend_triages_,
                             [](BackendTriage& backend_triage) { return !backend_triage.known().empty(); });
}

bool Recorder::may_be_known(const Backlog::Failure& failure) {
  const Strings& ops = backlog_.result_of(failure).ops;
  return std::ranges::any_of(backend_triages_[failure.backend].known(), [&](const BackendTriage::Known& known) {
    return std::ranges::any_of(known.finding.conditions, [&](const reports::Trigger& trigger) {
      return std::ranges::includes(ops, ops_of(known.finding, trigger));
    });
  });
}

void Recorder::examine(const Backlog::Failure& failure) {
  const std::shared_ptr<const ExpectedCase> expected_case = backlog_.open(failure);
  const Checked& checked = backlog_.case_of(failure);
  reports::Result& result = backlog_.result_of(failure);
  Trial trial = checked.trials.empty() ? Trial{result.verdict} : checked.trials[failure.backend];
  const bool has_lost_outputs = !checked.expected_case && trial.verdict.status == reports::Status::fail;
  if (checked.trials.empty() || has_lost_outputs)
    repeat_trial(trial, *expected_case, backend_triages_[failure.backend]);
  std::vector<PendingCase> earlier;
  earlier.reserve(checked.earlier.size());
  for (const auto& pending : checked.earlier) earlier.push_back(*pending);

  const TriageResult triaged =
      triage({*expected_case, std::move(trial), failure.backend, earlier, result.path}, findings_, backend_triages_);
  file_under(keep(triaged), result);
  for (const OtherFailure& other : triaged.other_failures) {
    if (other_failures_.size() < most_other_failures) other_failures_.push_back(other);
  }
}

reports::Finding& Recorder::keep(const TriageResult& triaged) {
  reports::Finding finding = triaged.finding;
  if (triaged.repro) finding.has_edge_inputs = has_edge_inputs(*triaged.repro);
  finding.severity = severity_of(finding);
  return keep(std::move(finding), triaged.repro);
}

void Recorder::file_unexamined(const Backlog::Failure& failure, bool is_interrupted) {
  const std::shared_ptr<const ExpectedCase> expected_case = backlog_.open(failure);
  const Checked& checked = backlog_.case_of(failure);
  reports::Result& result = backlog_.result_of(failure);
  const Trial trial = checked.trials.empty() ? Trial{result.verdict} : checked.trials[failure.backend];
  // The rule or the message says all that there is to say of the mildest layers, unless a known failure may cover them.
  const bool is_postponed = is_interrupted || failure.severity < reports::Severity::refusal ||
                            (result.ops.size() > 1 && failure.severity != reports::Severity::lax) ||
                            may_be_known(failure);
  reports::Finding draft = draft_unexamined(result, failure.severity, is_postponed, backend_triages_[failure.backend]);
  const auto place = finding_places_.find(draft.id);
  std::optional<Case> repro;
  if (place == finding_places_.end()) repro = describe_unexamined(draft, *expected_case, trial);
  reports::Finding& finding = repro ? keep(std::move(draft), repro) : findings_[place->second];
  record_unexamined(finding, *expected_case, trial);
  file_under(finding, result);
}

reports::Finding& Recorder::keep(reports::Finding finding, const std::optional<Case>& repro) {
  if (repro) {
    try {
      const reports::BackendReport& backend = *report_.find_backend(finding.backend);
      if (folder_) finding.repro = folder_->save_repro(finding.id, *repro, repro_files(backend, finding, *repro));
    } catch (const Error& error) {
      finding.notes.push_back(text("its repro could not be saved: {}", error.what()));
    }
    observer_.repro(finding, *repro);
  }
  listed_.insert(listed_ids_.of(finding));
  const auto [place, is_new] = finding_places_.try_emplace(finding.id, findings_.size());
  return (is_new ? findings_.emplace_back() : findings_[place->second]) = std::move(finding);
}

void Recorder::file_under(reports::Finding& finding, reports::Result& result) {
  ++finding.cases;
  result.finding = listed_ids_.of(finding);
  result.known = finding.known;
  ++filed_count_;
  has_stale_lines_ = true;
}

void Recorder::empty_backlog(bool is_interrupted) {
  if (backlog_.is_empty()) return;
  for (const Backlog::Failure& failure : backlog_.worst_first()) {
    if (backlog_.result_of(failure).finding.empty()) file_unexamined(failure, is_interrupted);
  }
  save_progress();
  const Backlog done = std::exchange(backlog_, {});
  filed_count_ = 0;
  report_.findings.clear();  // They have counted their cases already.
  for (const Checked& checked : done.cases()) count(checked.results);
  report_.findings = fold(findings_);
  for (const Checked& checked : done.cases()) observer_.checked(checked.results, report_);
}

void Recorder::count(const std::vector<reports::Result>& results) {
  for (const reports::Result& result : results) {
    report_.add(result);
    list_possible_features(report_, result);
    ops_met_.insert(result.ops.begin(), result.ops.end());
  }
}

void Recorder::find_fixed() {
  const auto is_met = [&](const std::string& op) { return ops_met_.contains(op); };
  for (BackendTriage& backend_triage : backend_triages_) {
    for (BackendTriage::Known& known : backend_triage.known()) {
      if (known.can_be_fixed && std::ranges::all_of(ops_of(known.finding, known.finding.conditions[0]), is_met) &&
          backend_triage.passes(known)) {
        add_fixed(backend_triage, known);
      }
    }
  }
}

// Someone else's file is not embedded, so its entry is fixed when the file itself passes.
bool Recorder::add_fixed_files(const Checked& checked) {
  bool is_news = false;
  for (size_t i = 0; i < backend_triages_.size() && checked.content; ++i) {
    if (!shrink::is_right(checked.results[i].verdict)) continue;
    for (const BackendTriage::Known& known : backend_triages_[i].known()) {
      if (known.can_be_fixed && known.finding.conditions[0].needs.contains(content_need(*checked.content))) {
        is_news = add_fixed(backend_triages_[i], known) || is_news;
      }
    }
  }
  return is_news;
}

bool Recorder::add_fixed(const BackendTriage& backend_triage, const BackendTriage::Known& known) {
  const auto is_same = [&](const reports::Fixed& listed) {
    return listed.id == known.entry.failure.id && listed.backend == backend_triage.label() &&
           listed.file == known.entry.file;
  };
  if (std::ranges::any_of(report_.fixed, is_same)) return false;
  report_.fixed.push_back({known.entry.failure.id, backend_triage.label(), known.entry.file});
  return true;
}

void Recorder::tell_progress() const {
  observer_.progress({case_count_, std::ssize(backlog_.failures()) - filed_count_, std::ssize(listed_)});
}

// The report goes first: a resumed run triages again a failure whose result has no finding, and runs again a case whose
// result is missing.
void Recorder::save_progress() {
  if (!folder_) return;
  const auto start = std::chrono::steady_clock::now();
  reports::Report so_far = report_;
  so_far.findings.clear();
  for (const Checked& checked : backlog_.cases()) {
    for (const reports::Result& result : checked.results) so_far.add(result);
  }
  so_far.findings = fold(findings_);
  folder_->save_progress(so_far);
  if (has_stale_lines_) {
    folder_->drop_results_from(backlog_offset_);
    for (const Checked& checked : backlog_.cases()) folder_->append(checked.results);
    has_stale_lines_ = false;
  }
  const auto end = std::chrono::steady_clock::now();
  next_save_ = end + std::max<Schedule::Clock::duration>(saving_interval, intervals_per_saving * (end - start));
}

void Recorder::save_progress_if_due() {
  if (std::chrono::steady_clock::now() >= next_save_) save_progress();
}

void Recorder::finish(bool is_complete) {
  empty_backlog(!is_complete);
  report_.complete = is_complete;
  if (folder_) folder_->write(report_);
}

}  // namespace assay
