#pragma once

#include "engine/model/encoded_value.h"
#include "engine/model/model.h"

namespace assay {

// As much of a model as plain data can hold.
struct PartialModel {
  // An input or an output, of any type.
  struct Port {
    std::string name;
    std::optional<ValueKind> kind;  // None for one that has no message of its own, such as a sparse tensor.
  };

  // Inputs, outputs and initializers that are not dense numeric tensors are left out.
  Model model;
  // By index, why a node cannot be read. It keeps its name, operator, inputs and outputs.
  std::map<size_t, std::string> unreadable_nodes;
  // By the index of such a node, the nodes in its subgraphs at any depth, without their attributes.
  std::map<size_t, std::vector<Model::Node>> inner_nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  // Whether a Tensor can hold every input and output.
  bool has_dense_ports() const {
    return inputs.size() == model.inputs.size() && outputs.size() == model.outputs.size();
  }
};

// Like parse_model(), but never Unsupported.
PartialModel parse_model_partly(std::string_view bytes);

}  // namespace assay
