#include "conformance/execute/refused_graph.h"

#include <algorithm>

#include "backends/worker/remote_runtime.h"
#include "conformance/case/edits.h"
#include "conformance/execute/sent_model.h"
#include "conformance/oracle/cutter.h"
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
Case node_alone(const Case& whole, const Cutter& cutter, size_t index) {
  Case alone = cutter.keep({index});
  for (const std::string& name : given_names(alone)) {
    if (is_constant(alone, name) && find_given(whole, name) == nullptr) make_input(alone, name);
  }
  Model& model = alone.model.edit();
  model.outputs.clear();
  for (const std::string& name : model.nodes.front().outputs) {
    if (!name.empty()) model.outputs.push_back({name});
  }
  return alone;
}

bool accepts(Case alone, Target& target) {
  try {
    declare_outputs(alone);
    const ExpectedCase expected_case(std::move(alone));
    const SentModel sent_model = model_to_send(expected_case, 0, target);
    target.runtime->prepare(*sent_model.bytes(expected_case.source()), expected_case.source().data[0].inputs);
    return true;
  } catch (const WorkerLost&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool accepts_each_node(const ExpectedCase& expected_case, Target& target) {
  if (!can_be_cut(expected_case.graph())) return false;
  const Case& whole = expected_case.source();
  if (whole.model->nodes.size() < 2) return false;
  const Cutter cutter(whole);
  for (size_t index = 0; index < whole.model->nodes.size(); ++index) {
    if (!accepts(node_alone(whole, cutter, index), target)) return false;
  }
  return true;
}

}  // namespace assay
