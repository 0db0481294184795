#pragma once

#include "engine/op/opset_nodes.h"
#include "engine/ops/boundary.h"
#include "engine/ops/unary.h"

namespace assay::ops {

// For a float attribute that later opsets take as a scalar input of the data's type, such as Clip's `min`.
inline void move_to_scalar_input(ImportedNode& node, std::string_view attribute, size_t input) {
  const std::optional<float> number = node.take<float>(attribute);
  if (!number) return;
  const std::string data = node.inputs.at(0);
  std::optional<DType> dtype = node.model.declared_type(data).dtype;
  if (!dtype && !node.outputs.empty()) dtype = node.model.declared_type(node.outputs[0]).dtype;
  const DType held = dtype && is_float(*dtype) ? *dtype : DType::f32;
  std::string scalar = node.add_before(Constant::initializer(Tensor::of_reals({held, {}}, {*number})), {});
  if (held != dtype) scalar = node.add_before(Cast{Cast::Function::cast_like}, {scalar, data});
  node.inputs.resize(input + 1);
  node.inputs[input] = std::move(scalar);
}

}  // namespace assay::ops
