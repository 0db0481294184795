#pragma once

#include "conformance/case/dimensions.h"

// Models that are one call of a user's kernel, whose reference is a model-local function.
namespace assay {

// Makes the model one call of the layer, from its inputs to its outputs.
void call_layer(Model& model, const std::string& name, Attributes parameters);

// The initializers that `constants` names become parameters too.
Model around_reference(const Model& reference, const std::string& name, Attributes parameters,
                       const Strings& constants);

// Gives each open dimension of the inputs a symbol, and returns the symbols. Those that had none are taken to be equal
// along each axis. BadInput names `path` if an input lacks a type or a rank.
Strings name_dimensions(Model& reference, const std::string& path);
void fix_dimensions(Model& model, const Extents& extents);

}  // namespace assay
