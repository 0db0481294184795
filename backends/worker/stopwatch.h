#pragma once

#include <chrono>
#include <optional>

#include "backends/worker/process_group.h"

namespace assay {

// Measures how long a worker has had to answer. Time in which it could not run is left out: while the machine or Assay
// was paused, while a signal had stopped the worker, and while it waited for a core.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Stopwatch(const ProcessGroup& worker) : worker_(worker) {}

  // Call this every few milliseconds. A longer gap between two calls is taken for a pause.
  void update();
  void reset();

  Clock::duration counted() const { return counted_; }
  // The time in which the worker was stopped while Assay ran.
  Clock::duration stopped() const { return stopped_; }

 private:
  const ProcessGroup& worker_;
  Clock::time_point last_sample_ = Clock::now();
  std::optional<std::chrono::milliseconds> last_processor_time_;
  Clock::duration counted_{};
  Clock::duration stopped_{};
};

}  // namespace assay
