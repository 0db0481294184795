#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

#include "backends/worker/spec.h"
#include "engine/backend/runtime.h"

namespace assay {

// The worker died, or sent what is no reply. The message holds the signal or status, and the last lines it printed.
class WorkerCrashed : public Error {
 public:
  explicit WorkerCrashed(const std::string& message) : WorkerCrashed(message, message) {}
  WorkerCrashed(const std::string& message, std::string signature) : Error(message), signature_(std::move(signature)) {}

  // What tells one crash from another: how the worker ended, and on a second line its last words, if they are the
  // cause.
  const std::string& signature() const { return signature_; }

 private:
  std::string signature_;
};

// The worker missed its deadline, and has been killed.
class WorkerTimedOut : public Error {
 public:
  using Error::Error;
};

// A backend that had served before cannot start again, or has stopped working even in new workers, as when its device
// is lost. That is no case's fault.
class WorkerLost : public Error {
 public:
  using Error::Error;
};

// The caller has asked to stop, so the wait for a worker was given up.
class Interrupted : public WorkerLost {
 public:
  Interrupted() : WorkerLost("interrupted") {}
};

// The workers of one backend share a control: a model that one of them has handled. See control.h.
class Control;
std::shared_ptr<Control> make_control();
// And the process that forks them, if they are in Python. See fork_server.h.
class ForkServer;
std::shared_ptr<ForkServer> make_fork_server();

struct WorkerOptions {
  std::chrono::milliseconds deadline{10'000};  // For each prepare and each run.
  std::shared_ptr<Control> control = make_control();
  std::shared_ptr<ForkServer> fork_server = make_fork_server();
  std::stop_token stop;
  // Told of trouble that costs no case, such as a worker that leaks and is replaced.
  std::function<void(const std::string&)> warn = [](const std::string& /*warning*/) {};
};

// A runtime in a long-lived worker process, for use by one thread at a time. The worker starts now, and BadInput says
// why it cannot. After a crash or a timeout the next prepare starts a new worker.
// The worker's errors arrive as the types that Runtime names, and its other failures as DeviceError. An error arrives
// only once the backend has shown that it still handles a model that it accepted before; otherwise WorkerLost does.
std::unique_ptr<Runtime> start_worker(const BackendSpec& spec, const WorkerOptions& options = {});

// A model is released by its destructor, which cannot throw. This throws WorkerCrashed or WorkerTimedOut if the last
// release ended so, as it often does after a kernel has written past a buffer. It does nothing for any other runtime.
void throw_if_release_failed(Runtime& runtime);

// The end of what a worker has printed since its last prepare. Empty for any other runtime.
std::string printed_by(Runtime& runtime);

}  // namespace assay
