#pragma once

#include <functional>
#include <string>

#include "engine/graph/graph.h"
#include "engine/model/model.h"

// What has changed in ONNX's operators from opset 13 on, as far as writing them is concerned.
namespace assay {

inline constexpr int64_t oldest_export_opset = 13;
inline constexpr int64_t newest_opset = 27;

struct OpsetNeed {
  int64_t opset = oldest_export_opset;
  std::string cause;  // Such as "Pad with mode=wrap".
};
// The oldest opset that can express a layer. Its element types count where they have been inferred.
OpsetNeed opset_need(const Graph& graph, const Layer& layer);

// Turns the layer's canonical node into its form at an opset that can express it. `add_list` names a new initializer.
void rewrite_for_opset(const Graph& graph, const Layer& layer, int64_t opset, Model::Node& node,
                       const std::function<std::string(const Ints&)>& add_list);

}  // namespace assay
