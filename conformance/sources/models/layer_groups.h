#pragma once

#include <set>
#include <vector>

#include "engine/model/model.h"

// The parts of a model that are checked between its single layers and the whole.
namespace assay {

// Which of a model's tensors and nodes depend on the values of its inputs.
struct ModelFlow {
  // Nodes in `opaque` may read any tensor, as the body of an If may.
  ModelFlow(const Model& model, const std::set<size_t>& opaque);

  std::set<std::string> constants;  // They depend on no input.
  std::set<std::string> shapes;     // They depend only on the inputs' shapes.
  std::vector<size_t> layers;       // The nodes that are not constant.
};

struct LayerGroup {
  // Rising. With the layers come the constant nodes that they read, such as the dequantization of a weight.
  std::vector<size_t> nodes;
  size_t first_layer = 0;
  size_t last_layer = 0;
};

// Each operator between a dequantization and a quantization, since only there does a runtime use its integer kernel.
// And overlapping windows of consecutive layers, in which an optimiser finds what it fuses. None is the whole model,
// and none holds an operator that the reference lacks. They come in the order of their last layers.
std::vector<LayerGroup> find_layer_groups(const Model& model, const ModelFlow& flow, const std::set<size_t>& opaque);

}  // namespace assay
