#include "conformance/runner/runner.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "backends/worker/builtin.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/features.h"
#include "engine/backend/expansion_name.h"
#include "engine/base/limits.h"

namespace assay {
namespace {

// How far the jobs may run ahead of a slow case. This bounds the memory of a run.
constexpr int64_t reorder_window = 2048;
// Failures wait with all their tensors while the collector is busy with triage.
constexpr int64_t most_waiting_failures = 32;
constexpr std::chrono::milliseconds shortest_hurried_timeout{1000};

// What one job's workers have run, for a failure that turns out to need an earlier case.
class JobHistory {
 public:
  void add(const std::string& op, const PendingCase& pending) {
    if (entries_.size() == most_entries) entries_.pop_front();
    entries_.emplace_back(op, std::make_shared<const PendingCase>(pending));
  }

  // The last few, and before those the ones of this operator.
  std::vector<std::shared_ptr<const PendingCase>> bearing_on(const std::string& op) const {
    std::vector<std::shared_ptr<const PendingCase>> pending_cases;
    for (auto entry = entries_.rbegin(); entry != entries_.rend() && pending_cases.size() < most_kept; ++entry) {
      if (pending_cases.size() < most_of_any_op || entry->first == op) pending_cases.push_back(entry->second);
    }
    return {pending_cases.rbegin(), pending_cases.rend()};
  }

 private:
  static constexpr size_t most_entries = 16'384;
  static constexpr size_t most_kept = 256;
  static constexpr size_t most_of_any_op = 32;

  std::deque<std::pair<std::string, std::shared_ptr<const PendingCase>>> entries_;
};

reports::Result result_of(const PendingCase& pending, const Case& checked, const Features& features,
                          const Target& target, const Trial& trial) {
  return {.case_id = checked.id,
          .path = pending.path,
          .suite = checked.suite,
          .op = checked.op,
          .variant = checked.variant,
          .dtype = checked.dtype ? std::string(printable(*checked.dtype)) : "",
          .ops = checked.ops(),
          .features = features,
          .backend = target.spec.label,
          .verdict = trial.verdict,
          .implementations = trial.implementations,
          .expanded = trial.sent_model.expanded || std::ranges::count(trial.implementations, expansion_name) > 0,
          .is_further = pending.is_further};
}

Checked check_case(const PendingCase& pending, std::vector<Target>& targets, JobHistory& history) {
  Checked checked{.expected_case = pending.open()};
  const Features features = features_of(checked.expected_case->source(), checked.expected_case->graph());
  bool has_failure = false;
  bool has_hang = false;
  for (Target& target : targets) {
    const Trial trial = try_case(*checked.expected_case, target);
    has_failure = has_failure || reports::is_failure(trial.verdict.status);
    checked.results.push_back(result_of(pending, checked.expected_case->source(), features, target, trial));
    has_hang = has_hang || trial.verdict.status == reports::Status::timeout;
    checked.trials.push_back(reports::is_failure(trial.verdict.status) ? trial : Trial());
  }
  const std::string& op = checked.expected_case->source().op;
  if (has_failure) {
    checked.pending = pending;
    checked.earlier = history.bearing_on(op);
  }
  if (!has_hang && pending.can_reopen) history.add(op, pending);
  const Case& judged = checked.expected_case->source();
  if (!judged.data.empty() && judged.data[0].has_stored_outputs()) checked.content = content_hash(judged);
  if (!has_failure) checked.expected_case.reset();
  return checked;
}

// For the exception in flight: anything but the user's mistake or a lost worker is Assay's own bug.
std::exception_ptr error_in(const PendingCase& pending) {
  try {
    throw;
  } catch (const BadInput&) {
    return std::current_exception();
  } catch (const std::bad_alloc&) {
    return std::current_exception();
  } catch (const WorkerLost&) {
    return std::current_exception();
  } catch (const std::exception& error) {
    return std::make_exception_ptr(std::logic_error(text("in the case {}: {}", pending.id, error.what())));
  }
}

// Hands out the plan's cases, and puts what comes back in order again.
class Queue {
 public:
  Queue(CasePlan& plan, const std::function<void(Checked)>& collect, const std::function<bool()>& should_stop)
      : plan_(plan), collect_(collect), should_stop_(should_stop) {}

