#include "conformance/runner/check.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "conformance/runner/check_setup.h"
#include "conformance/runner/fingerprints.h"
#include "conformance/runner/heading.h"
#include "conformance/runner/layer_setup.h"
#include "conformance/runner/recorder.h"
#include "conformance/runner/slow_backends.h"
#include "conformance/sources/further_cases.h"
#include "conformance/triage/shipped_known.h"

namespace assay {
namespace {

Observer one_call_at_a_time(const Observer& observer, std::mutex& mutex) {
  const auto locked = [&mutex](const auto& call) {
    return [&mutex, &call](const auto&... arguments) {
      const std::lock_guard lock(mutex);
      call(arguments...);
    };
  };
  return {locked(observer.note),    locked(observer.resumed),   locked(observer.started), locked(observer.repro),
          locked(observer.checked), locked(observer.finishing), locked(observer.progress)};
}

KnownEntries load_known_files(const KnownSources& sources) {
  KnownEntries entries = sources.builtin ? load_builtin_known() : KnownEntries();
  for (const std::filesystem::path& file : sources.files) {
    std::ranges::move(load_known_file(file), std::back_inserter(entries));
  }
  return entries;
}

void add_shipped_known(const std::string& runtime, const std::vector<Target>& targets, const Observer& observer,
                       KnownEntries& entries) {
  std::vector<RuntimeInfo> running;
  running.reserve(targets.size());
  for (const Target& target : targets) running.push_back(target.info);
  ShippedEntries shipped = load_shipped_known(runtime, running);
  for (const std::string& gap : shipped.gaps) observer.note(gap);
  std::ranges::move(shipped.entries, std::back_inserter(entries));
}

// Sweeps and triages in rounds, and then replays the known failures.
void run_cases(const CheckOptions& options, CasePlan& plan, Runner& runner, Recorder& recorder,
               const std::stop_token& stop) {
  using Clock = Schedule::Clock;
  Schedule schedule(Clock::now(), options.time, recorder.has_known_failures());
  const Schedule::Time end = schedule.end();
  std::jthread alarm;
  if (schedule.is_timed()) {
    alarm = std::jthread([&runner, last_moment = schedule.last_moment()](const std::stop_token& cancelled) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_until(lock, cancelled, last_moment, [] { return false; });
      if (!cancelled.stop_requested()) runner.stop_other_workers();
    });
  }

  // After a custom kernel has hung, each further case would take its whole timeout to say the same.
  const bool stops_at_hang = checks_layer_file(options);
  std::atomic<bool> has_hung = false;
  const auto collect = [&](Checked checked) {
    if (stops_at_hang && std::ranges::any_of(checked.results, is_endless_kernel)) has_hung = true;
    plan.see(checked.results);
    recorder.record(std::move(checked));
    const Backlog& backlog = recorder.backlog();
    if (backlog.is_empty() || !(backlog.is_full() || schedule.is_triage_due(Clock::now()))) return;
    recorder.triage_backlog(schedule, false);
    schedule.start_round(Clock::now());
  };
  const auto should_stop = [&] { return stop.stop_requested() || has_hung || Clock::now() >= end; };
  do {
    runner.run(plan, collect, should_stop);
  } while (!should_stop() && plan.extend());
  if (stop.stop_requested()) return;
  recorder.triage_backlog(schedule, true);
  try {
    recorder.find_fixed();
  } catch (const Interrupted&) {
    if (Clock::now() < schedule.last_moment()) throw;
  }
}

reports::Report set_up_and_run(const CheckOptions& options, const std::vector<RuntimeSource>& runtimes,
                               const Observer& observer, const std::stop_token& stop) {
  KnownEntries known = load_known_files(options.known);
  CheckSetup setup = set_up_check(options, runtimes, observer, stop);
  Runner runner(setup.runner);
  if (const std::optional<CheckOptions> slower = suit_slow_backends(options, runner.targets(), observer))
    return set_up_and_run(*slower, runtimes, observer, stop);
  if (options.paths.empty() && options.case_ids.empty() && !options.time) {
    std::vector<bool> is_outside;
    for (const Target& target : runner.targets()) is_outside.push_back(target.spec.kind == BackendSpec::Kind::outside);
    setup.plan.follow_with(further_cases(options.selection, options.shard, is_outside),
                           std::bind_front(&Runner::probe, &runner));
  }
  std::set<std::string> shipped;
  for (const std::string& runtime : options.known.runtimes) shipped.insert(lower_case(runtime));
  for (const std::string& runtime : shipped) add_shipped_known(runtime, runner.targets(), observer, known);

  reports::Report heading = heading_of(options);
  heading.paths = setup.paths;
  // They tell whether a saved run may be resumed or merged.
  if (setup.out) heading.fingerprints = fingerprints_of(options, runner.targets(), known);
  Recorder recorder(setup.out, std::move(heading), runner, observer, known, options.resume ? &setup.plan : nullptr);
  try {
    observer.started({setup.plan.size(), recorder.case_count(), setup.out});
    run_cases(options, setup.plan, runner, recorder, stop);
  } catch (const std::exception&) {
    if (!stop.stop_requested()) {
      recorder.finish(false);
      throw;
    }
  }
  observer.finishing();
  recorder.finish(!stop.stop_requested());
  return recorder.report();
}

}  // namespace

reports::Report check(const CheckOptions& options, const std::vector<RuntimeSource>& runtimes, const Observer& observer,
                      const std::stop_token& stop) {
  const LimitScope limits(options.limits);
  std::mutex mutex;
  try {
    return set_up_and_run(options, runtimes, one_call_at_a_time(observer, mutex), stop);
  } catch (const Interrupted&) {
    reports::Report report = heading_of(options);
    report.complete = false;
    return report;
  }
}

}  // namespace assay
