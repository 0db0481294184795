#include "conformance/benchmarks/workload.h"

#include "backends/reference/reference.h"
#include "conformance/case/drawn_inputs.h"
#include "engine/base/file.h"
#include "engine/graph/builder.h"
#include "engine/graph/export.h"
#include "engine/graph/import.h"
#include "engine/model/npy.h"
#include "engine/model/onnx.h"
#include "engine/passes/custom_layers.h"
#include "engine/session/session.h"

namespace assay::benchmarks {

Workload model_workload(const std::filesystem::path& file, const Backends& backends) {
  const Model model = load_model(file);
  Random random(0);
  return {import_model(model, [&](std::string_view type) { return is_served(backends, type); }),
          make_inputs(model, {}, random)};
}

void save(const Workload& workload, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  write_file(folder / "model.onnx", serialize_model(export_graph(workload.graph)));
  for (size_t i = 0; i < workload.inputs.size(); ++i) {
    write_file(folder / text("input_{}.npy", i), serialize_npy(workload.inputs[i]));
  }
}

Prepared prepare(Workload workload, const OpenBackends& opened) {
  GraphBuilder builder(workload.graph);
  // As outputs, the inputs keep their values from one run to the next.
  for (const LayerId id : workload.graph.inputs()) builder.output(text("kept input {}", id), {id, 0});

  const auto session =
      std::make_shared<Session>(std::move(workload.graph), opened.backends, reference::evaluate, opened.options);
  session->run(workload.inputs);
  return {[session](int64_t times) { session->rerun(times); }, join(session->implementations())};
}

}  // namespace assay::benchmarks
