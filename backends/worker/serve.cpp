#include "backends/worker/serve.h"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "backends/worker/descriptor.h"
#include "backends/worker/protocol.h"
#include "engine/base/limits.h"

namespace assay {
namespace {

using protocol::Reply;
using protocol::Request;

// Takes standard input and output out of the reach of all other code in the process.
class ParentLink {
 public:
  ParentLink() : requests_(duplicate(STDIN_FILENO)), replies_(duplicate(STDOUT_FILENO)) {
    const Descriptor nothing(checked(open("/dev/null", O_RDONLY), "/dev/null"));
    checked(dup2(nothing.number(), STDIN_FILENO), "dup2");
    checked(dup2(STDERR_FILENO, STDOUT_FILENO), "dup2");
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // So that the last words before a crash get out.
  }

  // Nothing at the end of the input.
  std::optional<std::string> receive() const {
    std::string frame;
    for (size_t filled = 0; const size_t missing = protocol::missing_bytes({frame.data(), filled});) {
      frame.resize(filled + missing);
      const ssize_t count = checked(TEMP_FAILURE_RETRY(read(requests_.number(), &frame[filled], missing)), "read");
      if (count == 0 && filled == 0) return std::nullopt;
      if (count == 0) throw protocol::Malformed("a frame that is cut short");
      filled += count;
    }
    return frame;
  }

  void send(std::string_view frame) const {
    while (!frame.empty()) {
      frame.remove_prefix(checked(TEMP_FAILURE_RETRY(write(replies_.number(), frame.data(), frame.size())), "write"));
    }
  }

 private:
  static int duplicate(int stream) { return checked(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "fcntl"); }

  Descriptor requests_;
  Descriptor replies_;
};

class Server {
 public:
  explicit Server(std::function<Runtime&()> runtime) : runtime_(std::move(runtime)) {}

  std::string answer(std::string_view frame) {
    try {
      return protocol::encode(carry_out(protocol::decode_request(frame)));
    } catch (...) {
      return protocol::encode(Reply{.error = std::current_exception()});
    }
  }

 private:
  Reply carry_out(const Request& request) {
    Reply reply;
    switch (request.kind) {
      case Request::Kind::hello:
        for (const auto& [name, value] : request.limits) set_limit(name, value);
        reply.info = runtime_().info();
        break;
      case Request::Kind::prepare:
        models_[request.model_id] =
            request.switches_off.empty()
                ? runtime_().prepare(request.onnx_model, request.inputs)
                : runtime_().prepare_without(request.switches_off, request.onnx_model, request.inputs);
        reply.implementations = model(request.model_id).implementations();
        break;
      case Request::Kind::run:
        if (request.encoded) {
          reply.encoded = model(request.model_id).run_encoded(*request.encoded);
        } else {
          reply.outputs = model(request.model_id).run(request.inputs, request.poison);
        }
        break;
      case Request::Kind::release: models_.erase(request.model_id); break;
    }
    return reply;
  }

  PreparedModel& model(uint64_t id) const {
    const auto found = models_.find(id);
    if (found == models_.end() || !found->second) throw protocol::Malformed(text("model {} is not prepared", id));
    return *found->second;
  }

  std::function<Runtime&()> runtime_;
  std::map<uint64_t, std::unique_ptr<PreparedModel>> models_;
};

int answer_requests(std::function<Runtime&()> runtime) {
  try {
    const ParentLink parent;
    Server server(std::move(runtime));
    while (const std::optional<std::string> frame = parent.receive()) parent.send(server.answer(*frame));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "the worker cannot go on: %s\n", error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace

int serve(Runtime& runtime) {
  return answer_requests([&]() -> Runtime& { return runtime; });
}

int serve(const std::function<std::unique_ptr<Runtime>()>& open) {
  std::unique_ptr<Runtime> runtime;
  return answer_requests([&]() -> Runtime& {
    if (!runtime) runtime = open();
    return *runtime;
  });
}

}  // namespace assay
