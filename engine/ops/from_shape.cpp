#include "engine/ops/from_shape.h"

#include <algorithm>
#include <cmath>

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"
#include "engine/op/opset_nodes.h"
#include "engine/op/type_codes.h"

namespace assay::ops {
namespace {

constexpr Rule one_element{"one_element", "value holds one element"};
constexpr Rule delta_nonzero{"delta_nonzero", "delta is not 0",
                             OpenRule{"ONNX's formula divides by delta, and says nothing of 0"}};

int64_t real_count(double start, double limit, double delta) {
  const double count = std::ceil((limit - start) / delta);
  require(count < 0x1p62, rules::size_overflow, "the range from {} to {} by {} has no end", start, limit, delta);
  return static_cast<int64_t>(std::max(count, 0.0));
}

int64_t integer_count(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  // Unsigned, since the distance between two i64 need not be one.
  const uint64_t distance = static_cast<uint64_t>(std::max(start, limit)) - std::min(start, limit);
  const uint64_t steps = (distance - 1) / (delta > 0 ? delta : -static_cast<uint64_t>(delta));
  require(steps < INT64_MAX, rules::size_overflow, "the range from {} to {} by {} is too long", start, limit, delta);
  return static_cast<int64_t>(steps) + 1;
}

void read_range_stash_type(ImportedNode& node) {
  const auto stash_type = node.attributes.extract("stash_type");
  if (stash_type && stash_type.mapped() != AttributeValue(int64_t{onnx_code(DType::f32)})) {
    throw Unsupported(Why::attribute, "Range is supported only with a stash_type of f32");
  }
}

}  // namespace

Ints checked_extents(std::string_view input, const Tensor& list) {
  require_rank(input, list.shape(), 1, 1);
  Ints extents = list.integers();
  for (const int64_t extent : extents) require(extent >= 0, not_negative, "{} is {}", input, extents);
  return extents;
}

bool reads_only_type(const Operator& op) { return op.is<ShapeOf>() || op.is<Size>() || op.is<EyeLike>(); }

bool follows_from_shapes(const Operator& op) {
  return reads_only_type(op) || op.is<ConstantOfShape>() || op.is<Range>();
}

const Schema& ShapeOf::schema() const {
  static const Schema schema{
      .name = "Shape",
      .rule_prefix = "shape",
      .inputs = {{"data", movable_dtypes}},
      .outputs = {{"shape"}},
      .history = with_low_bit_types(19, {{15, history::NewAttribute{"start"}}, {15, history::NewAttribute{"end"}}})};
  return schema;
}

void ShapeOf::fields(Fields& f) {
  f("start", start);
  f("end", end);
}

Tensor ShapeOf::result(const Operands& inputs) const {
  const Shape& shape = inputs.shape(0);
  const int64_t rank = std::ssize(shape);
  const auto at = [&](int64_t axis) {
    return shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  return Tensor::list(Ints(at(start), std::max(at(start), at(end.value_or(rank)))));
}

const Schema& Size::schema() const {
  static const Schema schema{.name = "Size",
                             .rule_prefix = "size",
                             .inputs = {{"data", movable_dtypes}},
                             .outputs = {{"size"}},
                             .history = with_low_bit_types(19)};
  return schema;
}

Tensor Size::result(const Operands& inputs) const {
  return Tensor::of_integers({DType::i64, {}}, {inputs.type(0).size()});
}

void Size::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.inputs[0] = query.held[0]; }

const Schema& ConstantOfShape::schema() const {
  static const Schema schema{.name = "ConstantOfShape",
                             .rule_prefix = "constant_of_shape",
                             .oldest_opset = 9,
                             .inputs = {Port{"input", {DType::i64}}.decides_shape().holds(Role::extents)},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, not_negative, one_element, rules::size_overflow},
                             .history = with_low_bit_types(20, {{20, history::NewTypes{{DType::bf16}}}})};
  return schema;
}

Tensor ConstantOfShape::element() const { return value ? value->reshaped({}) : Tensor({DType::f32, {}}); }

TensorTypes ConstantOfShape::infer(const Operands& inputs) const {
  if (value) require(value->size() == 1, one_element, "value has shape {}", value->shape());
  return {{element().dtype(), checked_extents("input", inputs.value(0))}};
}

const Schema& EyeLike::schema() const {
  static const Schema schema{.name = "EyeLike",
                             .rule_prefix = "eye_like",
                             .oldest_opset = 9,
                             .inputs = {{"input", dtypes::all}},
                             .outputs = {{"output"}},
                             .rules = {rules::rank},
                             .history = {bf16_from_22}};
  return schema;
}

void EyeLike::fields(Fields& f) {
  f("k", k);
  f({"dtype", Role::dtype}, dtype);
}

EyeLike::Diagonal EyeLike::diagonal(const Shape& shape) const {
  const int64_t offset = std::clamp(k, -shape[0], shape[1]);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  return {row * shape[1] + column, std::min(shape[0] - row, shape[1] - column), shape[1] + 1};
}

TensorTypes EyeLike::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(0), 2, 2);
  return {{dtype ? attribute_dtype("dtype", *dtype) : inputs.dtype(0), inputs.shape(0)}};
}

const Schema& Range::schema() const {
  static const Schema schema{
      .name = "Range",
      .rule_prefix = "range",
      .oldest_opset = 11,
      .inputs = {Port{"start", dtypes::floats | dtypes::indices | DTypeSet{DType::i16}}.decides_shape(),
                 Port{"limit"}.decides_shape(), Port{"delta"}.decides_shape()},
      .outputs = {{"output"}},
      .rules = {rules::scalar, delta_nonzero, rules::size_overflow},
      .history = {{27, history::NewTypes{{DType::f16, DType::bf16}}}, {27, history::From{read_range_stash_type}}}};
  return schema;
}

TensorTypes Range::infer(const Operands& inputs) const {
  for (const size_t input : {start, limit, delta}) require_scalar(schema().input(input).name, inputs.shape(input));
  const Tensor& from = inputs.value(start);
  const Tensor& to = inputs.value(limit);
  const Tensor& step = inputs.value(delta);
  require(step.real(0) != 0, delta_nonzero, "delta is 0");
  const int64_t count = is_float(from.dtype()) ? real_count(from.real(0), to.real(0), step.real(0))
                                               : integer_count(from.integer(0), to.integer(0), step.integer(0));
  return {{from.dtype(), {count}}};
}

}  // namespace assay::ops
