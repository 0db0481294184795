#include "conformance/runner/heading.h"

#include <set>

namespace assay {
namespace {

Strings as_set(const Strings& names) {
  std::set<std::string> lowered;
  for (const std::string& name : names) lowered.insert(lower_case(name));
  return {lowered.begin(), lowered.end()};
}

}  // namespace

reports::Report heading_of(const CheckOptions& options) {
  const Selection& selection = options.selection;
  reports::Report report{
      .command = options.command, .seed = selection.seed, .shard = options.shard.number, .shards = options.shard.of};
  report.fail_on = options.fail_on;
  Strings dtypes;
  for (const DType dtype : selection.dtypes) dtypes.emplace_back(printable(dtype));
  Strings suites;
  for (const Suite suite : selection.suites) suites.emplace_back(suite_names.at(static_cast<size_t>(suite)));

  const auto note = [&](const char* name, const Strings& values) {
    if (!values.empty()) report.selection[name] = join(values, " ");
  };
  note("PATH", {options.paths.begin(), options.paths.end()});
  note("--op", as_set(selection.ops));
  note("--dtype", as_set(dtypes));
  note("--suite", as_set(suites));
  if (selection.cases) note("--cases", {std::to_string(*selection.cases)});
  if (options.time) note("--time", {text("{:g}s", options.time->count())});
  note("--case", as_set(options.case_ids));
  if (options.is_strict) note("--strict", {"given"});
  note("--input", options.inputs.files);
  note("--dim", options.inputs.dimensions);
  note("--range", options.inputs.ranges);
  if (options.layer.reference) note("--reference", {options.layer.reference->string()});
  if (!options.kernel.empty()) note("--kernel", {options.kernel});
  note("--layer", options.layer.layers);
  note("--param", options.layer.parameters);
  note("--shape", options.layer.shapes);
  return report;
}

}  // namespace assay
