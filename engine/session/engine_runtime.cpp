#include "engine/session/engine_runtime.h"

#include <algorithm>
#include <array>

#include "engine/backend/custom_host.h"
#include "engine/base/limits.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"
#include "engine/passes/custom_layers.h"
#include "engine/session/session.h"

namespace assay {
namespace {

// The passes that a right result does not depend on, by their options' names.
constexpr std::array<std::pair<std::string_view, bool SessionOptions::*>, 6> optional_passes{{
    {"fuse", &SessionOptions::fuse},
    {"infer_layouts", &SessionOptions::infer_layouts},
    {"import_memory", &SessionOptions::import_memory},
    {"reuse_memory", &SessionOptions::reuse_memory},
    {"fold_constants", &SessionOptions::fold_constants},
    {"remove_dead_layers", &SessionOptions::remove_dead_layers},
}};

class EngineModel final : public PreparedModel {
 public:
  explicit EngineModel(Session session) : session_(std::move(session)) {}

  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison) override {
    try {
      session_.compile(inputs);
    } catch (const Unsupported& error) {
      // The backends were never asked about these shapes, or this branch.
      throw DeclinedAtRun(error.why(), error.what());
    }
    return session_.run(inputs, poison);
  }
  std::vector<std::string> implementations() const override { return session_.implementations(); }

 private:
  Session session_;
};

class EngineRuntime final : public Runtime {
 public:
  EngineRuntime(Backends backends, Evaluator evaluate, const SessionOptions& options)
      : backends_(std::move(backends)), evaluate_(std::move(evaluate)), options_(options) {}

  RuntimeInfo info() const override {
    RuntimeInfo info{.takes_any_shape = true, .takes_low_bit_tensors = true};
    for (const auto& backend : backends_) {
      info.name += (info.name.empty() ? "" : "+") + backend->name();
      for (const auto& [key, value] : backend->describe()) {
        std::string& entry = info.description[key];
        entry += (entry.empty() ? "" : " + ") + value;
      }
      info.is_simulator = info.is_simulator || backend->is_simulator();
      const CustomHost* host = as_custom_host(*backend);
      for (const std::string& type : host != nullptr ? host->custom_types() : Strings{}) {
        info.native_ops.push_back(text("{}.{}", custom_domain, type));
      }
    }
    for (const Operator& op : catalog()) {
      if (op.schema().domain == assay_domain) info.native_ops.push_back(text("{}.{}", assay_domain, op.name()));
    }
    for (const auto& [name, is_on] : optional_passes) {
      if (options_.*is_on) info.switches.emplace_back(name);
    }
    return info;
  }

  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> sample_inputs) override {
    return prepare_without({}, onnx_model, sample_inputs);
  }

  std::unique_ptr<PreparedModel> prepare_without(const Strings& switches, std::string_view onnx_model,
                                                 std::span<const Tensor> sample_inputs) override {
    SessionOptions options = options_;
    for (const auto& [name, is_on] : optional_passes) {
      if (std::ranges::count(switches, name) > 0) options.*is_on = false;
    }
    try {
      return std::make_unique<EngineModel>(compile(onnx_model, sample_inputs, options));
    } catch (const PastLimit& error) {
      throw Unsupported(Why::shape, error.what());
    }
  }

 private:
  Session compile(std::string_view onnx_model, std::span<const Tensor> sample_inputs, SessionOptions options) const {
    const Model model = parse_model(onnx_model);
    if (const auto seed = model.metadata.find(placement_seed_key); seed != model.metadata.end()) {
      options.set("placement_seed", seed->second);
    }
    Graph graph = import_model(model, [&](std::string_view type) { return is_served(backends_, type); });
    Session session(std::move(graph), backends_, evaluate_, options);
    session.compile(sample_inputs);
    return session;
  }

  Backends backends_;
  Evaluator evaluate_;
  SessionOptions options_;
};

}  // namespace

std::unique_ptr<Runtime> make_engine_runtime(Backends backends, Evaluator evaluate, const SessionOptions& options) {
  return std::make_unique<EngineRuntime>(std::move(backends), std::move(evaluate), options);
}

}  // namespace assay
