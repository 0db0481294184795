#include "conformance/command/layer_check.h"

#include <algorithm>

#include "backends/opencl/custom/config/layer_file.h"
#include "backends/worker/remote_runtime.h"
#include "conformance/command/names.h"
#include "conformance/command/terminal.h"
#include "conformance/custom/layer_series.h"
#include "engine/backend/custom_host.h"

namespace assay {
namespace {

constexpr int64_t most_probed_cases = 100;

custom::Layers load_layers(const std::filesystem::path& path) {
  custom::LayerFile file = custom::load_layer_file(path);
  for (const std::string& warning : file.warnings) note("warning: " + warning);
  return std::move(file.layers);
}

// The bindings of each chosen layer.
std::vector<custom::Layers> choose_layers(const CheckOptions& options) {
  Strings names;
  std::vector<custom::Layers> all;
  for (const custom::Layer& layer : load_layers(options.paths[0])) {
    const auto known = std::ranges::find_if(names, [&](const std::string& name) { return layer.serves(name); });
    const size_t index = known - names.begin();
    if (known == names.end()) names.push_back(layer.name);
    all.resize(names.size());
    all[index].push_back(layer);
  }
  std::vector<custom::Layers> chosen;
  for (const Strings* typed : {&options.layer.layers, &options.ops}) {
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
BackendSpec with_layers(const std::string& typed, const std::string& file) {
  BackendSpec spec = BackendSpec::parse(typed);
  if (spec.name.find("opencl") == std::string::npos) return spec;
  std::string completed = typed;
  if (!spec.options.contains("layers")) completed += ",layers=" + file;
  if (!spec.options.contains("fallback")) completed += ",fallback=off";
  BackendSpec full = BackendSpec::parse(completed);
  full.label = spec.label;
  return full;
}

// Empty if it takes one of the cases.
std::string why_not_simulated(const BackendSpec& spec, std::vector<Series> series, std::chrono::milliseconds timeout) {
  std::string reason;
  try {
    const std::unique_ptr<Runtime> runtime = start_worker(spec, timeout);
    CasePlan plan(std::move(series));
    for (int64_t i = 0; i < std::min(*plan.size(), most_probed_cases); ++i) {
      const std::unique_ptr<Judge> judge = plan.next()->open();
      try {
        runtime->prepare(judge->judged().onnx, judge->judged().data[0].inputs);
        return {};
      } catch (const Unsupported& refusal) {
        if (reason.empty()) reason = refusal.what();
      }
    }
  } catch (const BadKernel&) {
    reason = "it cannot build the kernel";
  } catch (const Error& error) {
    reason = error.what();
  }
  return reason.substr(0, reason.find('\n'));
}

std::string describe(const custom::Binding& binding) {
  const std::string_view kind = custom::kind_names[static_cast<size_t>(binding.kind)];
  const std::string port = binding.port ? text(" {}", *binding.port) : "";
  if (binding.is_tensor()) return text("{}{}, {}", kind, port, binding.format);
  if (!binding.source.empty())
    return text("{} from {}{}", kind, binding.source, binding.port ? text(", port{}", port) : "");
  return text("{}{}, {} {} of {}", kind, port, binding.size,
              binding.kind == custom::Binding::Kind::internal ? "elements" : "bytes", binding.dim);
}

void say_stage(const custom::Stage& stage) {
  Strings sources;
  for (const custom::Source& source : stage.sources) sources.push_back(source.path.string());
  say(text("  kernel {} in {}", stage.entry, join(sources)));
  std::vector<Row> rows;
  rows.reserve(stage.bindings.size() + stage.defines.size());
  for (const custom::Binding& binding : stage.bindings) {
    rows.push_back(
        {"    " + (binding.name.empty() ? text("argument {}", rows.size()) : binding.name), describe(binding)});
  }
  for (const custom::Define& define : stage.defines) {
    Strings origins;
    if (!define.parameter.empty()) origins.push_back("parameter " + define.parameter);
    if (!define.fallback.empty()) origins.push_back(define.fallback);
    rows.push_back({"    #define " + define.name, join(origins, ", else ")});
  }
  if (!stage.compiler_options.empty()) rows.push_back({"    options", stage.compiler_options});
  const custom::WorkSizes& work = stage.work;
  rows.push_back(
      {"    work sizes", text("global {}; local {}; of {}", work.global.empty() ? "one for each element" : work.global,
                              work.local.empty() ? "by the driver" : work.local, work.dim)});
  say_table(rows);
}

}  // namespace

bool checks_layer_file(const CheckOptions& options) {
  if (std::ranges::none_of(options.paths, custom::is_layer_file)) {
    if (!options.layer.empty())
      throw BadInput("--reference, --layer, --param and --shape need a file of custom layers (.xml)");
    return false;
  }
  if (options.paths.size() > 1)
    throw BadInput("a file of custom layers is checked by itself; give its reference with --reference");
  return true;
}

std::vector<Series> set_up_layer_check(const CheckOptions& options, const Selection& selection, RunnerOptions& runner) {
  const std::string file = options.paths[0].string();
  if (file.find(',') != std::string::npos) throw BadInput(text("{}: layers= cannot take a path with a comma", file));
  std::vector<Series> series;
  for (const custom::Layers& bindings : choose_layers(options)) {
    try {
      const Subject subject = subject_for(bindings, options.layer, options.inputs);
      if (!subject.remark.empty()) note(subject.remark);
      series.push_back(layer_series(bindings, subject, options.inputs.dimensions, selection));
    } catch (const Unsupported& error) {
      throw BadInput(text("the reference of {} cannot be read: {}", bindings[0].name, error.what()));
    } catch (const InvalidGraph& error) {
      throw BadInput(text("the reference of {} is not valid: {}", bindings[0].name, error.what()));
    }
  }

  runner.backends.clear();
  for (const std::string& typed : options.backends) runner.backends.push_back(with_layers(typed, file));
  if (!runner.backends.empty()) return series;
  runner.backends.push_back(with_layers("opencl", file));
  const BackendSpec simulator = with_layers("opencl,device=oclgrind,name=oclgrind", file);
  if (const std::string reason = why_not_simulated(simulator, series, runner.timeout); !reason.empty()) {
    note(text("skipping Oclgrind, so races and stray reads go unchecked: {}", reason));
  } else {
    runner.backends.push_back(simulator);
  }
  return series;
}

void LayerWatch::see(const reports::Result& result) {
  const reports::Verdict& verdict = result.verdict;
  if (verdict.status == reports::Status::timeout && verdict.reason == "run") has_seen_hang_ = true;
  if (verdict.status == reports::Status::pass && !verdict.reason.empty()) ++unchecked_;
  if (verdict.status != reports::Status::unsupported) return;
  // What follows the place in the file differs from shape to shape.
  const std::string place = verdict.reason.substr(0, verdict.reason.find(": "));
  Refusals& refusals = refusals_[text("{} {} {}", result.backend, verdict.why, place)];
  if (refusals.count++ == 0) refusals.first = text("{} on {}: {}", result.op, result.backend, verdict.reason);
}

Strings LayerWatch::remarks() const {
  Strings lines;
  for (const auto& entry : refusals_)
    lines.push_back(text("{} unsupported, as in {}", entry.second.count, entry.second.first));
  if (unchecked_ > 0)
    lines.emplace_back(
        "Values went unchecked: with no reference, a pass is about memory, races and repeatability alone.");
  if (has_seen_hang_)
    lines.emplace_back("Stopped at the first kernel that did not end. If it is only slow, raise --timeout.");
  return lines;
}

void list_layer_file(const std::filesystem::path& path) {
  for (const custom::Layer& layer : load_layers(path)) {
    Strings conditions;
    for (const auto& [name, condition] : layer.where) conditions.push_back(text("{}=\"{}\"", name, condition));
    say(text("{}  {}, line {}{}{}", layer.name, custom::dialect_names[static_cast<size_t>(layer.dialect)], layer.line,
             conditions.empty() ? "" : ", where ", join(conditions, " ")));
    for (const custom::Stage& stage : layer.stages) say_stage(stage);
  }
}

}  // namespace assay
