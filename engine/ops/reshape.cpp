#include "engine/ops/reshape.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"

namespace assay::ops {
namespace {

constexpr Rule shape_entries{"shape_entries", "Entries are extents, at most one -1, or 0 where an input axis exists"};
constexpr Rule same_count{"element_count", "The new shape holds as many elements as the input"};
constexpr Rule extent_one{"extent_one", "Each squeezed axis has extent 1"};

constexpr Port axes_port = Port{"axes", {DType::i64}}.decides_shape().holds(Role::axes);

bool contains(const Ints& axes, int64_t axis) { return std::count(axes.begin(), axes.end(), axis) > 0; }

}  // namespace

const Schema& Identity::schema() const {
  static const Schema schema{.name = "Identity",
                             .rule_prefix = "identity",
                             .inputs = {{"input", movable_dtypes}},
                             .outputs = {{"output"}},
                             .history = with_low_bit_types(19)};
  return schema;
}

TensorTypes Identity::infer(const Operands& inputs) const { return {inputs.type(0)}; }
void Identity::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

const Schema& Reshape::schema() const {
  static const Schema schema{
      .name = "Reshape",
      .rule_prefix = "reshape",
      .inputs = {{"data", movable_dtypes}, Port{"shape", {DType::i64}}.decides_shape().holds(Role::extents)},
      .outputs = {{"reshaped"}},
      .rules = {rules::rank, shape_entries, same_count, rules::size_overflow},
      .history = with_low_bit_types(
          19, {{5, history::AttributeToInput{"shape", 1}}, {14, history::NewAttribute{"allowzero"}}})};
  return schema;
}

TensorTypes Reshape::infer(const Operands& inputs) const {
  require_rank("shape", inputs.shape(1), 1, 1);
  const Ints given = inputs.integers(1);
  require(std::count(given.begin(), given.end(), -1) <= 1, shape_entries, "shape {} has more than one -1", given);

  Shape shape = given;
  int64_t known = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= -1, shape_entries, "shape {} has a negative extent", given);
    if (shape[axis] == 0 && !allow_zero) {
      require(axis < inputs.rank(0), shape_entries, "shape {} copies axis {} of {}", given, axis, inputs.shape(0));
      shape[axis] = inputs.shape(0)[axis];
    }
    if (shape[axis] != -1) known = checked_mul(known, shape[axis]);
  }

  const int64_t count = inputs.type(0).size();
  if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
    require(known != 0, shape_entries, "the -1 in shape {} is undetermined beside an extent of 0", given);
    *open = count / known;
    known *= *open;
  }
  require(known == count, same_count, "shape {} cannot hold the {} elements of {}", given, count, inputs.shape(0));
  return {{inputs.dtype(0), shape}};
}

const Schema& Flatten::schema() const {
  static const Schema schema{.name = "Flatten",
                             .rule_prefix = "flatten",
                             .inputs = {{"input", movable_dtypes}},
                             .outputs = {{"output"}},
                             .rules = {rules::axis_range},
                             .history = with_low_bit_types(21)};
  return schema;
}

TensorTypes Flatten::infer(const Operands& inputs) const {
  const Shape& shape = inputs.shape(0);
  const size_t cut = axis == std::ssize(shape) ? shape.size() : checked_axis(axis, shape.size());
  return {{inputs.dtype(0), {extent_between(shape, 0, cut), extent_between(shape, cut, shape.size())}}};
}

const Schema& Squeeze::schema() const {
  static const Schema schema{
      .name = "Squeeze",
      .rule_prefix = "squeeze",
      .inputs = {{"data", movable_dtypes}, axes_port.optional()},
      .outputs = {{"squeezed"}},
      .rules = {rules::rank, rules::axis_range,
                rules::axes_distinct.open_because("ONNX forbids a repeated axis for Unsqueeze, but not for Squeeze"),
                extent_one},
      .history = with_low_bit_types(21, {{13, history::AttributeToInput{"axes", 1}}})};
  return schema;
}

TensorTypes Squeeze::infer(const Operands& inputs) const {
  if (inputs.has(1)) require_list_of_axes(inputs.shape(1));
  const Ints axes = checked_axes(inputs.integers(1), inputs.rank(0));
  Shape shape;
  for (int64_t axis = 0; axis < std::ssize(inputs.shape(0)); ++axis) {
    const int64_t extent = inputs.shape(0)[axis];
    if (inputs.has(1) ? contains(axes, axis) : extent == 1) {
      require(extent == 1, extent_one, "axis {} of {} has extent {}", axis, inputs.shape(0), extent);
    } else {
      shape.push_back(extent);
    }
  }
  return {{inputs.dtype(0), shape}};
}

const Schema& Unsqueeze::schema() const {
  static const Schema schema{.name = "Unsqueeze",
                             .rule_prefix = "unsqueeze",
                             .inputs = {{"data", movable_dtypes}, axes_port.holds(Role::new_axes)},
                             .outputs = {{"expanded"}},
                             .rules = {rules::rank, rules::axis_range, rules::axes_distinct, rules::size_overflow},
                             .history = with_low_bit_types(21, {{13, history::AttributeToInput{"axes", 1}}})};
  return schema;
}

TensorTypes Unsqueeze::infer(const Operands& inputs) const {
  require_rank("axes", inputs.shape(1), 0, 1);  // ONNX's own function bodies pass a scalar.
  Ints axes = checked_axes(inputs.integers(1), inputs.rank(0) + inputs.type(1).size());
  std::sort(axes.begin(), axes.end());
  Shape shape = inputs.shape(0);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {{inputs.dtype(0), shape}};
}

}  // namespace assay::ops
