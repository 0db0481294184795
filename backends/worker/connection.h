#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "backends/worker/process_group.h"
#include "backends/worker/protocol.h"
#include "backends/worker/remote_runtime.h"

namespace assay {

// The worker was killed or stopped by a signal that usually comes from outside it.
class WorkerDisturbed : public Error {
 public:
  enum class How { killed, stopped };

  WorkerDisturbed(How how, const std::string& message) : Error(message), how_(how) {}
  How how() const { return how_; }

 private:
  How how_;
};

// One worker process, from its start to its end. Destroying this kills it.
class Connection {
 public:
  Connection(const Command& command, std::stop_token stop, ForkServer* server = nullptr)
      : process_(command, server), stop_(std::move(stop)) {}

  // Throws WorkerCrashed, WorkerTimedOut, WorkerDisturbed, Interrupted or HarnessError, after which the connection is
  // of no more use. The deadline is on the worker's own time (see Stopwatch), and moving the bytes is not part of it.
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
  ProcessGroup::Ending await_ending();
  [[noreturn]] void throw_ending();
  // `event` followed by the last lines that the worker printed.
  std::string with_printing(std::string_view event);
  WorkerCrashed crash(const ProcessGroup::Ending& ending);

  ProcessGroup process_;
  std::stop_token stop_;
  std::string printed_;  // The end of its standard error since the last prepare.
};

}  // namespace assay
