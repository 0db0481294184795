#include "backends/worker/remote_runtime.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "backends/worker/control.h"
#include "backends/worker/encoded_tensors.h"
#include "backends/worker/worker.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

// A backend that fails at random may fail the control by chance, but hardly in so many new workers in a row.
constexpr int new_workers_tried = 3;

template <class... Types>
bool is_one_of(const Error& error) {
  return (... || (dynamic_cast<const Types*>(&error) != nullptr));
}

bool ends_the_worker(const Error& error) { return is_one_of<WorkerCrashed, WorkerTimedOut>(error); }

bool may_be_a_lost_device(const Error& error) {
  return ends_the_worker(error) || is_one_of<Unsupported, InvalidGraph, DeviceError>(error);
}

std::string_view first_line(std::string_view words) { return words.substr(0, words.find('\n')); }

// A runtime whose errors are about the model that it was given: each is passed on only once the worker has shown, on
// the control, that it still works.
class RemoteRuntime final : public Runtime {
 public:
  // A model, and what is needed to prepare it again in a new worker.
  struct Model {
    Recording recording;  // With its last run that succeeded.
    Worker::Prepared prepared;
  };

  RemoteRuntime(const BackendSpec& spec, const WorkerOptions& options)
      : worker_(spec, options), control_(options.control), deadline_(options.deadline) {}

  RuntimeInfo info() const override { return worker_.info(); }
  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> sample_inputs) override {
    return prepare_without({}, onnx_model, sample_inputs);
  }
  std::unique_ptr<PreparedModel> prepare_without(const std::vector<std::string>& switches, std::string_view onnx_model,
                                                 std::span<const Tensor> sample_inputs) override;

  protocol::Reply run(Model& model, const protocol::Request& request) {
    protocol::Reply reply;
    const auto ask = [&] {
      if (!worker_.holds(model.prepared.id)) restore(model);
      reply = worker_.run(model.prepared.id, request, deadline_);
    };
    // If the model before this one is what broke the worker, that is the backend's bug and must show again.
    ask_with_control(ask, [&] {
      if (previous_) previous_->replay(worker_);
      ask();
    });
    const bool has_run_before = model.recording.run.has_value();
    model.recording.run = request;
    // A case runs again only if its first outputs were right, so this is no model on which the backend runs wild.
    if (has_run_before) offer_as_control(model.recording, reply.outputs);
    return reply;
  }

  void release(Model& model) noexcept {
    previous_.reset();
    if (model.recording.run && worker_.holds(model.prepared.id)) previous_ = std::move(model.recording);
    release_failure_ = worker_.release(model.prepared.id, deadline_);
  }

  void throw_if_release_failed() {
    const std::exception_ptr failure = std::exchange(release_failure_, nullptr);
    if (!failure) return;
    if (const std::optional<Recording> control = control_->get()) require_working_backend(*control);
    std::rethrow_exception(failure);
  }

  std::string printed() { return printed_before_control_ ? *printed_before_control_ : worker_.printed(); }

 private:
  void restore(Model& model) {
    const Recording& recording = model.recording;
    model.prepared = worker_.prepare(*recording.onnx_model, recording.sample_inputs, deadline_, recording.switches_off);
    if (recording.run) worker_.run(model.prepared.id, *recording.run, deadline_);
  }

  // A run with nothing to compute may not reach the device at all.
  void offer_as_control(const Recording& recording, const std::vector<Tensor>& outputs) {
    const auto is_empty = [](const Tensor& tensor) { return tensor.size() == 0; };
    if (outputs.empty() || std::ranges::any_of(outputs, is_empty)) return;
    if (std::ranges::any_of(recording.run->inputs, is_empty)) return;
    size_t output_bytes = 0;
    for (const Tensor& output : outputs) output_bytes += output.bytes().size();
    control_->offer(recording, output_bytes);
  }

  // Calls `ask`. If that fails and the worker then fails the control too, calls `ask_new_worker` on a new one.
  void ask_with_control(const std::function<void()>& ask, const std::function<void()>& ask_new_worker) {
    printed_before_control_.reset();
    release_failure_ = nullptr;
    try {
      worker_.retry_if_disturbed(ask);
      unchecked_refusals_ = 0;
      return;
    } catch (const Error& error) {
      if (!may_be_a_lost_device(error)) throw;
      const std::optional<Recording> control = control_->get();
      if (!control) {
        unchecked_refusals_ = ends_the_worker(error) ? 0 : unchecked_refusals_ + 1;
        throw;
      }
      if (ends_the_worker(error)) {
        require_working_backend(*control);
        throw;
      }
      printed_before_control_ = worker_.printed();
      const std::optional<std::string> failure = try_control(*control);
      if (!failure) throw;
      replace_broken_worker(*failure);
    }

    printed_before_control_.reset();
    try {
      worker_.retry_if_disturbed(ask_new_worker);
    } catch (const Error& error) {
      printed_before_control_ = worker_.printed();
      if (may_be_a_lost_device(error)) require_working_backend(control_->get().value());
      throw;
    }
  }

  // What went wrong, or nothing if the worker passes.
  std::optional<std::string> try_control(const Recording& control) {
    try {
      worker_.retry_if_disturbed([&] { control.replay(worker_); });
    } catch (const WorkerLost&) {
      throw;
    } catch (const Error& error) {
      return std::string(first_line(error.what()));
    }
    unchecked_refusals_ = 0;
    return std::nullopt;
  }

  void replace_broken_worker(const std::string& failure) {
    worker_.discard();
    if (unchecked_refusals_ > 0) {
      throw WorkerLost(
          text("a worker of backend '{}' fails on a model that another accepts, so its {} earlier "
               "refusals prove nothing: {}",
               worker_.label(), unchecked_refusals_, failure));
    }
    if (std::exchange(has_told_of_broken_worker_, true)) return;
    worker_.warn(text(
        "backend '{}' began to fail on a model that it had accepted; it gets a new worker whenever that happens: {:?}",
        worker_.label(), failure));
  }

  // Leaves a worker that has passed the control, or throws WorkerLost.
  void require_working_backend(const Recording& control) {
    for (int replaced = 0; const std::optional<std::string> failure = try_control(control); ++replaced) {
      worker_.discard();
      if (replaced < new_workers_tried) continue;
      throw WorkerLost(
          text("backend '{}' now fails on a model that it had accepted, in new workers too; its device "
               "may be lost: {}",
               worker_.label(), *failure));
    }
  }

  Worker worker_;
  std::shared_ptr<Control> control_;
  Worker::Deadline deadline_;
  std::optional<Recording> previous_;  // The model released last, if it ran.
  std::optional<std::string> printed_before_control_;
  std::exception_ptr release_failure_;
  // Those from before the backend had accepted anything. The worker's first success vouches for them.
  int64_t unchecked_refusals_ = 0;
  bool has_told_of_broken_worker_ = false;
};

