#include "conformance/runner/layer_setup.h"

#include <algorithm>

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/worker/remote_runtime.h"
#include "conformance/runner/names.h"
#include "conformance/sources/custom/layer_series.h"
#include "engine/backend/custom_host.h"

namespace assay {
namespace {

constexpr int64_t most_probed_cases = 100;

// The bindings of each chosen layer.
std::vector<custom::Layers> choose_layers(const CheckOptions& options, const Observer& observer) {
  const custom::LayerFile file = custom::load_layer_file(options.paths[0]);
  for (const std::string& warning : file.warnings) observer.note("warning: " + warning);
  Strings names;
  std::vector<custom::Layers> all;
  for (const custom::Layer& layer : file.layers) {
    const auto known = std::ranges::find_if(names, [&](const std::string& name) { return layer.serves(name); });
    const size_t index = known - names.begin();
    if (known == names.end()) names.push_back(layer.name);
    all.resize(names.size());
    all[index].push_back(layer);
  }
  std::vector<custom::Layers> chosen;
  for (const Strings* typed : {&options.layer.layers, &options.selection.ops}) {
    for (const std::string& name : *typed)
      chosen.push_back(all[find_name("layer", name, names, "assay list FILE.xml")]);
  }
  if (chosen.empty()) chosen = all;
  if (chosen.size() > 1 && (options.layer.reference || !options.layer.shapes.empty())) {
    throw BadInput(text("--reference and --shape are for one layer; choose it with --layer from {}", join(names)));
  }
  return chosen;
}

// A verdict must be about the user's kernel, and never about a built-in one of its name.
BackendSpec with_layers(const BackendSpec& spec, const std::string& file, bool is_zeroed) {
  if (spec.name.find("opencl") == std::string::npos) return spec;
  std::string completed = spec.typed;
  if (!spec.options.contains("layers")) completed += ",layers=" + file;
  if (!spec.options.contains("fallback")) completed += ",fallback=off";
  if (is_zeroed && !spec.options.contains("zeroed")) completed += ",zeroed=on";
  BackendSpec full = BackendSpec::parse(completed);
  full.label = spec.label;
  return full;
}

// Empty if it takes one of the cases.
std::string why_not_simulated(const BackendSpec& spec, std::vector<Series> series, const WorkerOptions& worker) {
  std::string reason;
  try {
    const std::unique_ptr<Runtime> runtime = start_worker(spec, worker);
    CasePlan plan(std::move(series));
    for (int64_t i = 0; i < std::min(*plan.size(), most_probed_cases); ++i) {
      const std::unique_ptr<ExpectedCase> expected_case = plan.next()->open();
      try {
        runtime->prepare(*expected_case->source().model.bytes(), expected_case->source().data[0].inputs);
        return {};
      } catch (const Unsupported& refusal) {
        if (reason.empty()) reason = refusal.what();
      }
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const BadKernel&) {
    reason = "it cannot build the kernel";
  } catch (const Error& error) {
    reason = error.what();
  }
  return reason.substr(0, reason.find('\n'));
}

}  // namespace

bool checks_layer_file(const CheckOptions& options) {
  if (std::ranges::none_of(options.paths, custom::is_layer_file)) {
    if (!options.layer.empty())
      throw BadInput("--reference, --layer, --param, --shape and --zeroed need a file of custom layers (.xml)");
    return false;
  }
  if (options.paths.size() > 1)
    throw BadInput("a file of custom layers is checked by itself; give its reference with --reference");
  return true;
}

std::vector<Series> set_up_layer_check(const CheckOptions& options, const Observer& observer, RunnerOptions& runner) {
  const std::string file = options.paths[0].string();
  if (file.find(',') != std::string::npos) throw BadInput(text("{}: layers= cannot take a path with a comma", file));
  const Selection selection{
      .seed = options.selection.seed, .cases = options.selection.cases, .dtypes = options.selection.dtypes};
  std::vector<Series> series;
  for (const custom::Layers& bindings : choose_layers(options, observer)) {
    for (const std::string& loss : digits_lost_in_openvino(bindings[0], options.layer))
      observer.note("warning: " + loss);
    try {
      const CustomLayerSource source = source_for(bindings, options.layer, options.inputs);
      if (!source.remark.empty()) observer.note(source.remark);
      series.push_back(layer_series(bindings, source, options.inputs.dimensions, selection));
    } catch (const Unsupported& error) {
      throw BadInput(text("the reference of {} cannot be read: {}", bindings[0].name, error.what()));
    } catch (const InvalidGraph& error) {
      throw BadInput(text("the reference of {} is not valid: {}", bindings[0].name, error.what()));
    }
  }

  for (RuntimeSource& runtime : runner.runtimes)
    runtime.spec = with_layers(runtime.spec, file, options.layer.is_zeroed);
  if (!runner.runtimes.empty()) return series;
  runner.runtimes.push_back({with_layers(BackendSpec::parse("opencl"), file, options.layer.is_zeroed)});
  const BackendSpec simulator =
      with_layers(BackendSpec::parse("opencl,device=oclgrind,name=oclgrind"), file, options.layer.is_zeroed);
  if (const std::string reason = why_not_simulated(simulator, series, runner.worker); !reason.empty()) {
    observer.note(text("skipping Oclgrind, so races and stray reads go unchecked: {}", reason));
  } else {
    runner.runtimes.push_back({simulator});
  }
  return series;
}

bool is_endless_kernel(const reports::Result& result) {
  return result.verdict.status == reports::Status::timeout && result.verdict.stopped_in(reports::Phase::run);
}

}  // namespace assay