  void work(std::vector<Target>& targets) {
    JobHistory history;
    while (const auto taken = take()) {
      const auto& [position, pending] = *taken;
      std::optional<Checked> checked;
      try {
        checked = check_case(pending, targets, history);
      } catch (const std::exception&) {
        fail(error_in(pending));
        return;
      }
      hand_in(position, std::move(*checked));
    }
  }

  void fail(const std::exception_ptr& error) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    moved_on_.notify_all();
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::optional<std::pair<int64_t, PendingCase>> take() {
    std::unique_lock lock(mutex_);
    moved_on_.wait(lock, [&] {
      return error_ || (taken_ - collected_ < reorder_window && waiting_failures_ < most_waiting_failures);
    });
    std::optional<PendingCase> pending = error_ || should_stop_() ? std::nullopt : plan_.next();
    if (!pending) return std::nullopt;
    return std::pair(taken_++, std::move(*pending));
  }

  // The case whose turn it is leaves `waiting_` before `collected_` moves on, so only one job at a time collects.
  void hand_in(int64_t position, Checked checked) {
    std::unique_lock lock(mutex_);
    if (checked.expected_case) ++waiting_failures_;
    waiting_.emplace(position, std::move(checked));
    while (auto next = waiting_.extract(collected_)) {
      if (next.mapped().expected_case) --waiting_failures_;
      lock.unlock();
      collect_(std::move(next.mapped()));
      lock.lock();
      ++collected_;
      moved_on_.notify_all();
    }
  }

  CasePlan& plan_;
  const std::function<void(Checked)>& collect_;
  const std::function<bool()>& should_stop_;
  std::mutex mutex_;
  std::condition_variable moved_on_;
  std::map<int64_t, Checked> waiting_;
  int64_t taken_ = 0;
  int64_t collected_ = 0;
  int64_t waiting_failures_ = 0;
  std::exception_ptr error_;
};

}  // namespace

Runner::Runner(RunnerOptions options) : options_(std::move(options)), worker_options_(options_.runtimes.size()) {
  for (WorkerOptions& worker : worker_options_) worker.warn = options_.worker.warn;
  first_targets_ = open_targets();
}

Target Runner::open_target(size_t backend, std::chrono::milliseconds timeout, std::stop_token stop) const {
  const auto& [spec, open] = options_.runtimes[backend];
  WorkerOptions worker = worker_options_[backend];
  worker.deadline = timeout;
  worker.stop = std::move(stop);
  Target target(spec, open ? open() : options_.in_process ? open_runtime(spec) : start_worker(spec, worker));
  target.is_strict = options_.is_strict;
  return target;
}

std::vector<Target> Runner::open_targets() const {
  std::vector<Target> targets;
  targets.reserve(options_.runtimes.size());
  for (size_t i = 0; i < options_.runtimes.size(); ++i)
    targets.push_back(open_target(i, options_.worker.deadline, options_.worker.stop));
  return targets;
}

Target Runner::open_another(size_t backend, bool has_short_timeout) const {
  const std::chrono::milliseconds timeout = options_.worker.deadline;
  const auto hurried = std::min(timeout, std::max(shortest_hurried_timeout, timeout / 10));
  try {
    return open_target(backend, has_short_timeout ? hurried : timeout, others_stop_.get_token());
  } catch (const BadInput& error) {
    throw WorkerLost(error.what());
  }
}

std::vector<reports::Result> Runner::probe(const PendingCase& pending) {
  JobHistory history;
  return check_case(pending, first_targets_, history).results;
}

void Runner::run(CasePlan& plan, const std::function<void(Checked)>& collect,
                 const std::function<bool()>& should_stop) {
  Queue queue(plan, collect, should_stop);
  const auto job = [&, limits = current_limits()](bool is_first) {
    const LimitScope scope(limits);
    try {
      std::vector<Target> own_targets = is_first ? std::vector<Target>() : open_targets();
      queue.work(is_first ? first_targets_ : own_targets);
    } catch (const std::exception&) {
      queue.fail(std::current_exception());
    }
  };
  {
    const int64_t jobs = options_.in_process ? 1 : std::min<int64_t>(options_.jobs, plan.size().value_or(INT64_MAX));
    std::vector<std::jthread> others;
    for (int64_t i = 1; i < jobs; ++i) others.emplace_back(job, false);
    job(true);
  }
  queue.rethrow();
}

}  // namespace assay
