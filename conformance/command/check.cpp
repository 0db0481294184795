#include "conformance/command/check.h"

#include "conformance/command/check_setup.h"
#include "conformance/command/interruption.h"
#include "conformance/command/layer_check.h"
#include "conformance/command/layer_digest.h"
#include "conformance/command/progress.h"
#include "conformance/command/selection.h"
#include "conformance/command/summary.h"
#include "conformance/command/support_table.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/recorder.h"

namespace assay {
namespace {

void say_result(const reports::Result& result) {
  const reports::Verdict& verdict = result.verdict;
  say(text("{} on {}: {}{}{}", result.case_id, result.backend, name_of(verdict.status),
           verdict.reason.empty() ? "" : ", ", verdict.reason));
  if (verdict.median_tolerance > 0) {
    say(text("  the largest error is {:.2g} of its budget; the median tolerance is {:.2g}", verdict.budget_used,
             verdict.median_tolerance));
  }
}

void run_cases(const CheckOptions& options, CasePlan& plan, Runner& runner, Recorder& recorder, LayerDigest& digest,
               Strings& remarks) {
  const bool is_single = plan.size() == 1;
  const int64_t done = recorder.report().backends.front().summary.total();
  Progress progress(plan.size() ? std::optional(*plan.size() - done) : std::nullopt, options.seconds);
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
    return is_interrupted() || watch.has_seen_hang() || (options.seconds && progress.seconds() >= *options.seconds);
  });
  remarks = watch.remarks();
}

KnownEntries load_known(const CheckOptions& options) {
  KnownEntries entries = options.no_shipped_known ? KnownEntries() : load_known_file(shipped_known_file());
  for (const std::filesystem::path& file : options.known)
    std::ranges::move(load_known_file(file), std::back_inserter(entries));
  return entries;
}

ExitStatus check(const CheckOptions& options) {
  const KnownEntries known = load_known(options);
  CheckSetup setup = set_up_check(options);
  Runner runner(setup.runner);
  LayerDigest digest(options.paths);
  const Resumption resumption{setup.plan, [&](const reports::Result& result) { digest.add(result); }};
  Recorder recorder(setup.out, heading_of(options, setup.plan.shard()), runner, known,
                    options.resume ? &resumption : nullptr);

  const auto start = std::chrono::steady_clock::now();
  Strings remarks;
  try {
    run_cases(options, setup.plan, runner, recorder, digest, remarks);
    recorder.find_mended();
  } catch (const std::exception&) {
    if (!is_interrupted()) {
      recorder.finish(false);
      throw;
    }
  }
  acknowledge_interruption();
  recorder.finish(!is_interrupted());

  const reports::Report& report = recorder.report();
  (options.shows_support ? say_support : say_operators)(report);
  say_findings(report, setup.out);
  digest.say_all();
  if (!remarks.empty()) say("\n" + join(remarks, "\n"));
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const auto known_count = std::ranges::count_if(report.findings, &reports::Finding::known);
  say(text("\n{} finding{}{} in {} cases, seed {}, {:.1f} s. Report: {}", report.findings.size(),
           report.findings.size() == 1 ? "" : "s", known_count > 0 ? text(", {} known,", known_count) : "",
           report.backends.front().summary.total(), report.seed, seconds, (setup.out / page_file).string()));
  return conclude(report);
}

}  // namespace

ExitStatus check_command(const CheckOptions& options) {
  catch_interruptions();
  try {
    return check(options);
  } catch (const Error&) {
    if (!is_interrupted()) throw;
    note("interrupted before the first case");
    return ExitStatus::incomplete;
  }
}

ExitStatus support_command(CheckOptions options) {
  if (options.paths.empty() && options.suites.empty()) options.suites = {"layer", "golden"};
  options.shows_support = true;
  return check_command(options);
}

}  // namespace assay
