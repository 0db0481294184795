#pragma once

#include <string>

#include "engine/model/model.h"

namespace assay {

// "const f32[1,2]", or for a few integers "const i64[2]=[0,1]".
std::string describe_constant(const Tensor& value);

// A small model on one line: "Conv(x0 f32[1,1,3], const f32[1,1,2]) strides=[2]; Relu(#1)". Of a larger one, its size.
std::string describe_model(const Model& model);

// The numbers that describe_model() leaves out: "X=[1,2], W=[0.5]". Empty if they are too many to read.
std::string describe_values(const Model& model, std::span<const Tensor> inputs);

}  // namespace assay
