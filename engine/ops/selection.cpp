#include "engine/ops/selection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/limits.h"
#include "engine/ops/indexing.h"
#include "engine/ops/shaping.h"

namespace assay::ops {
namespace {

constexpr Rule condition_fits{"condition_fits", "The condition is no longer than the axis",
                              OpenRule{"ONNX does not say what a condition past the end of the axis selects"}};
constexpr Rule boxes_agree{"shapes_agree", "The boxes are [batch, count, 4], and the scores [batch, classes, count]"};
constexpr Rule iou_range{"iou_range", "iou_threshold is from 0 to 1",
                         OpenRule{"ONNX does not ask a runtime to check the threshold"}};

// A total order, in which the zeros are equal and NaN comes last.
std::weak_ordering compare_elements(const Tensor& x, int64_t a, int64_t b) {
  if (x.dtype() == DType::u64) return static_cast<uint64_t>(x.integer(a)) <=> static_cast<uint64_t>(x.integer(b));
  if (!is_float(x.dtype())) return x.integer(a) <=> x.integer(b);
  const double left = x.real(a);
  const double right = x.real(b);
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
  return int{left > right} <=> int{left < right};
}

std::weak_ordering compare_slices(const Tensor& x, const Shape& shape, int64_t a, int64_t b) {
  for (int64_t i = 0; i < shape[0] * shape[2]; ++i) {
    const int64_t first = i / shape[2] * shape[1] * shape[2] + i % shape[2];
    const std::weak_ordering order = compare_elements(x, first + a * shape[2], first + b * shape[2]);
    if (std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

struct BoxCorners {
  std::array<float, 2> low;
  std::array<float, 2> high;

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

BoxCorners corners_of(const Tensor& boxes, int64_t box, bool is_centred) {
  BoxCorners corners{};
  for (int64_t axis = 0; axis < 2; ++axis) {
    const auto a = static_cast<float>(boxes.real(4 * box + axis));
    const auto b = static_cast<float>(boxes.real(4 * box + 2 + axis));
    corners.low[axis] = is_centred ? a - b / 2 : std::min(a, b);
    corners.high[axis] = is_centred ? a + b / 2 : std::max(a, b);
  }
  return corners;
}

float intersection_over_union(const BoxCorners& a, const BoxCorners& b) {
  float shared = 1;
  for (size_t axis = 0; axis < 2; ++axis) {
    shared *= std::max(0.0F, std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]));
  }
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

class Suppression {
 public:
  using Op = NonMaxSuppression;

  Suppression(const Op& op, const Operands& inputs)
      : op_(op),
        inputs_(inputs),
        count_(inputs.shape(Op::scores)[2]),
        most_(inputs.has(Op::most_boxes) ? inputs.value(Op::most_boxes).integer(0) : 0),
        most_overlap_(inputs.has(Op::iou_threshold) ? inputs.value(Op::iou_threshold).real(0) : 0) {}

  Op::Selection run() && {
    const Shape& shape = inputs_.shape(Op::scores);
    for (int64_t row = 0; count_ > 0 && row < shape[0] * shape[1]; ++row)
      select_from(row, row / shape[1], row % shape[1]);
    return std::move(selection_);
  }

 private:
  double score(int64_t row, int64_t box) const { return inputs_.value(Op::scores).real(row * count_ + box); }

  // The best first. ONNX's text keeps a score that equals the threshold, and its reference does not.
  Ints candidates(int64_t row) {
    const bool has_threshold = inputs_.has(Op::score_threshold);
    const double least = has_threshold ? inputs_.value(Op::score_threshold).real(0) : 0;
    Ints boxes;
    for (int64_t box = 0; box < count_; ++box) {
      const double value = score(row, box);
      if (std::isnan(value) || (has_threshold && value == least)) {
        selection_.has_close_call = true;
      } else if (!has_threshold || value > least) {
        boxes.push_back(box);
      }
    }
    std::ranges::stable_sort(boxes, std::greater(), [&](int64_t box) { return score(row, box); });
    return boxes;
  }

  bool overlaps(const BoxCorners& a, const BoxCorners& b) {
    constexpr double rounding = 1e-5;
    const double overlap = intersection_over_union(a, b);
    if (overlap != 0 && !(std::abs(overlap - most_overlap_) > rounding)) selection_.has_close_call = true;
    return overlap > most_overlap_;
  }

  void select_from(int64_t row, int64_t batch, int64_t category) {
    const Ints boxes = candidates(row);
    std::vector<BoxCorners> kept;
    for (size_t i = 0; i < boxes.size() && std::ssize(kept) < most_; ++i) {
      const BoxCorners box = corners_of(inputs_.value(Op::boxes), batch * count_ + boxes[i], op_.center_point_box);
      if (std::ranges::any_of(kept, [&](const BoxCorners& other) { return overlaps(box, other); })) continue;
      if (i + 1 < boxes.size() && score(row, boxes[i]) == score(row, boxes[i + 1])) selection_.has_close_call = true;
      kept.push_back(box);
      selection_.indices.insert(selection_.indices.end(), {batch, category, boxes[i]});
    }
  }

  const Op& op_;
  const Operands& inputs_;
  int64_t count_;
  int64_t most_;
  double most_overlap_;
  Op::Selection selection_;
};

}  // namespace

Ints NonZero::positions(const Tensor& x) {
  Ints found;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (x.real(i) != 0) found.push_back(i);
  }
  return found;
}

const Schema& NonZero::schema() const {
  static const Schema schema{.name = "NonZero",
                             .rule_prefix = "non_zero",
                             .oldest_opset = 9,
                             .inputs = {Port{"X", dtypes::all}.counted()},
                             .outputs = {{"Y"}}};
  return schema;
}

TensorTypes NonZero::infer(const Operands& inputs) const {
  return {{DType::i64, {std::ssize(inputs.shape(0)), std::ssize(positions(inputs.value(0)))}}};
}

// A backend may take a subnormal number for zero.
Numerics NonZero::numerics(const Operands& inputs) const {
  const double least_normal = inputs.dtype(0) == DType::f16 ? 0x1p-14 : 0x1p-126;
  const auto is_subnormal = [&](double value) { return value != 0 && std::abs(value) < least_normal; };
  return {.has_open_choice = std::ranges::any_of(inputs.value(0).reals(), is_subnormal)};
}

const Schema& Compress::schema() const {
  static const Schema schema{.name = "Compress",
                             .rule_prefix = "compress",
                             .oldest_opset = 9,
                             .inputs = {{"input", dtypes::all}, Port{"condition", {DType::boolean}}.counted()},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, rules::axis_range, condition_fits},
                             .history = {{28, history::NewTypes{{DType::bf16}}}}};
  return schema;
}

TensorTypes Compress::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(input), 1);
  require_rank("condition", inputs.shape(condition), 1, 1);
  Shape shape = axis ? inputs.shape(input) : Shape{inputs.type(input).size()};
  int64_t& extent = shape[checked_axis(axis.value_or(0), shape.size())];
  const int64_t length = inputs.shape(condition)[0];
  require(length <= extent, condition_fits, "the condition has {} entries, and the axis {}", length, extent);
  extent = std::ssize(NonZero::positions(inputs.value(condition)));
  return {{inputs.dtype(input), shape}};
}

