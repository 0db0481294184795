#include "conformance/runner/runner.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "backends/worker/builtin.h"
#include "backends/worker/remote_runtime.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/features.h"

namespace assay {
namespace {

// How far the jobs may run ahead of a slow case. This bounds the memory of a run.
constexpr int64_t reorder_window = 2048;
// Failures wait with all their tensors, and for a collector that shrinks them one by one.
constexpr int64_t most_waiting_failures = 32;
constexpr std::chrono::milliseconds shortest_hurried_timeout{1000};

// What one job's workers have run, for a failure that turns out to need an earlier case.
class History {
 public:
  void add(const std::string& op, const Ticket& ticket) {
    if (entries_.size() == most_entries) entries_.pop_front();
    entries_.emplace_back(op, ticket);
  }

  // The last few, and before those the ones of this operator.
  std::vector<Ticket> bearing_on(const std::string& op) const {
    std::vector<Ticket> tickets;
    for (auto entry = entries_.rbegin(); entry != entries_.rend() && tickets.size() < most_kept; ++entry) {
      if (tickets.size() < most_of_any_op || entry->first == op) tickets.push_back(entry->second);
    }
    return {tickets.rbegin(), tickets.rend()};
  }

 private:
  static constexpr size_t most_entries = 16'384;
  static constexpr size_t most_kept = 256;
  static constexpr size_t most_of_any_op = 32;

  std::deque<std::pair<std::string, Ticket>> entries_;
};

Target open_target(const BackendSpec& spec, const RunnerOptions& options, std::chrono::milliseconds timeout) {
  return {spec, options.in_process ? open_runtime(spec) : start_worker(spec, timeout)};
}

reports::Result result_of(const Case& checked, const Strings& features, const Target& target, const Trial& trial) {
  return {.case_id = checked.id,
          .suite = checked.suite,
          .op = checked.op,
          .variant = checked.variant,
          .dtype = checked.dtype ? std::string(printable(*checked.dtype)) : "",
          .ops = checked.ops,
          .features = features,
          .backend = target.spec.label,
          .verdict = trial.verdict,
          .implementations = trial.implementations,
          .expanded = trial.delivery.expanded};
}

Checked check(const Ticket& ticket, std::vector<Target>& targets, History& history) {
  Checked checked{.judge = ticket.open()};
  const Strings features = features_of(checked.judge->judged(), checked.judge->graph());
  bool has_failure = false;
  bool has_hang = false;
  for (Target& target : targets) {
    const Trial trial = try_case(*checked.judge, target);
    has_failure = has_failure || reports::is_failure(trial.verdict.status);
    checked.results.push_back(result_of(checked.judge->judged(), features, target, trial));
    has_hang = has_hang || trial.verdict.status == reports::Status::timeout;
  }
  const std::string& op = checked.judge->judged().op;
  if (has_failure) checked.earlier = history.bearing_on(op);
  if (!has_hang && ticket.can_reopen) history.add(op, ticket);
  const Case& judged = checked.judge->judged();
  if (!judged.data.empty() && judged.data[0].stored_outputs) checked.content = content_hash(judged);
  if (!has_failure) checked.judge.reset();
  return checked;
}

// For the exception in flight: anything but the user's mistake or a lost worker is Assay's own bug.
std::exception_ptr error_in(const Ticket& ticket) {
  try {
    throw;
  } catch (const BadInput&) {
    return std::current_exception();
  } catch (const std::bad_alloc&) {
    return std::current_exception();
  } catch (const WorkerLost&) {
    return std::current_exception();
  } catch (const std::exception& error) {
    return std::make_exception_ptr(std::logic_error(text("in the case {}: {}", ticket.id, error.what())));
  }
}

// Hands out the plan's cases, and puts what comes back in order again.
class Queue {
 public:
  Queue(CasePlan& plan, const std::function<void(Checked)>& collect, const std::function<bool()>& should_stop)
      : plan_(plan), collect_(collect), should_stop_(should_stop) {}

  void work(std::vector<Target>& targets) {
    History history;
    while (const auto taken = take()) {
      const auto& [position, ticket] = *taken;
      std::optional<Checked> checked;
      try {
        checked = check(ticket, targets, history);
      } catch (const std::exception&) {
        fail(error_in(ticket));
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
  std::optional<std::pair<int64_t, Ticket>> take() {
    std::unique_lock lock(mutex_);
    moved_on_.wait(lock, [&] {
      return error_ || (taken_ - collected_ < reorder_window && waiting_failures_ < most_waiting_failures);
    });
    std::optional<Ticket> ticket = error_ || should_stop_() ? std::nullopt : plan_.next();
    if (!ticket) return std::nullopt;
    return std::pair(taken_++, std::move(*ticket));
  }

  // The case whose turn it is leaves `waiting_` before `collected_` moves on, so only one job at a time collects.
  void hand_in(int64_t position, Checked checked) {
    std::unique_lock lock(mutex_);
    if (checked.judge) ++waiting_failures_;
    waiting_.emplace(position, std::move(checked));
    while (auto next = waiting_.extract(collected_)) {
      if (next.mapped().judge) --waiting_failures_;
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

Runner::Runner(RunnerOptions options) : options_(std::move(options)), first_targets_(open_targets()) {}

std::vector<Target> Runner::open_targets() const {
  std::vector<Target> targets;
  targets.reserve(options_.backends.size());
  for (const BackendSpec& spec : options_.backends) targets.push_back(open_target(spec, options_, options_.timeout));
  return targets;
}

Target Runner::open_another(size_t backend, bool is_hurried) const {
  const auto hurried = std::min(options_.timeout, std::max(shortest_hurried_timeout, options_.timeout / 10));
  try {
    return open_target(options_.backends[backend], options_, is_hurried ? hurried : options_.timeout);
  } catch (const BadInput& error) {
    throw WorkerLost(error.what());
  }
}

void Runner::run(CasePlan& plan, const std::function<void(Checked)>& collect,
                 const std::function<bool()>& should_stop) {
  Queue queue(plan, collect, should_stop);
  const auto job = [&](bool is_first) {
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
