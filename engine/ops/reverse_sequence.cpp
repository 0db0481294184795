#include "engine/ops/reverse_sequence.h"

namespace assay::ops {
namespace {

constexpr Rule leading_axes{"leading_axes", "batch_axis and time_axis are 0 and 1, in either order"};

}  // namespace

void require_lengths_within(const Tensor& lengths, int64_t steps) {
  for (int64_t item = 0; item < lengths.size(); ++item) {
    const int64_t length = lengths.integer(item);
    require(length >= 0 && length <= steps, lengths_range, "item {} has length {}, outside 0 to {}", item, length,
            steps);
  }
}

const Schema& ReverseSequence::schema() const {
  static const Schema schema{.name = "ReverseSequence",
                             .rule_prefix = "reverse_sequence",
                             .oldest_opset = 10,
                             .inputs = {{"input", dtypes::all}, Port{"sequence_lens", {DType::i64}}.checked()},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, leading_axes, lengths_shape, lengths_range},
                             .history = {{28, history::NewTypes{.dtypes = {DType::bf16}, .is_read_earlier = true}}}};
  return schema;
}

void ReverseSequence::fields(Fields& f) {
  f({"batch_axis", Role::leading_axis}, batch_axis);
  f({"time_axis", Role::leading_axis}, time_axis);
}

TensorTypes ReverseSequence::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(data), 2);
  require((batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0), leading_axes,
          "batch_axis is {} and time_axis is {}", batch_axis, time_axis);
  require_shape("sequence_lens", inputs, lengths, {inputs.shape(data)[batch_axis]}, lengths_shape);
  return {inputs.type(data)};
}

void ReverseSequence::check_values(const Operands& inputs) const {
  require_lengths_within(inputs.value(lengths), inputs.shape(data)[time_axis]);
}

}  // namespace assay::ops
