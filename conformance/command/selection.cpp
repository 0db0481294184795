#include "conformance/command/selection.h"

#include <set>

namespace assay {
namespace {

Strings as_set(const Strings& names) {
  std::set<std::string> lowered;
  for (const std::string& name : names) lowered.insert(lower_case(name));
  return {lowered.begin(), lowered.end()};
}

}  // namespace

reports::Report heading_of(const CheckOptions& options, Shard shard) {
  reports::Report report{.command = options.command, .seed = options.seed, .shard = shard.number, .shards = shard.of};
  const auto note = [&](const char* name, const Strings& values) {
    if (!values.empty()) report.selection[name] = join(values, " ");
  };
  note("PATH", {options.paths.begin(), options.paths.end()});
  note("--op", as_set(options.ops));
  note("--dtype", as_set(options.dtypes));
  note("--suite", as_set(options.suites));
  if (options.cases) note("--cases", {std::to_string(*options.cases)});
  if (options.seconds) note("--time", {text("{:g}s", *options.seconds)});
  if (!options.case_id.empty()) note("--case", {lower_case(options.case_id)});
  note("--input", options.inputs.files);
  note("--dim", options.inputs.dimensions);
  note("--range", options.inputs.ranges);
  if (options.layer.reference) note("--reference", {options.layer.reference->string()});
  note("--layer", options.layer.layers);
  note("--param", options.layer.parameters);
  note("--shape", options.layer.shapes);
  return report;
}

}  // namespace assay
