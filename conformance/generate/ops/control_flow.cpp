#include "conformance/generate/bodies.h"
#include "conformance/generate/ops/families.h"

namespace assay {

Generators control_flow_generators() {
  Generators all{{"If", [](LayerBuilder& s) { ControlFlowDrawer(s).emit_if(); }},
                 {"Loop", [](LayerBuilder& s) { ControlFlowDrawer(s).emit_loop(); }},
                 {"Scan", [](LayerBuilder& s) { ControlFlowDrawer(s).emit_scan(); }}};
  for (Generator& generator : all) {
    // Control flow takes every type. These are the ones that the layers in its subgraphs have in common.
    generator.dtypes = {DType::f32, DType::f16, DType::f64, DType::i32, DType::i64};
    generator.default_cases = 120;
    generator.fills_graphs = false;
  }
  return all;
}

}  // namespace assay
