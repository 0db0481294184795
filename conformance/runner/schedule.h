#pragma once

#include <chrono>
#include <optional>

namespace assay {

// Shares a run's time between the sweep, which runs cases, and the triage of the failures that the sweep has met.
// A run is a series of rounds, each a sweep and then a triage. Without a time limit, triage takes as long as it needs.
class Schedule {
 public:
  using Clock = std::chrono::steady_clock;
  using Time = Clock::time_point;

  // `has_known` says that some known failures apply.
  Schedule(Time start, std::optional<std::chrono::duration<double>> time, bool has_known);

  bool is_timed() const { return end_ != Time::max(); }
  // No case starts after this.
  Time end() const { return end_; }
  // Whatever triage is doing then is given up. Only an experiment can tell that a known failure covers a case, and
  // one that is filed without it fails the run. So such cases get as long again.
  Time last_moment() const { return last_moment_; }

  // Whether the sweep has had its share of this round, if failures are waiting.
  bool is_triage_due(Time now) const { return now >= triage_due_; }
  // Until when a triage that starts now may take up further failures. `is_last` says that the sweep is over.
  Time triage_deadline(Time now, bool is_last) const;
  void start_round(Time now);

 private:
  Time end_ = Time::max();
  Time last_moment_ = Time::max();
  Time round_start_;
  Time triage_due_;
};

}  // namespace assay
