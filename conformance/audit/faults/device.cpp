// Faults in real OpenCL kernels: the example custom layers, each with one edit.
#include "conformance/audit/faults/families.h"

namespace assay::audit {

void add_device_faults(Faults& all) {
  const auto add = [&](Family family, const char* kind, const char* op, SourceEdit edit) {
    all.push_back({.kind = kind, .op = op, .edit = std::move(edit), .family = family, .needs_worker = true});
  };
  add(Family::reported, "cl-barrier-broken", "ExampleNorm",
      {"example_norm.cl", "    barrier(CLK_LOCAL_MEM_FENCE);\n", ""});
  add(Family::reported, "cl-local-size-indivisible", "ExampleNorm",
      {"example_norm.cl", "get_global_id(0) >= count", "get_global_id(0) >= (count > 32 ? count / 32 * 32 : count)"});
  add(Family::trap, "work-size-truncated", "ExampleReorg",
      {"example_reorg.cl", "f >= depth", "f >= (depth > 32 ? depth / 32 * 32 : depth)"});
  add(Family::trap, "batch-not-launched", "ExampleSwish",
      {"examples.xml", "</Buffers>", R"(</Buffers><WorkSizes global="F*Y*X"/>)"});
  add(Family::trap, "format-of-other-port", "ExampleReorg",
      {"examples.xml", R"(type="input" port-index="0" format="BYXF")", R"(type="input" port-index="0" format="BFYX")"});
  add(Family::trap, "dimension-letter-misread", "ExampleReorg", {"examples.xml", R"(source="I.X")", R"(source="I.B")"});
  add(Family::trap, "scalar-from-output", "ExampleReorg", {"examples.xml", R"(source="I.X")", R"(source="O.X")"});
}

}  // namespace assay::audit
