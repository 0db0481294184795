#include "backends/plugin/plugin.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "backends/plugin/guarded_run.h"
#include "backends/plugin/plain_graph.h"
#include "engine/base/limits.h"
#include "engine/model/onnx.h"

namespace assay::plugin {
namespace {

class Message {
 public:
  char* buffer() { return letters_.data(); }
  std::string words() const {
    const size_t length = strnlen(letters_.data(), letters_.size());
    return length > 0 ? std::string(letters_.data(), length) : "the plug-in gave no reason";
  }

 private:
  std::array<char, ASSAY_MESSAGE_SIZE> letters_{};
};

void require_ok(AssayStatus status, const Message& message) {
  switch (status) {
    case ASSAY_OK: return;
    case ASSAY_FAILED: throw DeviceError(message.words());
    case ASSAY_INVALID: throw InvalidGraph("plugin", message.words());
    case ASSAY_UNSUPPORTED_OP: throw Unsupported(Why::op, message.words());
    case ASSAY_UNSUPPORTED_TYPE: throw Unsupported(Why::dtype, message.words());
    case ASSAY_UNSUPPORTED_ATTRIBUTE: throw Unsupported(Why::attribute, message.words());
    case ASSAY_UNSUPPORTED_SHAPE: throw Unsupported(Why::shape, message.words());
    case ASSAY_UNSUPPORTED_OTHER: throw Unsupported(Why::other, message.words());
  }
  throw DeviceError(text("the plug-in returned {}, which is no status", static_cast<int>(status)));
}

class PluginModel final : public PreparedModel {
 public:
  PluginModel(const AssayPlugin& plugin, Model model, std::span<const Tensor> sample_inputs, const Evaluator& evaluate)
      : plugin_(plugin), plain_(std::move(model), sample_inputs, evaluate) {
    for (const Tensor& input : sample_inputs) input_types_.push_back(input.type());
    Message message;
    require_ok(plugin_.prepare(&plain_.graph(), &model_, message.buffer()), message);
  }
  PluginModel(const PluginModel&) = delete;
  PluginModel& operator=(const PluginModel&) = delete;
  ~PluginModel() override {
    if (plugin_.release != nullptr) plugin_.release(model_);
  }

  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) override {
    // The plug-in gets bare pointers, and trusts the sizes that it was prepared with.
    if (!std::ranges::equal(inputs, input_types_, {}, &Tensor::type)) {
      throw InvalidGraph("graph.input_type", "the inputs are not of the types that the model was prepared for");
    }
    GuardedRun buffers(inputs, poison);
    Message message;
    require_ok(plugin_.run(model_, &buffers.call(), message.buffer()), message);
    return buffers.outputs();
  }

 private:
  const AssayPlugin& plugin_;
  PlainGraph plain_;
  std::vector<TensorType> input_types_;
  void* model_ = nullptr;
};

class PluginRuntime final : public Runtime {
 public:
  PluginRuntime(const AssayPlugin& plugin, Evaluator evaluate) : plugin_(plugin), evaluate_(std::move(evaluate)) {}

  RuntimeInfo info() const override {
    RuntimeInfo info{.name = plugin_.name};
    info.description["version"] = plugin_.version != nullptr ? plugin_.version : "unknown";
    if (plugin_.device != nullptr) info.description["device"] = plugin_.device;
    for (const char* const* op = plugin_.native_ops; op != nullptr && *op != nullptr; ++op) {
      info.native_ops.emplace_back(*op);
    }
    return info;
  }

  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> sample_inputs) override {
    try {
      return std::make_unique<PluginModel>(plugin_, parse_model(onnx_model), sample_inputs, evaluate_);
    } catch (const PastLimit& error) {
      throw Unsupported(Why::shape, error.what());
    }
  }

 private:
  const AssayPlugin& plugin_;
  Evaluator evaluate_;
};

// The library is never closed: it may have started threads, or registered handlers for the exit.
decltype(&assay_plugin_open) find_entry(const std::string& library) {
  std::error_code ignored;
  const std::string path =
      std::filesystem::exists(library, ignored) ? std::filesystem::absolute(library).string() : library;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw BadInput(dlerror());
  void* entry = dlsym(handle, "assay_plugin_open");
  if (entry == nullptr) {
    throw BadInput(text("{} does not export assay_plugin_open; define it after including assay_plugin.h", library));
  }
  return reinterpret_cast<decltype(&assay_plugin_open)>(entry);
}

}  // namespace

std::unique_ptr<Runtime> load(const std::string& library, const std::map<std::string, std::string>& options,
                              Evaluator evaluate) {
  Strings assignments;
  for (const auto& [key, value] : options) assignments.push_back(text("{}={}", key, value));
  std::vector<const char*> list(assignments.size() + 1);
  std::ranges::transform(assignments, list.begin(), [](const std::string& word) { return word.c_str(); });

  Message message;
  const AssayPlugin* plugin = find_entry(library)(list.data(), message.buffer());
  if (plugin == nullptr) throw BadInput(text("{}: {}", library, message.words()));
  if (plugin->interface_version != ASSAY_PLUGIN_VERSION) {
    throw BadInput(text("{} has version {} of the plug-in interface, and this Assay has version {}; build it again",
                        library, plugin->interface_version, ASSAY_PLUGIN_VERSION));
  }
  if (plugin->name == nullptr || plugin->prepare == nullptr || plugin->run == nullptr) {
    throw BadInput(text("{}: a plug-in needs a name, prepare and run", library));
  }
  return std::make_unique<PluginRuntime>(*plugin, std::move(evaluate));
}

}  // namespace assay::plugin
