#include "conformance/command/run.h"

#include "backends/reference/reference.h"
#include "backends/worker/builtin.h"
#include "conformance/command/run_files.h"
#include "conformance/command/terminal.h"
#include "engine/base/limits.h"
#include "engine/graph/dot.h"
#include "engine/graph/import.h"
#include "engine/graph/opsets.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "engine/passes/assignment.h"
#include "engine/passes/custom_layers.h"
#include "engine/session/session.h"

namespace assay {
namespace {

constexpr int64_t elements_shown = 4;

std::string first_elements(const Tensor& tensor) {
  Strings elements;
  for (int64_t i = 0; i < std::min(tensor.size(), elements_shown); ++i) elements.push_back(tensor.element_text(i));
  if (tensor.size() > elements_shown) elements.emplace_back("...");
  return join(elements);
}

void write_outputs(const RunOptions& options, const Model& model, const Tensors& outputs) {
  std::vector<RunFile> files;
  std::vector<Row> rows{{"output", "type", "file", "values"}};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = model.outputs[i].name;
    const std::filesystem::path file = options.out / text("output_{}.{}", i, options.format);
    files.push_back(
        {file.filename(), options.format == "npy" ? serialize_npy(outputs[i]) : serialize_tensor(outputs[i], name)});
    rows.push_back({name, printable(outputs[i].type()), file.string(), first_elements(outputs[i])});
  }
  write_run_files(options.out, files);
  say_table(rows);
}

void say_profile(const Profile& profile, bool detailed) {
  double total = 0;
  for (const ProfileRow& row : profile) total += row.seconds();
  const auto timed = [&](const std::string& label, double seconds, const std::string& implementation) {
    return Row{label, text("{:.3f}", seconds * 1e3), text("{:.1f}", total > 0 ? 100 * seconds / total : 0),
               implementation};
  };

  std::vector<Row> rows{{"layer", "ms", "%", "implementation"}};
  for (const ProfileRow& row : profile) {
    rows.push_back(
        timed(row.label, row.seconds(), row.primitives.empty() ? "(folded, fused or removed)" : row.implementation()));
    for (size_t i = 0; detailed && i < row.primitives.size(); ++i) {
      const Primitive& primitive = row.primitives[i];
      const std::string backend = primitive.backend.empty() ? "engine" : primitive.backend;
      rows.push_back(timed("  " + primitive.label, primitive.seconds, backend + ": " + primitive.implementation));
    }
  }
  rows.push_back(timed("total", total, ""));
  say_table(rows, "lrrl");
}

void run_model(const RunOptions& options, const OpenBackends& opened, const Model& model) {
  if (const std::optional<int64_t> opset = unknown_opset(model)) {
    note(text("{}: opset {} is newer than Assay knows, and is read as opset {}", options.model.string(), *opset,
              newest_opset));
  }
  Random random(options.seed);
  const Tensors inputs = make_inputs(model, options.inputs, random);
  Graph graph = import_model(model, [&](std::string_view type) { return is_served(opened.backends, type); });
  Session session(graph, opened.backends, reference::evaluate, opened.options);
  const Tensors outputs = session.run(inputs);

  std::filesystem::create_directories(options.out);
  write_outputs(options, model, outputs);
  say();
  // The run above has built the kernels and warmed the caches.
  say_profile(session.profile(inputs), options.detailed);
  if (!options.dot) return;

  infer_types(graph, inputs, reference::evaluate);
  write_run_files(options.out, {{"before.dot", to_dot(graph)},
                                {"after.dot", to_dot(session.compiled_graph(), session.backend_names())}});
  say(text("\nGraphs: {}, {}", (options.out / "before.dot").string(), (options.out / "after.dot").string()));
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  const LimitScope limits(options.limits);
  const OpenBackends opened = open_backends(BackendSpec::parse(options.backend));
  try {
    run_model(options, opened, load_model(options.model));
  } catch (const InvalidGraph& error) {
    throw BadInput(text("{}: {}", options.model.string(), error.what()));
  } catch (const PastLimit& error) {
    throw BadInput(text("{}: {}", options.model.string(), error.what()));
  } catch (const RefusedLayer& error) {
    const std::string names = options.backend.substr(0, options.backend.find(','));
    const std::string cure = text("\nTo run such layers on the reference, use --backend {}+reference", names);
    throw BadInput(text("{}: unsupported: the layer {}: {}{}", options.model.string(), error.label(), error.what(),
                        names.find("reference") == std::string::npos ? cure : ""));
  } catch (const Unsupported& error) {
    throw BadInput(text("{}: unsupported: {}", options.model.string(), error.what()));
  }
  return ExitStatus::clean;
}

}  // namespace assay
