#pragma once

#include <stop_token>
#include <thread>

namespace assay {

// Turns Ctrl-C and SIGTERM into a stop request, so that the report can be written. If the run has not stopped a few
// seconds later, or at a second Ctrl-C, the process exits as incomplete. A process has at most one of these.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  std::stop_token token() const { return stop_.get_token(); }
  // The run has stopped, and may take its time to write the report.
  static void acknowledge();

 private:
  std::stop_source stop_;
  std::jthread listener_;
};

}  // namespace assay
