#pragma once

#include <optional>
#include <string>

#include "engine/graph/graph.h"
#include "engine/op/opset_nodes.h"

// Reads and writes layers at any opset, by the history in each operator's schema.
namespace assay {

inline constexpr int64_t oldest_export_opset = 13;
inline constexpr int64_t newest_opset = 29;

// Rewrites a node of a file into the canonical form. Throws RuleViolation and Unsupported.
void make_canonical(ImportedNode& node);

// Throws InvalidLayer if the layer's opset excludes its form, such as a Gemm of rank 3 before opset 29.
void check_opset(const Graph& graph, const Layer& layer, const Operands& inputs);

// The graph with its operators following the text of their opsets, where later ones have corrected that.
// Nothing unless it changes a layer that has been inferred. See history::CorrectedText.
std::optional<Graph> following_older_text(const Graph& graph);

struct OpsetNeed {
  int64_t opset = oldest_export_opset;
  std::string cause;  // Such as "Pad with mode=wrap".
};
// The oldest opset that can express a layer. Its element types count where they have been inferred.
OpsetNeed opset_need(const Graph& graph, const Layer& layer);

// Turns the layer's canonical node into its form at an opset that is at least its need.
// Throws Unsupported if that opset no longer has the form.
void rewrite_for_opset(const Graph& graph, const Layer& layer, int64_t opset, ExportedNode node);

}  // namespace assay
