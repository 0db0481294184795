#include "backends/worker/stopwatch.h"

#include <algorithm>

namespace assay {
namespace {

// Most requests are answered before the first sample, and so cost no look at /proc.
constexpr std::chrono::milliseconds sample_interval{100};

}  // namespace

void Stopwatch::update() {
  const Clock::time_point now = Clock::now();
  if (now - last_sample_ < sample_interval) return;
  const Clock::duration passed = std::min<Clock::duration>(now - last_sample_, 2 * sample_interval);
  const ProcessGroup::Activity activity = worker_.activity();
  const Clock::duration computed = activity.processor_time - last_processor_time_.value_or(activity.processor_time);
  last_sample_ = now;
  last_processor_time_ = activity.processor_time;

  if (activity.is_stopped) {
    stopped_ += passed;
  } else if (activity.wants_a_core) {
    // On a busy machine, a worker that gets a tenth of a core is given ten times as long.
    counted_ += std::clamp(computed, Clock::duration::zero(), passed);
  } else {
    counted_ += passed;
  }
}

void Stopwatch::reset() {
  last_sample_ = Clock::now();
  last_processor_time_.reset();
  counted_ = stopped_ = {};
}

}  // namespace assay
