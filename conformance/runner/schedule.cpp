#include "conformance/runner/schedule.h"

#include <algorithm>

namespace assay {
namespace {

// For the failures of a run's last moments.
constexpr std::chrono::seconds triage_grace{5};
// So that a long run has findings to show before its end.
constexpr std::chrono::minutes longest_untimed_sweep{5};
constexpr std::chrono::seconds shortest_sweep{1};

}  // namespace

Schedule::Schedule(Time start, std::optional<std::chrono::duration<double>> time, bool has_known) {
  if (time) {
    const auto length = std::chrono::duration_cast<Clock::duration>(*time);
    end_ = start + length;
    last_moment_ = end_ + triage_grace + (has_known ? length : Clock::duration{});
  }
  start_round(start);
}

void Schedule::start_round(Time now) {
  round_start_ = now;
  triage_due_ =
      is_timed() ? now + std::max<Clock::duration>((end_ - now) / 2, shortest_sweep) : now + longest_untimed_sweep;
}

Schedule::Time Schedule::triage_deadline(Time now, bool is_last) const {
  if (!is_timed()) return Time::max();
  // A round that ends early, because the backlog is full, must leave the later sweeps their half.
  return is_last || is_triage_due(now) ? end_ + triage_grace
                                       : std::min(end_ + triage_grace, now + (now - round_start_));
}

}  // namespace assay
