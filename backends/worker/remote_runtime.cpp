#include "backends/worker/remote_runtime.h"

#include <cstdio>
#include <utility>

#include "backends/worker/connection.h"
#include "backends/worker/spec_forms.h"
#include "engine/base/limits.h"

namespace assay {
namespace {

using protocol::Reply;
using protocol::Request;

// Importing a large framework from a cold disk, or logging in to a board, takes far longer than any case.
constexpr std::chrono::seconds start_deadline{120};

// A worker that leaks is replaced long before it can starve the machine, or fail a case for want of a descriptor.
constexpr ProcessGroup::Usage most_growth{.resident_bytes = int64_t{512} << 20, .descriptors = 256};
// For the leaks that cannot be seen from here: a device's memory, or anything on another machine.
constexpr uint64_t most_models = 20'000;

class RemoteRuntime final : public Runtime {
 public:
  RemoteRuntime(const BackendSpec& spec, std::chrono::milliseconds deadline)
      : spec_(spec), command_(worker_command(spec)), deadline_(deadline) {
    try {
      info_ = start();
    } catch (const std::runtime_error& error) {
      throw BadInput(text("backend '{}' cannot start: {}", spec_.label, error.what()));
    }
  }

  ~RemoteRuntime() override {
    if (connection_) connection_->hang_up();
  }

  RuntimeInfo info() const override { return info_; }
  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> sample_inputs) override;

  std::string printed() { return connection_ ? connection_->printed() : ""; }

  std::vector<Tensor> run(uint64_t model_id, std::span<const Tensor> inputs, std::byte poison) {
    if (!holds(model_id)) throw WorkerCrashed("the worker that prepared this model has ended");
    return ask({Request::Kind::run, model_id, {}, {inputs.begin(), inputs.end()}, poison}).outputs;
  }

  // It waits for the answer, so that a worker which dies here does not take the next case with it.
  void release(uint64_t model_id) noexcept {
    try {
      if (!holds(model_id)) return;
      --held_count_;
      ask({Request::Kind::release, model_id});
    } catch (const WorkerLost&) {  // NOLINT(bugprone-empty-catch): the next prepare will say so.
    } catch (const std::exception& error) {
      std::fprintf(stderr, "warning: backend '%s' failed to release a model: %s\n", spec_.label.c_str(), error.what());
    }
  }

 private:
  bool holds(uint64_t model_id) const { return connection_ && model_id >= first_live_id_; }

  RuntimeInfo start() {
    connection_.reset();
    auto connection = std::make_unique<Connection>(command_);
    const Reply reply =
        connection->exchange({.kind = Request::Kind::hello, .limits = changed_limits()}, start_deadline);
    if (reply.error) std::rethrow_exception(reply.error);
    if (!reply.info) throw WorkerCrashed("the worker did not say which protocol it speaks");
    connection_ = std::move(connection);
    first_live_id_ = next_id_;
    held_count_ = 0;
    usage_at_start_ = connection_->usage();
    return *reply.info;
  }

  bool is_worn_out() {
    if (held_count_ > 0) return false;
    const ProcessGroup::Usage usage = connection_->usage();
    const int64_t bytes = usage.resident_bytes - usage_at_start_.resident_bytes;
    const int64_t descriptors = usage.descriptors - usage_at_start_.descriptors;
    const bool has_grown = bytes > most_growth.resident_bytes || descriptors > most_growth.descriptors;
    if (has_grown && !std::exchange(has_told_of_growth_, true)) {
      std::fputs(text("warning: backend '{}' holds {} MiB and {} open files more than at its start, with no model "
                      "prepared; it gets a new worker whenever that happens\n",
                      spec_.label, bytes >> 20, descriptors)
                     .c_str(),
                 stderr);
    }
    return has_grown || next_id_ - first_live_id_ >= most_models;
  }

  void restart() {
    try {
      start();
    } catch (const std::runtime_error& error) {
      throw WorkerLost(text("backend '{}' cannot start again: {}", spec_.label, error.what()));
    }
  }

  // A lost connection looks like a crash or a hang, until the command fails to start a worker too.
  void discard_worker() {
    connection_.reset();
    if (is_hosted_by(spec_, SpecForm::Host::command)) restart();
  }

  Reply ask(const Request& request) {
    Reply reply;
    try {
      reply = connection_->exchange(request, deadline_);
    } catch (const WorkerCrashed&) {
      discard_worker();
      throw;
    } catch (const WorkerLost&) {
      connection_.reset();
      throw;
    } catch (const WorkerTimedOut&) {
      discard_worker();
      throw;
    }
    if (reply.error) std::rethrow_exception(reply.error);
    return reply;
  }

  BackendSpec spec_;
  Command command_;
  std::chrono::milliseconds deadline_;
  RuntimeInfo info_;
  std::unique_ptr<Connection> connection_;
  uint64_t next_id_ = 0;
  uint64_t first_live_id_ = 0;  // Earlier models went with earlier workers.
  int64_t held_count_ = 0;
  ProcessGroup::Usage usage_at_start_;
  bool has_told_of_growth_ = false;
};

class RemoteModel final : public PreparedModel {
 public:
  RemoteModel(RemoteRuntime& runtime, uint64_t id, std::vector<std::string> implementations)
      : runtime_(runtime), id_(id), implementations_(std::move(implementations)) {}
  RemoteModel(const RemoteModel&) = delete;
  RemoteModel& operator=(const RemoteModel&) = delete;
  ~RemoteModel() override { runtime_.release(id_); }

  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) override {
    return runtime_.run(id_, inputs, poison);
  }
  std::vector<std::string> implementations() const override { return implementations_; }

 private:
  RemoteRuntime& runtime_;
  uint64_t id_;
  std::vector<std::string> implementations_;
};

std::unique_ptr<PreparedModel> RemoteRuntime::prepare(std::string_view onnx_model,
                                                      std::span<const Tensor> sample_inputs) {
  if (!connection_ || connection_->has_ended() || is_worn_out()) restart();
  const uint64_t id = next_id_++;
  Reply reply = ask({Request::Kind::prepare, id, onnx_model, {sample_inputs.begin(), sample_inputs.end()}});
  ++held_count_;
  return std::make_unique<RemoteModel>(*this, id, std::move(reply.implementations));
}

}  // namespace

std::unique_ptr<Runtime> start_worker(const BackendSpec& spec, std::chrono::milliseconds deadline) {
  return std::make_unique<RemoteRuntime>(spec, deadline);
}

std::string printed_by(Runtime& runtime) {
  auto* remote = dynamic_cast<RemoteRuntime*>(&runtime);
  return remote != nullptr ? remote->printed() : "";
}

}  // namespace assay
