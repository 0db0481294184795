#include "engine/op/node_builder.h"

#include <algorithm>

#include "engine/op/operator.h"

namespace assay {

OutputSlot NodeBuilder::add(Operator op, const Slots& inputs, std::string name) {
  return {add_layer(std::move(op), inputs, 0, std::move(name)), 0};
}

NodeBuilder::Slots NodeBuilder::add_multi(Operator op, const Slots& inputs, size_t output_count, std::string name) {
  Slots outputs(std::max(output_count, op.schema().outputs.size()));
  const LayerId id = add_layer(std::move(op), inputs, output_count, std::move(name));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = {id, i};
  return outputs;
}

}  // namespace assay
