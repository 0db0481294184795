#include "conformance/command/layer_listing.h"

#include "backends/opencl/custom/config/layer_file.h"
#include "conformance/command/terminal.h"
#include "engine/base/text.h"
#include "engine/op/attribute.h"

namespace assay {
namespace {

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

void list_layer_file(const std::filesystem::path& path) {
  const custom::LayerFile file = custom::load_layer_file(path);
  for (const std::string& warning : file.warnings) note("warning: " + warning);
  for (const custom::Layer& layer : file.layers) {
    Strings conditions;
    for (const auto& [name, condition] : layer.where) conditions.push_back(text("{}=\"{}\"", name, condition));
    say(text("{}  {}, line {}{}{}", layer.name, custom::dialect_names[static_cast<size_t>(layer.dialect)], layer.line,
             conditions.empty() ? "" : ", where ", join(conditions, " ")));
    for (const custom::Stage& stage : layer.stages) say_stage(stage);
  }
}

}  // namespace assay
