#include "conformance/case/drawn_inputs.h"

#include "conformance/case/values.h"

namespace assay {

Tensor draw_input(const Model::Value& input, Random& random) {
  if (!input.type.dtype || !input.type.dimensions) {
    throw BadInput(text("the input '{}' is declared as {}, so its values must be given", input.name, input.type));
  }
  TensorType type{*input.type.dtype, {}};
  for (const Dimension& dimension : *input.type.dimensions) type.shape.push_back(dimension.extent.value_or(1));
  return (is_float(type.dtype) ? Values::normal() : Values::whole(0, 1)).draw(type, random);
}

}  // namespace assay
