#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "backends/worker/descriptor.h"
#include "backends/worker/launch.h"

namespace assay {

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

  // Throws std::system_error.
  explicit ProcessGroup(const Command& command);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  Streams& streams() { return streams_; }

  // How the command ended, such as "exited with status 3". Nothing while it runs.
  std::optional<std::string> ending() const;
  Usage usage() const;

 private:
  void kill_and_reap() const;

  Streams streams_;
  Descriptor lifeline_;
  pid_t watchdog_ = 0;  // Leads the group, and kills it when the lifeline closes.
  pid_t command_ = 0;
};

}  // namespace assay
