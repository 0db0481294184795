#include "backends/plugin/plugin.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <functional>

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

Strings from_list(const char* const* list) {
  Strings words;
  for (; list != nullptr && *list != nullptr; ++list) words.emplace_back(*list);
  return words;
}

// Ended by a null. It points into `words`.
std::vector<const char*> as_list(const Strings& words) {
  std::vector<const char*> list(words.size() + 1);
  std::ranges::transform(words, list.begin(), [](const std::string& word) { return word.c_str(); });
  return list;
}

using Prepare = std::function<AssayStatus(const AssayGraph* graph, void** model, char* message)>;

struct PluginSwitches {
  Strings names;
  decltype(&assay_plugin_prepare_without) prepare_without = nullptr;
};

class PluginModel final : public PreparedModel {
 public:
  PluginModel(const AssayPlugin& plugin, const Prepare& prepare, Model model, std::span<const Tensor> sample_inputs,
              const Evaluator& evaluate)
      : plugin_(plugin), plain_(std::move(model), sample_inputs, evaluate) {
    for (const Tensor& input : sample_inputs) input_types_.push_back(input.type());
    Message message;
    require_ok(prepare(&plain_.graph(), &model_, message.buffer()), message);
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
    const AssayStatus status = plugin_.run(model_, &buffers.call(), message.buffer());
    buffers.require_within_limits();
    require_ok(status, message);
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
  PluginRuntime(const AssayPlugin& plugin, PluginSwitches switches, Evaluator evaluate)
      : plugin_(plugin), switches_(std::move(switches)), evaluate_(std::move(evaluate)) {}

  RuntimeInfo info() const override {
    RuntimeInfo info{.name = plugin_.name};
    info.description["version"] = plugin_.version != nullptr ? plugin_.version : "unknown";
    if (plugin_.device != nullptr) info.description["device"] = plugin_.device;
    info.native_ops = from_list(plugin_.native_ops);
    info.switches = switches_.names;
    return info;
  }

  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> sample_inputs) override {
    return prepare_by(plugin_.prepare, onnx_model, sample_inputs);
  }

  std::unique_ptr<PreparedModel> prepare_without(const Strings& switches, std::string_view onnx_model,
                                                 std::span<const Tensor> sample_inputs) override {
    if (switches_.prepare_without == nullptr) return prepare(onnx_model, sample_inputs);
    const std::vector<const char*> list = as_list(switches);
    return prepare_by(std::bind_front(switches_.prepare_without, list.data()), onnx_model, sample_inputs);
  }

 private:
  std::unique_ptr<PreparedModel> prepare_by(const Prepare& call, std::string_view onnx_model,
                                            std::span<const Tensor> sample_inputs) const {
    try {
      return std::make_unique<PluginModel>(plugin_, call, parse_model(onnx_model), sample_inputs, evaluate_);
    } catch (const PastLimit& error) {
      throw Unsupported(Why::shape, error.what());
    }
  }

  const AssayPlugin& plugin_;
  PluginSwitches switches_;
  Evaluator evaluate_;
};

// The library is never closed: it may have started threads, or registered handlers for the exit.
void* open_library(const std::string& library) {
  std::error_code ignored;
  const std::string path =
      std::filesystem::exists(library, ignored) ? std::filesystem::absolute(library).string() : library;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw BadInput(dlerror());
  return handle;
}

decltype(&assay_plugin_open) find_entry(void* handle, const std::string& library) {
  void* entry = dlsym(handle, "assay_plugin_open");
  if (entry == nullptr) {
    throw BadInput(text("{} does not export assay_plugin_open; define it after including assay_plugin.h", library));
  }
  return reinterpret_cast<decltype(&assay_plugin_open)>(entry);
}

PluginSwitches find_switches(void* handle, const std::string& library) {
  void* list = dlsym(handle, "assay_plugin_switches");
  void* prepare = dlsym(handle, "assay_plugin_prepare_without");
  if (list == nullptr && prepare == nullptr) return {};
  if (list == nullptr || prepare == nullptr) {
    throw BadInput(
        text("{} must export both assay_plugin_switches and assay_plugin_prepare_without, or neither", library));
  }
  return {from_list(reinterpret_cast<decltype(&assay_plugin_switches)>(list)()),
          reinterpret_cast<decltype(&assay_plugin_prepare_without)>(prepare)};
}

}  // namespace

std::unique_ptr<Runtime> load(const std::string& library, const std::map<std::string, std::string>& options,
                              Evaluator evaluate) {
  Strings assignments;
  for (const auto& [key, value] : options) assignments.push_back(text("{}={}", key, value));

  Message message;
  void* handle = open_library(library);
  const AssayPlugin* plugin = find_entry(handle, library)(as_list(assignments).data(), message.buffer());
  if (plugin == nullptr) throw BadInput(text("{}: {}", library, message.words()));
  if (plugin->interface_version != ASSAY_PLUGIN_VERSION) {
    throw BadInput(text("{} has version {} of the plug-in interface, and this Assay has version {}; build it again",
                        library, plugin->interface_version, ASSAY_PLUGIN_VERSION));
  }
  if (plugin->name == nullptr || plugin->prepare == nullptr || plugin->run == nullptr) {
    throw BadInput(text("{}: a plug-in needs a name, prepare and run", library));
  }
  return std::make_unique<PluginRuntime>(*plugin, find_switches(handle, library), std::move(evaluate));
}

}  // namespace assay::plugin
