// What a validator accepts must run on the reference and give the inferred types, and what a backend then claims must
// compile. Backends on the host must also run it, within their buffers.
#include <map>

#include "backends/reference/reference.h"
#include "engine/backend/engine_ops.h"
#include "engine/base/limits.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/custom.h"
#include "engine/session/session.h"
#include "fuzz/models/encoding.h"
#include "fuzz/target.h"
#include "fuzz/targets/backends.h"

namespace assay::fuzz {
namespace {

using Values = std::map<OutputSlot, Tensor>;

void ensure_claims_compile(const Node& node) {
  for (const auto& backend : builtin_backends()) {
    const Plan plan = backend->plan(node);
    if (const auto* recipe = std::get_if<Recipe>(&plan)) recipe->build();
  }
}

// False if a rule refuses the values.
bool run_layer(const Graph& graph, const Layer& layer, Values& values) {
  const Node node = graph.node(layer.id());
  std::vector<std::optional<Operand>> operands(layer.sources().size());
  std::vector<Tensor> inputs(operands.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!layer.source(i)) continue;
    inputs[i] = values.at(layer.source(i));
    operands[i] = Operand::of(inputs[i]);
  }
  const Operands known(std::move(operands), layer.output_count());
  if (!is_accepted([&] { node.op.check_values(known, node.label); })) return false;

  const std::vector<Tensor> outputs = reference::compute(node, std::move(inputs));
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i)) continue;
    ensure(outputs.at(i).type() == node.output(i), "output {} of {} is {}, but {} was inferred", i, node.label,
           outputs[i].type(), node.output(i));
    values[{layer.id(), i}] = outputs[i];
  }
  ensure_claims_compile(node);
  return true;
}

bool run_layers(const Graph& graph, const std::vector<Tensor>& inputs) {
  Values values;
  for (const LayerId id : graph.inputs()) values.emplace(OutputSlot{id, 0}, inputs.at(values.size()));
  for (const LayerId id : topological_order(graph)) {
    const Layer& layer = graph.layer(id);
    if (layer.op.is<ops::Custom>()) return false;
    if (const auto* constant = layer.op.as<ops::Constant>()) values[{id, 0}] = constant->tensor();
    if (ops::needs_backend(layer.op) && !run_layer(graph, layer, values)) return false;
  }
  return true;
}

void run_guarded(const Graph& graph, const Tensors& inputs, const std::shared_ptr<Backend>& backend) {
  Session session(graph, {backend}, reference::evaluate, {.guard = true});
  if (is_accepted([&] { session.compile(inputs); })) session.run(inputs);
}

}  // namespace

void fuzz_validators(std::string_view bytes) {
  const std::optional<Case> decoded = decode_case(bytes);
  const std::optional<Graph> graph = decoded ? import_if_accepted(*decoded) : std::nullopt;
  if (!graph) return;
  const Tensors& inputs = decoded->data[0].inputs;
  Graph typed = *graph;
  if (!is_accepted([&] { infer_types(typed, inputs, reference::evaluate); })) return;
  try {
    if (!run_layers(typed, inputs)) return;
    for (const auto& backend : std::span(builtin_backends()).subspan(1)) {
      // A device compiles each kernel again on its first launch, which would take most of the time.
      if (backend->factories().front() == host_memory()) run_guarded(*graph, inputs, backend);
    }
  } catch (const PastLimit&) {
    return;  // For a kernel's scratch tensor.
  }
}

}  // namespace assay::fuzz
