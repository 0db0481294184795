#pragma once

#include <chrono>

#include "conformance/plan/case_plan.h"
#include "conformance/trial/trial.h"

namespace assay {

struct RunnerOptions {
  std::vector<BackendSpec> backends;
  int jobs = 1;
  std::chrono::milliseconds timeout{10'000};  // For each prepare and each run.
  bool in_process = false;                    // No workers, and so no protection from a crash or a hang.
};

// One case on every backend.
struct Checked {
  std::vector<reports::Result> results;  // In the order of the backends.
  std::optional<uint64_t> content;       // Its hash, if it has stored outputs.
  // Kept only if one of them failed.
  std::unique_ptr<Judge> judge;
  std::vector<Ticket> earlier;  // The likeliest of what its workers had run, oldest first.
};

// Checks cases in parallel. Each job has a worker of its own for every backend.
class Runner {
 public:
  // Starts the first job's workers. BadInput says why one cannot start.
  explicit Runner(RunnerOptions options);

  const std::vector<Target>& targets() const { return first_targets_; }
  // One more worker for that backend. WorkerLost says why it cannot start.
  Target open_another(size_t backend, bool is_hurried) const;

  // `collect` gets the cases in the plan's order whatever the number of jobs, one call at a time. The other jobs
  // go on meanwhile, so `should_stop` may be asked during such a call.
  // `should_stop` is asked before each case. After an error the cases before it are still collected.
  void run(CasePlan& plan, const std::function<void(Checked)>& collect, const std::function<bool()>& should_stop);

 private:
  std::vector<Target> open_targets() const;

  RunnerOptions options_;
  std::vector<Target> first_targets_;
};

}  // namespace assay