NodeBuilder::Slots Compress::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const OutputSlot data = axis ? inputs[input] : add_reshape(builder, inputs[input], {node.inputs.type(input).size()});
  const OutputSlot kept = builder.list(NonZero::positions(node.inputs.value(condition)));
  return {builder.add(Gather{.axis = axis.value_or(0)}, {data, kept})};
}

Unique::Groups Unique::groups(const Tensor& x) const {
  Groups found{{1, x.size(), 1}};
  if (axis) {
    const size_t at = checked_axis(*axis, x.shape().size());
    found.shape = {extent_between(x.shape(), 0, at), x.shape()[at],
                   extent_between(x.shape(), at + 1, x.shape().size())};
  }
  require_within(Limit::elements, "the inverse indices of Unique", found.shape[1]);
  Ints order(found.shape[1]);
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](int64_t a, int64_t b) { return std::is_lt(compare_slices(x, found.shape, a, b)); };
  std::ranges::stable_sort(order, is_before);

  std::vector<std::span<const int64_t>> runs;
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::upper_bound(first, order.end(), *first, is_before);
    runs.emplace_back(first, end);
    first = end;
  }
  if (!sorted) std::ranges::sort(runs, {}, [](std::span<const int64_t> run) { return run[0]; });
  found.of_slice.resize(order.size());
  for (const std::span<const int64_t> run : runs) {
    for (const int64_t slice : run) found.of_slice[slice] = std::ssize(found.firsts);
    found.firsts.push_back(run[0]);
    found.counts.push_back(std::ssize(run));
  }
  return found;
}

