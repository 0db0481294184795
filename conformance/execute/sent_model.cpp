#include "conformance/execute/sent_model.h"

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

std::shared_ptr<const std::string> SentModel::bytes(const Case& sent) const {
  return rewritten ? std::make_shared<const std::string>(serialize_model(*rewritten)) : sent.model.bytes();
}

SentModel model_to_send(const ExpectedCase& expected_case, size_t set, const Target& target) {
  const Graph* typed = expected_case.graph(set);
  const std::optional<int64_t> opset = target.spec.opset;
  if (typed == nullptr && opset) {
    throw Unsupported(Why::op, text("it cannot be rewritten at opset {}: {}", *opset, expected_case.why_no_oracle()));
  }
  if (typed == nullptr || (!opset && is_standard(*typed))) return {};
  Graph graph = *typed;
  const bool expanded = expand_to_standard(graph, target.info.native_ops);
  if (!expanded && !opset) return {};
  Model model = opset ? export_at_opset(graph, *opset) : export_graph(graph);
  model.metadata = expected_case.source().model->metadata;
  return {.rewritten = std::move(model), .expanded = expanded};
}

}  // namespace assay
