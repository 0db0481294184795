#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/worker/worker.h"

// A backend that has lost its device answers every model with an error, and nothing in an error says whether the model
// or the device is the cause. So the worker is given a control: a model that the backend has handled before.
namespace assay {

// Requests that a worker has carried out, kept so that they can be sent again.
struct Recording {
  std::shared_ptr<const std::string> onnx_model;
  std::vector<Tensor> sample_inputs;
  std::optional<protocol::Request> run;
  Worker::Deadline deadline{};
  std::vector<std::string> switches_off;

  // Prepares, runs and releases the model. Throws what the worker's requests throw.
  void replay(Worker& worker) const;
};

// The control of one backend. All its workers share it, so one that is broken from its start is found out too.
class Control {
 public:
  // Marks a `prepare` under way, which may be about to yield the first control.
  class Preparing {
   public:
    explicit Preparing(Control& control);
    Preparing(const Preparing&) = delete;
    Preparing& operator=(const Preparing&) = delete;
    ~Preparing();

   private:
    Control& control_;
  };

  // The control is repeated for every refusal, so the smallest is kept. One with a run beats one without.
  void offer(const Recording& candidate, size_t output_bytes = 0);

  // Nothing if no worker has accepted a model yet. Before it says so, it waits for those that are preparing one.
  std::optional<Recording> get();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Recording> best_;
  size_t best_bytes_ = 0;
  int preparing_ = 0;
};

}  // namespace assay
