#include "engine/ops/pad.h"

#include <algorithm>

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule pads_length{"pads_length", "pads has two entries for each padded axis"};
constexpr Rule crop_fits{"crop_fits", "Negative pads remove no more than the axis holds"};
constexpr Rule source_exists{"source_exists", "Only constant mode pads an axis that has no element"};

constexpr std::array<std::string_view, 4> mode_names{"constant", "reflect", "edge", "wrap"};

void upgrade_pad(OldNode& node) {
  if (node.opset < 11) node.move_to_input(node.opset < 2 ? "paddings" : "pads", Pad::pads);
}

Ints padded_axes(const Operands& inputs) {
  const size_t rank = inputs.rank(Pad::data);
  return inputs.has(Pad::axes) ? checked_axes(inputs.integers(Pad::axes), rank) : identity_permutation(rank);
}

}  // namespace

const Schema& Pad::schema() const {
  static const Schema schema{.name = "Pad",
                             .rule_prefix = "pad",
                             .inputs = {{"data", dtypes::all},
                                        Port{"pads", {DType::i64}}.decides_shape(),
                                        Port{"constant_value"}.optional(),
                                        Port{"axes", dtypes::indices}.optional().decides_shape()},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, rules::axis_range, rules::axes_distinct, rules::scalar, pads_length,
                                       crop_fits, source_exists, rules::size_overflow},
                             .upgrade = upgrade_pad};
  return schema;
}

void Pad::fields(Fields& f) { f("mode", mode, mode_names); }

Pad::Amounts Pad::amounts(const Operands& inputs) {
  const Ints listed = padded_axes(inputs);
  require_shape("pads", inputs.shape(pads), {2 * std::ssize(listed)}, pads_length);
  const Ints given = inputs.integers(pads);
  Amounts amounts{Ints(inputs.rank(data)), Ints(inputs.rank(data))};
  for (size_t i = 0; i < listed.size(); ++i) {
    amounts.before[listed[i]] = given[i];
    amounts.after[listed[i]] = given[listed.size() + i];
  }
  return amounts;
}

TensorTypes Pad::infer(const Operands& inputs) const {
  if (inputs.has(constant_value)) require_scalar("constant_value", inputs.shape(constant_value));
  if (inputs.has(axes)) require_rank("axes", inputs.shape(axes), 1, 1);
  const Amounts amount = amounts(inputs);
  Shape shape = inputs.shape(data);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = amount.before[axis];
    const int64_t after = amount.after[axis];
    const int64_t kept = checked_add(shape[axis] + std::min<int64_t>(before, 0), std::min<int64_t>(after, 0));
    require(kept >= 0, crop_fits, "pads {} and {} crop more than the {} elements of axis {}", before, after,
            shape[axis], axis);
    shape[axis] = checked_add(checked_add(shape[axis], before), after);
    require(mode == Mode::constant || kept > 0 || shape[axis] == 0, source_exists, "axis {} has no element to repeat",
            axis);
  }
  return {{inputs.dtype(data), shape}};
}

void Pad::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (is_identity(query.held[data])) return;
  choice.replaced_inputs[axes] = Tensor::list(physical_axes(padded_axes(query.inputs), query.held[data]));
}

}  // namespace assay::ops