class RemoteModel final : public PreparedModel {
 public:
  RemoteModel(RemoteRuntime& runtime, RemoteRuntime::Model model) : runtime_(runtime), model_(std::move(model)) {}
  RemoteModel(const RemoteModel&) = delete;
  RemoteModel& operator=(const RemoteModel&) = delete;
  ~RemoteModel() override { runtime_.release(model_); }

  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) override {
    const protocol::Request request{
        .kind = protocol::Request::Kind::run, .inputs = {inputs.begin(), inputs.end()}, .poison = poison};
    return runtime_.run(model_, request).outputs;
  }

  std::vector<std::string> run_encoded(std::span<const std::string> inputs) override {
    if (!runtime_.info().takes_encoded_values) return PreparedModel::run_encoded(inputs);
    const protocol::Request request{.kind = protocol::Request::Kind::run,
                                    .encoded = std::vector<std::string>(inputs.begin(), inputs.end())};
    return runtime_.run(model_, request).encoded;
  }

  std::vector<std::string> implementations() const override { return model_.prepared.implementations; }

 private:
  RemoteRuntime& runtime_;
  RemoteRuntime::Model model_;
};

std::unique_ptr<PreparedModel> RemoteRuntime::prepare_without(const std::vector<std::string>& switches,
                                                              std::string_view onnx_model,
                                                              std::span<const Tensor> sample_inputs) {
  const auto is_low_bit_tensor = [](const Tensor& input) { return is_low_bit(input.dtype()); };
  const bool must_encode = !worker_.info().takes_low_bit_tensors &&
                           (std::ranges::any_of(sample_inputs, is_low_bit_tensor) || has_low_bit_ports(onnx_model));
  if (must_encode && !worker_.info().takes_encoded_values) {
    throw Unsupported(Why::dtype, "its worker takes no tensors of low-bit types");
  }
  if (must_encode) sample_inputs = {};
  Model model{.recording = {.onnx_model = std::make_shared<const std::string>(onnx_model),
                            .sample_inputs = {sample_inputs.begin(), sample_inputs.end()},
                            .deadline = deadline_,
                            .switches_off = switches}};
  const auto ask = [&] {
    const Control::Preparing preparing(*control_);
    model.prepared = worker_.prepare(onnx_model, model.recording.sample_inputs, deadline_, switches);
    control_->offer(model.recording);
  };
  ask_with_control(ask, ask);
  std::unique_ptr<PreparedModel> prepared = std::make_unique<RemoteModel>(*this, std::move(model));
  return must_encode ? with_encoded_tensors(std::move(prepared)) : std::move(prepared);
}

}  // namespace

std::unique_ptr<Runtime> start_worker(const BackendSpec& spec, const WorkerOptions& options) {
  return std::make_unique<RemoteRuntime>(spec, options);
}

void throw_if_release_failed(Runtime& runtime) {
  if (auto* remote = dynamic_cast<RemoteRuntime*>(&runtime)) remote->throw_if_release_failed();
}

std::string printed_by(Runtime& runtime) {
  auto* remote = dynamic_cast<RemoteRuntime*>(&runtime);
  return remote != nullptr ? remote->printed() : "";
}

}  // namespace assay
