#include "conformance/runner/delivery.h"

#include <algorithm>

#include "engine/model/export.h"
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
  if (typed == nullptr || is_standard(*typed)) return {};
  Graph graph = *typed;
  if (!expand_to_standard(graph, target.info.native_ops)) return {};
  return {.rewritten = serialize_model(export_graph(graph)), .expanded = true};
}

}  // namespace assay
