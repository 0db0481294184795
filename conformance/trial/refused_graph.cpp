#include "conformance/trial/refused_graph.h"

#include <algorithm>

#include "backends/worker/remote_runtime.h"
#include "conformance/specimen/subgraph.h"
#include "conformance/trial/delivery.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

// Cutting holds every tensor at once. A user's large model is taken apart layer by layer anyway.
constexpr size_t most_layers = 200;

bool can_be_cut(const Graph* graph) {
  return graph != nullptr && graph->layers().size() <= most_layers &&
         std::ranges::none_of(graph->layers(), [&](LayerId id) { return graph->layer(id).op.is<ops::Custom>(); });
}

// What another node computes stays an input, since a runtime may rightly need it to be a constant.
shrink::Specimen node_alone(const shrink::Specimen& whole, const shrink::Cutter& cutter, size_t index) {
  shrink::Specimen alone = cutter.keep({index});
  for (shrink::Leaf& leaf : alone.leaves) {
    if (whole.leaf(leaf.name) != nullptr) continue;
    leaf.is_constant = false;
    leaf.values.resize(alone.set_count, Tensor(leaf.values.front()));
  }
  alone.model.outputs.clear();
  for (const std::string& name : alone.model.nodes.front().outputs) {
    if (!name.empty()) alone.model.outputs.push_back({name});
  }
  return alone;
}

bool accepts(const shrink::Specimen& specimen, Target& target) {
  try {
    const Judge judge(specimen.to_case());
    const Delivery delivery = deliver(judge, 0, target);
    target.runtime->prepare(delivery.rewritten.value_or(judge.judged().onnx), judge.judged().data[0].inputs);
    return true;
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool accepts_each_node(const Judge& judge, Target& target) {
  if (!can_be_cut(judge.graph())) return false;
  const shrink::Specimen whole = shrink::Specimen::of(judge);
  if (whole.model.nodes.size() < 2) return false;
  const shrink::Cutter cutter(whole);
  for (size_t index = 0; index < whole.model.nodes.size(); ++index) {
    if (!accepts(node_alone(whole, cutter, index), target)) return false;
  }
  return true;
}

}  // namespace assay