const Schema& Unique::schema() const {
  static const Schema schema{
      .name = "Unique",
      .rule_prefix = "unique",
      .oldest_opset = 11,
      .inputs = {Port{"X", dtypes::all}.counted()},
      .outputs = {{"Y"}, Port{"indices"}.optional(), Port{"inverse_indices"}.optional(), Port{"counts"}.optional()},
      .rules = {rules::axis_range, rules::input_type},
      .history = {{28, history::NewTypes{{DType::bf16}}}}};
  return schema;
}

void Unique::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("sorted", sorted);
}

TensorTypes Unique::infer(const Operands& inputs) const {
  const Groups found = groups(inputs.value(0));
  const TensorType for_each_group{DType::i64, {std::ssize(found.firsts)}};
  Shape shape = axis ? inputs.shape(0) : Shape{0};
  shape[checked_axis(axis.value_or(0), shape.size())] = for_each_group.shape[0];
  return {{inputs.dtype(0), shape}, for_each_group, {DType::i64, {found.shape[1]}}, for_each_group};
}

// ONNX does not say whether NaNs are equal, or which zero stands for both.
Numerics Unique::numerics(const Operands& inputs) const {
  const auto is_open = [](double value) { return std::isnan(value) || (value == 0 && std::signbit(value)); };
  return {.has_open_choice = std::ranges::any_of(inputs.value(0).reals(), is_open)};
}

NonMaxSuppression::Selection NonMaxSuppression::select(const Operands& inputs) const {
  return Suppression(*this, inputs).run();
}

const Schema& NonMaxSuppression::schema() const {
  static const Schema schema{.name = "NonMaxSuppression",
                             .rule_prefix = "non_max_suppression",
                             .oldest_opset = 10,
                             .inputs = {Port{"boxes", {DType::f32}}.counted(), Port{"scores", {DType::f32}}.counted(),
                                        Port{"max_output_boxes_per_class", {DType::i64}}.optional().decides_shape(),
                                        Port{"iou_threshold", {DType::f32}}.optional().decides_shape(),
                                        Port{"score_threshold", {DType::f32}}.optional().decides_shape()},
                             .outputs = {{"selected_indices"}},
                             .rules = {rules::rank, boxes_agree, rules::scalar, iou_range}};
  return schema;
}

TensorTypes NonMaxSuppression::infer(const Operands& inputs) const {
  require_rank("boxes", inputs.shape(boxes), 3, 3);
  require_rank("scores", inputs.shape(scores), 3, 3);
  require_shape("boxes", inputs, boxes, {inputs.shape(scores)[0], inputs.shape(scores)[2], 4}, boxes_agree);
  for (const size_t input : {most_boxes, iou_threshold, score_threshold}) {
    if (inputs.has(input)) require_scalar(schema().inputs[input].name, inputs.shape(input));
  }
  const double most_overlap = inputs.has(iou_threshold) ? inputs.value(iou_threshold).real(0) : 0;
  require(most_overlap >= 0 && most_overlap <= 1, iou_range, "iou_threshold is {}", most_overlap);
  return {{DType::i64, {std::ssize(select(inputs).indices) / 3, 3}}};
}

}  // namespace assay::ops
