#include "conformance/generate/layer_builder.h"

#include <algorithm>

#include "engine/ops/reshape.h"
#include "engine/ops/transpose.h"

namespace assay {

Ints LayerBuilder::extents(size_t count, int64_t most) {
  return draw_extents(draw, size, count, is_in_graph() ? most / 16 : most);
}

size_t LayerBuilder::rank(size_t least, size_t most) {
  if (is_in_graph() && surroundings_->data) return std::clamp(shape(surroundings_->data).size(), least, most);
  // Ranks 2 to 4 are the common ones, and get a second chance.
  const size_t first = least + draw.index(most - least + 1);
  return first >= 2 && first <= 4 ? first : least + draw.index(most - least + 1);
}

Values LayerBuilder::numbers() {
  if (is_in_graph()) return Values::normal();
  switch (draw.weighted({55, 12, 8, 15, 10})) {
    case 0: return Values::normal();
    case 1: return Values::uniform(0, 2);
    case 2: return Values::uniform(-2, -0.1);
    case 3: return Values::magnitudes(1e-2, 1e2);
    default: return Values::whole(-9, 9);
  }
}

Values LayerBuilder::bits() const { return is_in_graph() ? Values::normal() : Values::anything(); }

Shape LayerBuilder::regrouped(Shape shape, size_t new_rank) {
  while (shape.size() > new_rank) {
    const auto merged = shape.begin() + draw.between(0, std::ssize(shape) - 2);
    merged[0] *= merged[1];
    shape.erase(merged + 1);
  }
  if (shape.empty()) shape.assign(new_rank, 1);
  while (shape.size() < new_rank) {
    const auto parted = std::max_element(shape.begin(), shape.end());
    const int64_t factor = draw.divisor_of(*parted);
    *parted /= factor;
    shape.insert(parted, factor);
  }
  return shape;
}

OutputSlot LayerBuilder::data(const Shape& proposal, const Values& values) {
  if (!is_in_graph() || !surroundings_->data) return draft.feed(draft.sample({dtype, proposal}, values));
  const OutputSlot offered = surroundings_->data;
  if (shape(offered).size() == proposal.size()) return offered;
  const OutputSlot target = draft.constant(Tensor::list(regrouped(shape(offered), proposal.size())));
  return draft.builder.add(ops::Reshape{}, {offered, target});
}

OutputSlot LayerBuilder::operand(const Shape& operand_shape, const Values& values) {
  if (is_in_graph()) {
    Slots fitting = surroundings_->tensors;
    std::erase_if(fitting, [&](OutputSlot slot) { return draft.graph.type(slot) != TensorType{dtype, operand_shape}; });
    if (!fitting.empty() && draw.percent(65)) return draw.one_of(fitting);
    // Optimisers move and fold a Transpose on any operand, not only on the data.
    if (operand_shape.size() >= 2 && draw.percent(20)) {
      const Permutation p = draw.permutation(operand_shape.size());
      return draft.builder.add(ops::Transpose{p}, {parameter(permuted(operand_shape, inverse(p)), values)});
    }
  }
  return parameter(operand_shape, values);
}

OutputSlot LayerBuilder::parameter(Samples samples) {
  // Optimisers fuse and fold around constants, so graphs get more of them.
  return draw.percent(is_in_graph() ? 75 : 50) ? draft.constant(samples[0]) : draft.feed(std::move(samples));
}

OutputSlot LayerBuilder::setting(const Ints& values, DType list_dtype) {
  const Tensor list = Tensor::of_integers({list_dtype, {std::ssize(values)}}, values);
  return draw.percent(is_in_graph() ? 97 : 85) ? draft.constant(list) : draft.feed({list, list}, true);
}

void LayerBuilder::emit(Operator op, const Slots& inputs, size_t output_count) {
  const Schema& schema = op.schema();
  const Slots outputs = draft.add(std::move(op), inputs, output_count);
  for (const OutputSlot output : outputs) {
    if (!schema.output(output.index).is_optional || draw.percent(output.index == 0 ? 75 : 45))
      results_.push_back(output);
  }
  if (results_.empty()) results_.push_back(draw.one_of(outputs));
}

void LayerBuilder::emit_outputs(Operator op, const Slots& inputs, const std::vector<size_t>& outputs) {
  const Slots all = draft.add(std::move(op), inputs);
  for (const size_t output : outputs) results_.push_back(all.at(output));
}

}  // namespace assay
