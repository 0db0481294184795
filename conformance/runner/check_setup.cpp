#include "conformance/runner/check_setup.h"

#include <algorithm>

#include "backends/worker/builtin.h"
#include "conformance/case/case.h"
#include "conformance/case/model_search.h"
#include "conformance/runner/layer_setup.h"
#include "conformance/runner/names.h"
#include "conformance/runner/output_folder.h"
#include "conformance/sources/custom/kernel_series.h"
#include "conformance/sources/models/model_series.h"
#include "conformance/sources/series.h"
#include "engine/base/file.h"
#include "engine/model/onnx.h"
#include "reports/wording.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::vector<RuntimeSource> present_builtin_backends(const Observer& observer) {
  std::vector<RuntimeSource> runtimes;
  for (const BuiltinBackend& backend : list_builtin_backends()) {
    if (backend.present) {
      runtimes.push_back(RuntimeSource::of_spec(backend.name));
    } else {
      observer.note(text("skipping {}: {}", backend.name, backend.cure));
    }
  }
  return runtimes;
}

void require_sound(const CheckOptions& options, const std::vector<RuntimeSource>& runtimes) {
  std::set<std::string> labels;
  for (const RuntimeSource& runtime : runtimes) {
    if (!labels.insert(runtime.spec.label).second) {
      throw BadInput(text("two backends are labelled '{}'; tell them apart with name=", runtime.spec.label));
    }
  }
  if (options.shard.number < 1 || options.shard.number > options.shard.of) {
    throw BadInput(text("--shard {}/{}: expected I/N, with I from 1 to N", options.shard.number, options.shard.of));
  }
  if (options.selection.cases.value_or(1) < 1) throw BadInput("--cases: expected at least 1");
  if (options.resume && !options.out) throw BadInput("a run can be resumed only from its output folder");
}

// Given files may hold operators that Assay has no generator for.
Strings operator_names(const std::vector<fs::path>& models) {
  Strings names;
  for (const Generator& generator : generators()) names.emplace_back(generator.op);
  for (const fs::path& model : models) {
    try {
      const Case file{.model = CaseModel::of_file(read_file(model))};
      for (const std::string& op : file.ops()) names.push_back(op);
    } catch (const BadInput& error) {
      // Among others it is reported when its turn comes.
      if (models.size() == 1) throw BadInput(text("{}: {}", model.string(), error.what()));
    }
  }
  return names;
}

// With its operators spelled as ONNX spells them.
Selection with_proper_names(Selection selection, const std::vector<fs::path>& models) {
  const Strings names = selection.ops.empty() ? Strings() : operator_names(models);
  for (std::string& op : selection.ops) op = names[find_name("operator", op, names)];
  return selection;
}

// A path that the user has named, with the models in it.
struct Source {
  fs::path path;
  std::vector<fs::path> models;
};

std::vector<Source> find_sources(const std::vector<fs::path>& paths, const Observer& observer) {
  std::vector<Source> sources;
  for (const fs::path& path : paths) {
    if (std::ranges::count(sources, path, &Source::path) > 0) continue;
    FoundModels found = find_models(path);
    if (!found.others.empty()) {
      observer.note(text("not checking {} outside test folders, such as {}; name such a file to check it",
                         reports::counted(std::ssize(found.others), ".onnx file"), found.others[0].string()));
    }
    sources.push_back({path, std::move(found.models)});
  }
  return sources;
}

struct CheckSetting {
  const RunnerOptions& runner;
  const Observer& observer;
  std::vector<reports::GivenPath>& given;
};

// Its workers start when they are first needed.
BackendProbe probe_of(const RunnerOptions& runner) {
  const auto opened = std::make_shared<std::map<size_t, std::unique_ptr<Runtime>>>();
  return [runner, opened](const CaseModel& model, const Tensors& inputs) -> std::optional<Tensors> {
    for (size_t i = 0; i < runner.runtimes.size(); ++i) {
      const auto& [spec, open] = runner.runtimes[i];
      if (spec.kind != BackendSpec::Kind::outside) continue;  // It has no operator that the reference lacks.
      std::unique_ptr<Runtime>& runtime = (*opened)[i];
      if (!runtime)
        runtime = open ? open() : runner.in_process ? open_runtime(spec) : start_worker(spec, runner.worker);
      try {
        return runtime->prepare(*model.bytes(), inputs)->run(inputs, std::byte{0});
      } catch (const WorkerLost&) {
        throw;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the layer's own case will say what went wrong.
      }
    }
    return std::nullopt;
  };
}

