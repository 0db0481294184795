#include "backends/worker/control.h"

#include <utility>

namespace assay {

void Recording::replay(Worker& worker) const {
  const uint64_t id = worker.prepare(*onnx_model, sample_inputs, deadline, switches_off).id;
  try {
    if (run) worker.run(id, *run, deadline);
  } catch (const std::exception&) {
    worker.release(id, deadline);
    throw;
  }
  worker.release(id, deadline);
}

std::shared_ptr<Control> make_control() { return std::make_shared<Control>(); }

Control::Preparing::Preparing(Control& control) : control_(control) {
  const std::lock_guard lock(control_.mutex_);
  ++control_.preparing_;
}

Control::Preparing::~Preparing() {
  const std::lock_guard lock(control_.mutex_);
  --control_.preparing_;
  control_.changed_.notify_all();
}

void Control::offer(const Recording& candidate, size_t output_bytes) {
  size_t bytes = candidate.onnx_model->size() + output_bytes;
  for (const Tensor& input : candidate.sample_inputs) bytes += input.bytes().size();
  const std::lock_guard lock(mutex_);
  if (best_ && std::pair(!best_->run, best_bytes_) <= std::pair(!candidate.run, bytes)) return;
  best_ = candidate;
  best_bytes_ = bytes;
}

std::optional<Recording> Control::get() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return best_ || preparing_ == 0; });
  return best_;
}

}  // namespace assay
