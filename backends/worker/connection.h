#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "backends/worker/process_group.h"
#include "backends/worker/protocol.h"

namespace assay {

// One worker process, from its start to its end. Destroying this kills it.
class Connection {
 public:
  explicit Connection(const Command& command) : process_(command) {}

  // Throws WorkerCrashed, WorkerTimedOut or WorkerLost, after which the connection is of no more use.
  protocol::Reply exchange(const protocol::Request& request, std::chrono::milliseconds deadline);

  bool has_ended() const { return process_.ending().has_value(); }

  ProcessGroup::Usage usage() const { return process_.usage(); }

  // The end of what the worker has printed since the last prepare, as clean text.
  std::string printed();

  // Ends the worker's input and gives it a moment to exit by itself.
  void hang_up();

 private:
  // Waits briefly for the worker, then moves what bytes it can. False if there were none to move.
  bool transfer(std::string_view& unsent, std::string& received);
  void collect_printing();
  std::string await_ending();
  // `event` followed by the last lines that the worker printed.
  std::string with_printing(std::string_view event);

  ProcessGroup process_;
  std::string printed_;  // The end of its standard error since the last prepare.
};

}  // namespace assay
