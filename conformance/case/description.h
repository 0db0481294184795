#pragma once

#include <string>

#include "engine/model/model.h"

namespace assay {

// A small model on one line: "Conv(x0 f32[1,1,3], const f32[1,1,2]) strides=[2]; Relu(#1)". Of a larger one, its size.
std::string describe_model(const Model& model);

}  // namespace assay
