#include "conformance/trial/delivery.h"

#include <algorithm>

#include "engine/graph/export.h"
#include "engine/model/onnx.h"
#include "engine/passes/expand.h"

namespace assay {
namespace {

bool is_standard(const Graph& graph) {
  return std::ranges::all_of(graph.layers(), [&](LayerId id) {
    const std::string_view domain = graph.layer(id).op.schema().domain;
    return domain == onnx_domain || domain == internal_domain;
  });
}

}  // namespace

Delivery deliver(const Judge& judge, size_t set, const Target& target) {
  const Graph* typed = judge.graph(set);
  const std::optional<int64_t> opset = target.spec.opset;
  if (typed == nullptr && opset) {
    throw Unsupported(Why::op, text("it cannot be rewritten at opset {}: {}", *opset, judge.why_no_oracle()));
  }
  if (typed == nullptr || (!opset && is_standard(*typed))) return {};
  Graph graph = *typed;
  const bool expanded = expand_to_standard(graph, target.info.native_ops);
  if (!expanded && !opset) return {};
  Model model = opset ? export_at_opset(graph, *opset) : export_graph(graph);
  model.metadata = parse_model(judge.judged().onnx).metadata;
  return {.rewritten = serialize_model(model), .expanded = expanded};
}

}  // namespace assay
