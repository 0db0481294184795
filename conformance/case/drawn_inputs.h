#pragma once

#include "conformance/case/case.h"
#include "conformance/case/random.h"
#include "engine/model/model.h"

namespace assay {

// For a model's input that comes with no data: open dimensions are 1, floats are standard normal, and integers are 0
// or 1, which suits indices, lengths and masks alike. BadInput if its element type or rank is not declared.
Tensor draw_input(const Model::Value& input, Random& random);

}  // namespace assay
