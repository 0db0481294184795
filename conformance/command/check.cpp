#include "conformance/command/check.h"

#include <atomic>
#include <csignal>

#include "conformance/command/check_setup.h"
#include "conformance/command/layer_check.h"
#include "conformance/command/layer_digest.h"
#include "conformance/command/progress.h"
#include "conformance/command/selection.h"
#include "conformance/command/summary.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/recorder.h"

namespace assay {
namespace {

std::atomic<bool> interrupted;

// The cases under way are finished first. A second signal ends the process at once.
void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void say_result(const reports::Result& result) {
  const reports::Verdict& verdict = result.verdict;
  say(text("{} on {}: {}{}{}", result.case_id, result.backend, name_of(verdict.status),
           verdict.reason.empty() ? "" : ", ", verdict.reason));
  if (verdict.median_tolerance > 0) {
    say(text("  the largest error is {:.2g} of its budget; the median tolerance is {:.2g}", verdict.budget_used,
             verdict.median_tolerance));
  }
}

// Returns the seconds that it took.
double run_cases(const CheckOptions& options, CasePlan& plan, Runner& runner, Recorder& recorder, LayerDigest& digest,
                 Strings& remarks) {
  const bool is_single = plan.size() == 1;
  Progress progress(plan.size(), options.seconds);
  const bool has_layer_file = checks_layer_file(options);
  LayerWatch watch;
  const auto collect = [&](Checked checked) {
    for (size_t i = 0; has_layer_file && i < checked.results.size(); ++i) watch.see(checked.results[i]);
    for (size_t i = 0; is_single && i < checked.results.size(); ++i) say_result(checked.results[i]);
    for (const reports::Result& result : checked.results) digest.add(result);
    recorder.record(std::move(checked));
    if (!is_single) progress.count_case(recorder.report().findings.size());
  };
  runner.run(plan, collect, [&] {
    return interrupted || watch.has_seen_hang() || (options.seconds && progress.seconds() >= *options.seconds);
  });
  remarks = watch.remarks();
  return progress.seconds();
}

reports::Counts valid_cases_of(const reports::BackendReport& backend) {
  reports::Counts valid;
  for (const auto& [suite, counts] : backend.by_suite) {
    if (suite == reports::invalid_suite) continue;
    for (const reports::Status status : reports::all_statuses) valid.add(status, counts[status]);
  }
  return valid;
}

ExitStatus conclude(const reports::Report& report) {
  if (!report.complete) {
    note("interrupted; the report is partial");
    return ExitStatus::incomplete;
  }
  bool failed = !report.findings.empty();
  for (const reports::BackendReport& backend : report.backends) {
    const reports::Counts counts = valid_cases_of(backend);
    if (counts.total() == 0 ||
        counts[reports::Status::pass] + counts[reports::Status::convention] + counts.failures() > 0)
      continue;
    note(text("{} passed no valid case; results.jsonl has the reasons", backend.label));
    failed = true;
  }
  return failed ? ExitStatus::failed : ExitStatus::clean;
}

}  // namespace

ExitStatus check_command(const CheckOptions& options) {
  CheckSetup setup = set_up_check(options);
  Runner runner(setup.runner);
  stop_on_signals();
  Recorder recorder(setup.out, heading_of(options, setup.plan.shard()), runner);

  LayerDigest digest(options.paths);
  double seconds = 0;
  Strings remarks;
  try {
    seconds = run_cases(options, setup.plan, runner, recorder, digest, remarks);
  } catch (const std::exception&) {
    recorder.finish(false);
    throw;
  }
  recorder.finish(!interrupted);

  const reports::Report& report = recorder.report();
  say_summary(report, setup.out);
  digest.say_all();
  if (!remarks.empty()) say("\n" + join(remarks, "\n"));
  say(text("\n{} findings in {} cases, seed {}, {:.1f} s. Report: {}", report.findings.size(),
           report.backends.front().summary.total(), report.seed, seconds, (setup.out / "report.json").string()));
  return conclude(report);
}

}  // namespace assay