// A model that is named by its own file is also checked in parts. The cases of all folders form the last series.
std::vector<Series> given_series(const CheckOptions& options, const std::vector<Source>& sources,
                                 const Selection& selection, CheckSetting& setting) {
  using Kind = reports::GivenPath::Kind;
  std::vector<Series> series;
  std::vector<PendingCase> in_folders;
  const BackendProbe probe = probe_of(setting.runner);
  for (const auto& [path, models] : sources) {
    if (!fs::is_directory(path)) {
      ModelSeries model = model_series(path, selection, options.inputs, probe);
      if (model.untaken_nodes > 0) {
        setting.observer.note(
            text("{}: {} nodes are in branches that its inputs do not take, and are not checked one by one; --range "
                 "and --input choose other inputs",
                 path.string(), model.untaken_nodes));
      }
      if (!model.guesses.empty())
        setting.observer.note(text("{}: checking it at {}; --dim chooses others", path.string(), model.guesses));
      setting.given.push_back({path.string(), Kind::model, model.whole_cases});
      series.push_back(std::move(model.series));
      continue;
    }
    std::vector<PendingCase> pending_cases =
        pending_files(models, selection, options.inputs, sources.size() > 1 || models.size() > 1);
    for (PendingCase& pending : pending_cases) pending.path = path.string();
    setting.given.push_back({path.string(), Kind::folder, std::ssize(pending_cases)});
    std::ranges::move(pending_cases, std::back_inserter(in_folders));
  }
  series.push_back(series_of(std::move(in_folders)));
  return series;
}

std::chrono::milliseconds choose_timeout(const CheckOptions& options) {
  const auto is_model = [](const fs::path& path) { return equal_ignoring_case(path.extension().string(), ".onnx"); };
  return options.timeout.value_or(std::chrono::seconds(std::ranges::any_of(options.paths, is_model) ? 300 : 10));
}

std::vector<Series> named_cases(const Strings& ids, uint64_t seed) {
  std::vector<Series> series;
  std::set<std::string> seen;
  for (const std::string& id : ids) {
    if (seen.insert(lower_case(id)).second) series.push_back(single_case(id, seed));
  }
  return series;
}

std::vector<Series> choose_series(const CheckOptions& options, const std::vector<Source>& sources,
                                  const std::vector<fs::path>& models, CheckSetting setting) {
  if (models.empty() && !options.inputs.empty()) throw BadInput("--input, --dim and --range need a model to check");
  if (!options.kernel.empty()) {
    if (options.paths.size() != 1 || fs::is_directory(options.paths[0]))
      throw BadInput("--kernel needs one ONNX model, which is the kernel's reference");
    Series series = kernel_series(options.paths[0], options.kernel, options.selection, options.inputs);
    setting.given.push_back({options.paths[0].string(), reports::GivenPath::Kind::model, series.count});
    return {std::move(series)};
  }
  if (!options.case_ids.empty()) return named_cases(options.case_ids, options.selection.seed);
  const Selection selection = with_proper_names(options.selection, models);
  std::vector<Series> series =
      models.empty() ? generated_series(selection) : given_series(options, sources, selection, setting);
  if (std::ranges::all_of(series, [](const Series& entry) { return entry.count == 0; })) {
    throw BadInput("no case matches the --op, --dtype and --suite that were given");
  }
  return series;
}

}  // namespace

CheckSetup set_up_check(const CheckOptions& options, std::vector<RuntimeSource> runtimes, const Observer& observer,
                        const std::stop_token& stop) {
  require_sound(options, runtimes);
  const auto warn = [note = observer.note](const std::string& warning) { note("warning: " + warning); };
  RunnerOptions runner{.runtimes = std::move(runtimes),
                       .jobs = options.jobs,
                       .worker = {.deadline = choose_timeout(options), .stop = stop, .warn = warn},
                       .in_process = options.in_process,
                       .is_strict = options.is_strict};

  std::vector<fs::path> models;
  std::vector<Series> series;
  std::vector<reports::GivenPath> given;
  if (checks_layer_file(options)) {
    series = set_up_layer_check(options, observer, runner);
    given.push_back({options.paths[0].string(), reports::GivenPath::Kind::layer_file});
    for (Series& entry : series) {
      entry.next = [next = std::move(entry.next), path = given[0].path] {
        PendingCase pending = next();
        pending.path = path;
        return pending;
      };
    }
  } else {
    if (runner.runtimes.empty()) runner.runtimes = present_builtin_backends(observer);
    const std::vector<Source> sources = find_sources(options.paths, observer);
    for (const Source& source : sources) std::ranges::copy(source.models, std::back_inserter(models));
    series = choose_series(options, sources, models, {runner, observer, given});
  }
  CasePlan plan(std::move(series), options.shard, options.time.has_value());
  std::optional<fs::path> out;
  if (options.out) out = folder_that_spares(*options.out, models);
  return {std::move(runner), std::move(plan), std::move(out), std::move(given)};
}

}  // namespace assay
