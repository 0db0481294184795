#include "conformance/audit/variants.h"

#include "backends/reference/reference.h"
#include "conformance/audit/host_backend.h"
#include "engine/session/engine_runtime.h"

namespace assay::audit {

std::unique_ptr<Runtime> Variant::open() const {
  const auto kernel = [chosen = style](const Node& node, Tensors inputs, const Buffers& /*buffers*/) {
    return emulate(chosen, node, std::move(inputs));
  };
  return make_engine_runtime({make_host_backend(name, kernel)}, reference::evaluate, session);
}

const std::vector<Variant>& all_variants() {
  using Order = Style::Order;
  using reports::Grade;
  const SessionOptions unfused{.fuse = false, .infer_layouts = false};
  const SessionOptions lowered{.lstm = SessionOptions::Lstm::lowered, .layout = Layout::channels_last};
  static const std::vector<Variant> all{
      {"forward", {}, unfused},
      {"forward-stored", {.stores_intermediates = true}, unfused},
      {"backward-flushing", {.order = Order::backward, .flushes_to_zero = true}},
      {"backward-prescaled", {.order = Order::backward, .fuses_multiply_add = true, .scales_each_term = true}, lowered},
      {"lanes-fused", {.order = Order::lanes, .fuses_multiply_add = true, .multiplies_by_reciprocal = true}, lowered},
      {"lanes-functions-low", {.order = Order::lanes, .function_error = -0.75}},
      {"pairwise-prescaled", {.order = Order::pairwise, .multiplies_by_reciprocal = true, .scales_each_term = true}},
      {"pairwise-stored", {.order = Order::pairwise, .flushes_to_zero = true, .stores_intermediates = true}},
      {"rising-functions-high", {.order = Order::rising, .function_error = 0.75}, unfused},
      {"rising-reciprocal", {.order = Order::rising, .multiplies_by_reciprocal = true}},
      {"falling-functions-low",
       {.order = Order::falling, .fuses_multiply_add = true, .flushes_to_zero = true, .function_error = -0.75}},
      {"falling-functions-high", {.order = Order::falling, .function_error = 0.75}, lowered},
      {"native16-forward", style_of(Grade::native16), unfused, Grade::native16},
      {"native16-lanes-flushing",
       {.order = Order::lanes, .flushes_to_zero = true, .multiplies_by_reciprocal = true, .is_native_16 = true},
       lowered,
       Grade::native16},
      {"native16-rising-functions-low",
       {.order = Order::rising, .scales_each_term = true, .function_error = -0.75, .is_native_16 = true},
       {},
       Grade::native16},
      {"approximate-high",
       {.order = Order::lanes, .function_error = 12, .uses_other_formulas = true},
       unfused,
       Grade::approximate},
      {"approximate-low",
       {.order = Order::backward, .function_error = -12, .uses_other_formulas = true},
       {},
       Grade::approximate},
      {"approximate-native16",
       {.function_error = 0.5, .is_native_16 = true, .uses_other_formulas = true},
       unfused,
       Grade::approximate},
  };
  return all;
}

}  // namespace assay::audit
