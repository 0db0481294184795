#pragma once

#include "conformance/case/validation.h"
#include "engine/op/rule.h"

// What follows from breaking a rule that ONNX does not impose. Each rule says itself whether it is one; see OpenRule.
namespace assay {

// The open rule by which a user's model is no bad input, although it breaks a rule of ours. Null if there is none.
const OpenRule* find_excusing_rule(const InvalidGraph& error);

// Null if a runtime had no right to return these outputs.
const OpenRule* find_open_rule(const Violation& violation, const Tensors& inputs, const TensorTypes& outputs);

}  // namespace assay
