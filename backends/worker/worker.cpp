#include "backends/worker/worker.h"

#include <utility>

#include "backends/worker/remote_runtime.h"
#include "backends/worker/spec_forms.h"
#include "engine/base/limits.h"

namespace assay {
namespace {

// Importing a large framework from a cold disk, or logging in to a board, takes far longer than any case.
constexpr std::chrono::seconds start_deadline{120};

// A worker that leaks is replaced long before it can starve the machine, or fail a case for want of a descriptor.
constexpr ProcessGroup::Usage most_growth{.resident_bytes = int64_t{512} << 20, .descriptors = 256};
// For the leaks that cannot be seen from here: a device's memory, or anything on another machine.
constexpr uint64_t most_models = 20'000;

// A look at a worker's usage costs a tenth as much as a small case. One that has not grown is left alone for longer.
constexpr uint64_t most_models_between_looks = 8;

// The limits on a reply are always sent, so that a worker can describe a huge output without building it.
protocol::Request hello_request() {
  protocol::Request hello{.kind = protocol::Request::Kind::hello, .limits = changed_limits()};
  hello.limits["elements"] = limit_of(Limit::elements);
  hello.limits["message"] = limit_of(Limit::message);
  return hello;
}

}  // namespace

Worker::Worker(const BackendSpec& spec, WorkerOptions options)
    : spec_(spec), options_(std::move(options)), command_(worker_command(spec)) {
  try {
    info_ = start();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw BadInput(text("backend '{}' cannot start: {}", spec_.label, error.what()));
  }
}

Worker::~Worker() {
  if (connection_) connection_->hang_up();
}

Worker::Prepared Worker::prepare(std::string_view onnx_model, const std::vector<Tensor>& sample_inputs,
                                 Deadline deadline, const std::vector<std::string>& switches_off) {
  if (!connection_ || connection_->has_ended() || is_worn_out()) restart();
  const uint64_t id = next_id_++;
  protocol::Request request{protocol::Request::Kind::prepare, id, onnx_model, sample_inputs};
  request.switches_off = switches_off;
  protocol::Reply reply = ask(request, deadline);
  ++held_count_;
  return {id, std::move(reply.implementations)};
}

protocol::Reply Worker::run(uint64_t model_id, protocol::Request request, Deadline deadline) {
  request.model_id = model_id;
  return ask(request, deadline);
}

// It waits for the answer, so that a worker which dies here does not take the next case with it.
std::exception_ptr Worker::release(uint64_t model_id, Deadline deadline) noexcept {
  try {
    if (!holds(model_id)) return nullptr;
    --held_count_;
    ask({protocol::Request::Kind::release, model_id}, deadline);
  } catch (const WorkerLost&) {  // NOLINT(bugprone-empty-catch): the next prepare will say so.
  } catch (const WorkerCrashed&) {
    return std::current_exception();
  } catch (const WorkerTimedOut&) {
    return std::current_exception();
  } catch (const std::exception& error) {
    warn(text("backend '{}' failed to release a model: {}", spec_.label, error.what()));
  }
  return nullptr;
}

void Worker::retry_if_disturbed(const std::function<void()>& request) const {
  try {
    request();
    return;
  } catch (const WorkerDisturbed& error) {
    warn(text("a signal {} a worker of backend '{}'; a new one takes over",
              error.how() == WorkerDisturbed::How::stopped ? "stopped" : "killed", spec_.label));
  }
  try {
    request();
  } catch (const WorkerDisturbed& error) {
    if (error.how() == WorkerDisturbed::How::stopped) throw WorkerTimedOut(error.what());
    throw WorkerCrashed(error.what(), "the worker was killed by SIGKILL or another signal from outside");
  }
}

RuntimeInfo Worker::start() {
  connection_.reset();
  std::unique_ptr<Connection> connection;
  protocol::Reply reply;
  retry_if_disturbed([&] {
    connection.reset();
    connection = std::make_unique<Connection>(
        command_, options_.stop, is_hosted_by(spec_, SpecForm::Host::python) ? options_.fork_server.get() : nullptr);
    reply = connection->exchange(hello_request(), start_deadline);
  });
  if (reply.error) std::rethrow_exception(reply.error);
  if (!reply.info) throw WorkerCrashed("the worker did not say which protocol it speaks");
  connection_ = std::move(connection);
  first_live_id_ = next_id_;
  held_count_ = 0;
  usage_at_start_ = last_usage_ = connection_->usage();
  next_look_id_ = next_id_;
  return *reply.info;
}

void Worker::restart() {
  try {
    start();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw WorkerLost(text("backend '{}' cannot start again: {}", spec_.label, error.what()));
  }
}

bool Worker::is_worn_out() {
  if (held_count_ > 0 || next_id_ < next_look_id_) return false;
  const ProcessGroup::Usage usage = connection_->usage();
  const bool is_steady = next_id_ > first_live_id_ && usage.descriptors <= last_usage_.descriptors &&
                         usage.resident_bytes - last_usage_.resident_bytes < most_growth.resident_bytes / 100;
  next_look_id_ = next_id_ + (is_steady ? most_models_between_looks : 1);
  last_usage_ = usage;
  const int64_t bytes = usage.resident_bytes - usage_at_start_.resident_bytes;
  const int64_t descriptors = usage.descriptors - usage_at_start_.descriptors;
  const bool has_grown = bytes > most_growth.resident_bytes || descriptors > most_growth.descriptors;
  if (has_grown && !std::exchange(has_told_of_growth_, true)) {
    warn(
        text("backend '{}' holds {} MiB and {} open files more than at its start, with no model prepared; it gets a "
             "new worker whenever that happens",
             spec_.label, bytes >> 20, descriptors));
  }
  return has_grown || next_id_ - first_live_id_ >= most_models;
}

protocol::Reply Worker::ask(const protocol::Request& request, Deadline deadline) {
  protocol::Reply reply;
  try {
    reply = connection_->exchange(request, deadline);
  } catch (const Unsupported&) {  // The request is past the limit, and was not sent.
    throw;
  } catch (const WorkerLost&) {
    discard();
    throw;
  } catch (const std::exception&) {
    discard();
    // A lost connection looks like a crash or a hang, until the command fails to start a worker too.
    if (is_hosted_by(spec_, SpecForm::Host::command)) restart();
    throw;
  }
  if (reply.error) std::rethrow_exception(reply.error);
  return reply;
}

}  // namespace assay
