#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "backends/worker/descriptor.h"
#include "backends/worker/launch.h"

namespace assay {

class ForkServer;

// A command in a process group of its own, which the terminal's Ctrl-C does not reach. The whole group is killed
// when this object goes, and also when this process dies, however it dies and whatever the command is doing.
class ProcessGroup {
 public:
  // Our ends of the command's standard streams, which are all the descriptors that it has.
  struct Streams {
    Descriptor input;  // A socket, so that sending can do without SIGPIPE.
    Descriptor output;
    Descriptor errors;
  };

  // Of the command's own process. Zero where the system does not tell.
  struct Usage {
    int64_t resident_bytes = 0;
    int64_t descriptors = 0;
  };

  // Of the command and its descendants.
  struct Activity {
    bool is_stopped = false;    // One of them is, as by SIGSTOP.
    bool wants_a_core = false;  // One of their threads is running, or waiting for its turn to.
    std::chrono::milliseconds processor_time{};
  };

  struct Ending {
    std::string words;  // Such as "exited with status 3".
    // By a signal that no faulty code raises: one from a user, a job scheduler or the out-of-memory killer.
    bool is_from_outside = false;
    bool is_deliberate = true;  // By exit() or abort(), and not by a fault of the processor or another signal.
  };

  // Throws std::system_error. The `server`, which must outlive this, may fork the command.
  explicit ProcessGroup(const Command& command, ForkServer* server = nullptr);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  Streams& streams() { return streams_; }

  // Nothing while the command runs.
  std::optional<Ending> ending() const;
  Activity activity() const;
  Usage usage() const;

 private:
  void kill_and_reap() const;

  Streams streams_;
  Descriptor lifeline_;
  pid_t watchdog_ = 0;  // Leads the group, and kills it when the lifeline closes.
  pid_t command_ = 0;
  Descriptor fork_status_;  // Open if the command is the server's child, and not ours.
};

}  // namespace assay
