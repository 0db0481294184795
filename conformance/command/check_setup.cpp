#include "conformance/command/check_setup.h"

#include <algorithm>
#include <sstream>

#include "backends/worker/builtin.h"
#include "conformance/case/case_folder.h"
#include "conformance/command/layer_check.h"
#include "conformance/command/names.h"
#include "conformance/command/terminal.h"
#include "conformance/models/layer_series.h"
#include "conformance/plan/series.h"
#include "conformance/runner/output_folder.h"
#include "engine/base/file.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::vector<BackendSpec> choose_backends(Strings typed) {
  if (typed.empty()) {
    for (const BuiltinBackend& backend : list_builtin_backends()) {
      if (backend.present) {
        typed.push_back(backend.name);
      } else {
        note(text("skipping {}: {}", backend.name, backend.cure));
      }
    }
  }
  std::vector<BackendSpec> specs;
  for (const std::string& spec : typed) {
    const std::string& label = specs.emplace_back(BackendSpec::parse(spec)).label;
    if (std::ranges::count(specs, label, &BackendSpec::label) > 1) {
      throw BadInput(text("two backends are labelled '{}'; tell them apart with name=", label));
    }
  }
  return specs;
}

// Given files may hold operators that Assay has no generator for.
Strings operator_names(const std::vector<fs::path>& models) {
  Strings names;
  for (const Generator& generator : generators()) names.emplace_back(generator.op);
  for (const fs::path& model : models) {
    try {
      for (const std::string& op : list_op_types(read_file(model))) names.push_back(op);
    } catch (const BadInput& error) {
      throw BadInput(text("{}: {}", model.string(), error.what()));
    }
  }
  return names;
}

Selection select(const CheckOptions& options, const std::vector<fs::path>& models) {
  Selection selection{.seed = options.seed, .cases = options.cases};
  const Strings ops = options.ops.empty() ? Strings() : operator_names(models);
  for (const std::string& op : options.ops) selection.ops.push_back(ops[find_name("operator", op, ops)]);
  for (const std::string& suite : options.suites) {
    selection.suites.push_back(static_cast<Suite>(find_name("suite", suite, {suite_names.begin(), suite_names.end()})));
  }
  Strings dtypes;
  for (const DType dtype : all_dtypes) dtypes.emplace_back(printable(dtype));
  for (const std::string& dtype : options.dtypes) {
    const std::optional<DType> parsed = parse_dtype(dtype);
    selection.dtypes.push_back(parsed ? *parsed : all_dtypes[find_name("element type", dtype, dtypes)]);
  }
  return selection;
}

Shard parse_shard(const std::string& typed) {
  std::istringstream words(typed);
  Shard shard;
  if (!(words >> shard.number) || words.get() != '/' || !(words >> shard.of) || !words.eof() || shard.number < 1 ||
      shard.number > shard.of) {
    throw BadInput(text("--shard {}: expected I/N, with I from 1 to N", typed));
  }
  return shard;
}

bool is_named(const fs::path& model, const CheckOptions& options) {
  return std::ranges::count(options.paths, model) > 0;
}

// A model that is named by its own file is also checked layer by layer.
std::vector<Series> given_series(const CheckOptions& options, const std::vector<fs::path>& models,
                                 const Selection& selection) {
  std::vector<Series> series;
  std::vector<fs::path> in_folders;
  for (const fs::path& model : models) {
    if (is_named(model, options)) {
      series.push_back(
          with_layers_first(file_series({model}, selection, options.inputs), model, selection, options.inputs));
    } else {
      in_folders.push_back(model);
    }
  }
  series.push_back(file_series(in_folders, selection, options.inputs));
  return series;
}

std::chrono::milliseconds choose_timeout(const CheckOptions& options) {
  const auto is_model = [](const fs::path& path) { return equal_ignoring_case(path.extension().string(), ".onnx"); };
  const double seconds = options.timeout_seconds.value_or(std::ranges::any_of(options.paths, is_model) ? 300 : 10);
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

std::vector<Series> choose_series(const CheckOptions& options, const std::vector<fs::path>& models) {
  if (models.empty() && !options.inputs.empty()) throw BadInput("--input, --dim and --range need a model to check");
  if (!options.case_id.empty()) return {single_case(options.case_id, options.seed)};
  const Selection selection = select(options, models);
  std::vector<Series> series = models.empty() ? generated_series(selection) : given_series(options, models, selection);
  if (std::ranges::all_of(series, [](const Series& entry) { return entry.count == 0; })) {
    throw BadInput("no case matches the --op, --dtype and --suite that were given");
  }
  return series;
}

}  // namespace

CheckSetup set_up_check(const CheckOptions& options) {
  RunnerOptions runner{choose_backends(options.backends), options.jobs, choose_timeout(options), options.in_process};

  std::vector<fs::path> models;
  std::vector<Series> series;
  if (checks_layer_file(options)) {
    series = set_up_layer_check(
        options, select({.dtypes = options.dtypes, .seed = options.seed, .cases = options.cases}, {}), runner);
  } else {
    for (const fs::path& path : options.paths) std::ranges::copy(find_models(path), std::back_inserter(models));
    series = choose_series(options, models);
  }
  CasePlan plan(std::move(series), parse_shard(options.shard), options.seconds.has_value());

  // One case is rerun to look into a report, which must then stay.
  const fs::path out = options.out.value_or(options.case_id.empty() ? "assay-out" : "assay-out/replay");
  return {std::move(runner), std::move(plan), folder_that_spares(out, models)};
}

}  // namespace assay
