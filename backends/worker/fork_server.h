#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "backends/worker/process_group.h"

namespace assay {

// Triage needs a new worker for each crash and each repro, and a Python one takes most of a second to import its
// runtime. So once a backend has had a few workers, one process imports that and forks the later ones.
// For use by many threads. backends/python/assay_worker/fork_server.py is the other end.
class ForkServer {
 public:
  struct Forked {
    pid_t process = 0;
    // Gives an int when the process has ended: its exit status, or its signal negated.
    Descriptor status;
  };

  // A worker in that process group, with these standard streams. None while the server is not ready, or if it has
  // failed: the caller then starts the command itself.
  std::optional<Forked> fork(const Command& command, std::span<const int, 3> streams, pid_t group);

 private:
  bool is_ready(const Command& command);

  std::mutex mutex_;
  std::unique_ptr<ProcessGroup> server_;
  int requests_ = 0;
  bool is_ready_ = false;
};

}  // namespace assay
