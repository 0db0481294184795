#pragma once

#include <chrono>
#include <memory>

#include "backends/worker/spec.h"
#include "engine/backend/runtime.h"

namespace assay {

// The worker died, or sent what is no reply. The message holds the signal or status, and the last lines it printed.
class WorkerCrashed : public Error {
 public:
  using Error::Error;
};

// The worker missed its deadline, and has been killed.
class WorkerTimedOut : public Error {
 public:
  using Error::Error;
};

// A worker that had served before cannot be started again, which is no case's fault.
class WorkerLost : public Error {
 public:
  using Error::Error;
};

// A runtime in a long-lived worker process, for use by one thread at a time. The worker starts now, and BadInput says
// why it cannot. Each prepare and run has `deadline`; after a crash or a timeout the next prepare starts a new worker.
// The worker's errors arrive as the types that Runtime names, and its other failures as DeviceError.
std::unique_ptr<Runtime> start_worker(const BackendSpec& spec, std::chrono::milliseconds deadline);

// The end of what a worker has printed since its last prepare. Empty for any other runtime.
std::string printed_by(Runtime& runtime);

// From now on every wait for a worker in this process throws WorkerLost. A signal handler may call it.
void abandon_workers();

}  // namespace assay
