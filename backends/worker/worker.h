#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "backends/worker/connection.h"
#include "backends/worker/spec.h"

namespace assay {

// A backend's worker process, and the ones that replace it after a crash, a timeout or a leak.
// Requests throw what Connection::exchange throws, or the error that the worker replied with.
class Worker {
 public:
  using Deadline = std::chrono::milliseconds;

  struct Prepared {
    uint64_t id = 0;
    std::vector<std::string> implementations;
  };

  // Throws BadInput if the first process cannot start.
  Worker(const BackendSpec& spec, WorkerOptions options);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  const RuntimeInfo& info() const { return info_; }
  const std::string& label() const { return spec_.label; }
  std::string printed() { return connection_ ? connection_->printed() : ""; }

  // Starts a new process if one is needed, and throws WorkerLost if it cannot.
  Prepared prepare(std::string_view onnx_model, const std::vector<Tensor>& sample_inputs, Deadline deadline,
                   const std::vector<std::string>& switches_off = {});
  // False once the process that prepared the model has gone.
  bool holds(uint64_t model_id) const { return connection_ && model_id >= first_live_id_; }
  // Takes a request of the kind `run`, for a model that it holds.
  protocol::Reply run(uint64_t model_id, protocol::Request request, Deadline deadline);
  // Returns the crash or the timeout, if it ends so.
  std::exception_ptr release(uint64_t model_id, Deadline deadline) noexcept;

  // Kills the process. The next prepare starts another.
  void discard() { connection_.reset(); }

  void warn(const std::string& warning) const { options_.warn(warning); }

  // Calls `request`, and once more if the worker was disturbed. Twice on one request is the backend's own doing, as
  // when a case makes it take all the memory: that is a crash or a timeout.
  void retry_if_disturbed(const std::function<void()>& request) const;

 private:
  RuntimeInfo start();
  void restart();
  bool is_worn_out();
  protocol::Reply ask(const protocol::Request& request, Deadline deadline);

  BackendSpec spec_;
  WorkerOptions options_;
  Command command_;
  RuntimeInfo info_;
  std::unique_ptr<Connection> connection_;
  uint64_t next_id_ = 0;
  uint64_t first_live_id_ = 0;  // Earlier models went with earlier processes.
  int64_t held_count_ = 0;
  ProcessGroup::Usage usage_at_start_;
  ProcessGroup::Usage last_usage_;
  uint64_t next_look_id_ = 0;  // Its usage is not looked at before this model.
  bool has_told_of_growth_ = false;
};

}  // namespace assay
