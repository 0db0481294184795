#pragma once

#include "engine/model/model.h"

namespace assay {

// As much of a model as plain data can hold.
struct PartialModel {
  // Inputs, outputs and initializers that are not dense numeric tensors are left out.
  Model model;
  // By index, why a node cannot be read. It keeps its name, operator, inputs and outputs.
  std::map<size_t, std::string> unreadable_nodes;
};

// Like parse_model(), but never Unsupported.
PartialModel parse_model_partly(std::string_view bytes);

}  // namespace assay
