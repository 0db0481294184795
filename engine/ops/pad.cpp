#include "engine/ops/pad.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/scalar_attribute.h"

namespace assay::ops {
namespace {

constexpr Rule pads_length{"pads_length", "pads has two entries for each padded axis"};
constexpr Rule crop_fits{"crop_fits", "Negative pads remove no more than the axis holds, counting constant padding",
                         OpenRule{"ONNX does not say what cropping more than an axis holds means"}};
constexpr Rule source_exists{"source_exists", "Only constant mode pads an axis that has no element",
                             OpenRule{"ONNX does not say what an axis with no element is padded with"}};

constexpr std::array<std::string_view, 4> mode_names{"constant", "reflect", "edge", "wrap"};

void read_pad_attributes(ImportedNode& node) {
  node.move_to_input(node.opset < 2 ? "paddings" : "pads", Pad::pads);
  if (node.inputs.size() == 1) move_to_scalar_input(node, "value", Pad::constant_value);
}

// Constant axes can be written as pads for every axis.
std::optional<std::string> describe_fed_axes(const KnownLayer& layer) {
  if (!layer.has(Pad::axes) || (!layer.is_fed(Pad::axes) && !layer.is_fed(Pad::pads))) return std::nullopt;
  return " with axes";
}

void write_pads_for_every_axis(const KnownLayer& layer, ExportedNode& node) {
  if (!layer.has(Pad::axes)) return;
  auto [pads, after] = Pad::amounts(layer.operands.value());
  pads.insert(pads.end(), after.begin(), after.end());
  node.inputs[Pad::pads] = node.add_list(pads);
  node.inputs.resize(layer.has(Pad::constant_value) ? 3 : 2);
}

Ints padded_axes(const Operands& inputs) {
  const size_t rank = inputs.rank(Pad::data);
  return inputs.has(Pad::axes) ? checked_axes(inputs.integers(Pad::axes), rank) : identity_permutation(rank);
}

Pad::Amounts given_amounts(const Operands& inputs) {
  const Ints listed = padded_axes(inputs);
  require_shape("pads", inputs, Pad::pads, {2 * std::ssize(listed)}, pads_length);
  const Ints given = inputs.integers(Pad::pads);
  Pad::Amounts amounts{Ints(inputs.rank(Pad::data)), Ints(inputs.rank(Pad::data))};
  for (size_t i = 0; i < listed.size(); ++i) {
    amounts.before[listed[i]] = given[i];
    amounts.after[listed[i]] = given[listed.size() + i];
  }
  return amounts;
}

// For 3 elements, the amounts -4 and 2 give what -3 and 1 do.
void limit_crop(int64_t extent, int64_t& crop, int64_t& other_end) {
  if (crop >= -extent) return;
  other_end += crop + extent;
  crop = -extent;
}

}  // namespace

const Schema& Pad::schema() const {
  static const Schema schema{
      .name = "Pad",
      .rule_prefix = "pad",
      .inputs = {{"data", movable_dtypes},
                 Port{"pads", {DType::i64}}.decides_shape().holds(Role::pads),
                 Port{"constant_value"}.optional(),
                 Port{"axes", dtypes::indices}.optional().decides_shape().holds(Role::axes)},
      .outputs = {{"output"}},
      .rules = {rules::rank, rules::axis_range, rules::repeated_axis_undefined, rules::scalar, pads_length, crop_fits,
                source_exists, rules::size_overflow},
      .history = with_low_bit_types(21, {{11, history::Before{read_pad_attributes}},
                                         {18, history::NewForm{describe_fed_axes}},
                                         {18, history::Before{.write = write_pads_for_every_axis}},
                                         {19, history::NewAttribute{"mode", "wrap"}}})};
  return schema;
}

void Pad::fields(Fields& f) { f("mode", mode, mode_names); }

Pad::Amounts Pad::amounts(const Operands& inputs) {
  Amounts amounts = given_amounts(inputs);
  for (size_t axis = 0; axis < inputs.rank(data); ++axis) {
    limit_crop(inputs.shape(data)[axis], amounts.before[axis], amounts.after[axis]);
    limit_crop(inputs.shape(data)[axis], amounts.after[axis], amounts.before[axis]);
  }
  return amounts;
}

TensorTypes Pad::infer(const Operands& inputs) const {
  if (inputs.has(constant_value)) require_scalar("constant_value", inputs.shape(constant_value));
  if (inputs.has(axes)) require_rank("axes", inputs.shape(axes), 1, 1);
  const Amounts amount = given_amounts(inputs);
  Shape shape = inputs.shape(data);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = amount.before[axis];
    const int64_t after = amount.after[axis];
    const int64_t kept = checked_add(shape[axis] + std::min<int64_t>(before, 0), std::min<int64_t>(after, 0));
    const int64_t extent = checked_add(checked_add(shape[axis], before), after);
    require((mode == Mode::constant ? extent : kept) >= 0, crop_fits,
            "pads {} and {} crop more than the {} elements of axis {}", before, after, shape[axis], axis);
    shape[axis] = extent;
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
