#pragma once

#include <chrono>

#include "backends/worker/remote_runtime.h"
#include "conformance/execute/trial.h"
#include "conformance/runner/runtime_source.h"
#include "conformance/sources/case_plan.h"

namespace assay {

struct RunnerOptions {
  std::vector<RuntimeSource> runtimes;
  int jobs = 1;
  WorkerOptions worker;     // Its control is not used: each runtime gets its own.
  bool in_process = false;  // Open SPECs without a worker, in one job.
  bool is_strict = false;
};

// One case on every backend.
struct Checked {
  std::vector<reports::Result> results;  // In the order of the backends.
  std::optional<uint64_t> content;       // Its hash, if it has stored outputs.
  // Kept only if one of them failed.
  std::shared_ptr<const ExpectedCase> expected_case;
  std::vector<Trial> trials;
  PendingCase pending;
  std::vector<std::shared_ptr<const PendingCase>> earlier;  // The likeliest of what its workers had run, oldest first.
};

// Checks cases in parallel. Each job opens every runtime for itself, and has the limits of the thread that calls run().
class Runner {
 public:
  // Starts the first job's workers. BadInput says why one cannot start.
  explicit Runner(RunnerOptions options);

  const std::vector<Target>& targets() const { return first_targets_; }
  // One more worker for that backend. WorkerLost says why it cannot start.
  Target open_another(size_t backend, bool has_short_timeout) const;
  // From now on those further workers throw Interrupted, as after a stop request. The jobs' workers go on.
  void stop_other_workers() { others_stop_.request_stop(); }

  // `collect` gets the cases in the plan's order whatever the number of jobs, one call at a time. The other jobs
  // go on meanwhile, so `should_stop` may be asked during such a call.
  // `should_stop` is asked before each case. After an error the cases before it are still collected.
  void run(CasePlan& plan, const std::function<void(Checked)>& collect, const std::function<bool()>& should_stop);
  // One case on every backend, between two calls of run().
  std::vector<reports::Result> probe(const PendingCase& pending);

 private:
  Target open_target(size_t backend, std::chrono::milliseconds timeout, std::stop_token stop) const;
  std::vector<Target> open_targets() const;

  RunnerOptions options_;
  std::vector<WorkerOptions> worker_options_;  // For each runtime, with what its workers share.
  std::vector<Target> first_targets_;
  std::stop_source others_stop_;
  std::stop_callback<std::function<void()>> on_stop_{options_.worker.stop, [this] { stop_other_workers(); }};
};

}  // namespace assay
