#include "engine/ops/quantize.h"

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"
#include "engine/op/type_codes.h"

namespace assay::ops {
namespace {

using Ports = Granularity;

constexpr Rule scale_shape{"scale_shape",
                           "There is one scale for the tensor, for each place on the axis, or each block"};
constexpr Rule zero_point_shape{"zero_point_shape", "The zero point has the scale's shape"};
constexpr Rule output_type{"output_type", "output_dtype is one that the operator has, and agrees with the zero point"};

constexpr DTypeSet quantized_dtypes = byte_dtypes | low_bit_quantized_dtypes | DTypeSet{DType::i16, DType::u16};
constexpr DTypeSet power_of_two{DType::f8e8m0};

// Exporters write [1] for a scalar.
bool is_single(const Shape& shape) { return shape.size() <= 1 && element_count(shape) == 1; }

DType named_dtype(std::string_view attribute, int64_t code, DType fallback) {
  return code == 0 ? fallback : attribute_dtype(attribute, code, dtypes::any);
}

template <class Op>
void lay_out(Op op, const LayoutQuery& query, LayoutChoice& choice) {
  choice.follow_first_input(query);
  Granularity& granularity = op.granularity;
  if (granularity.block_size == 0 && is_single(query.inputs.shape(Ports::scale))) return;
  granularity.axis = physical_axis(granularity.axis, query.held[Ports::x]);
  for (size_t input = Ports::scale; input < choice.inputs.size() && granularity.block_size > 0; ++input) {
    choice.inputs[input] = query.held[Ports::x];
  }
  choice.op = std::move(op);
}

}  // namespace

QuantizedRange QuantizedRange::of(DType dtype) {
  const int64_t count = int64_t{1} << bits_of(dtype);
  return is_signed_integer(dtype) ? QuantizedRange{-count / 2, count / 2 - 1} : QuantizedRange{0, count - 1};
}

void Granularity::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("block_size", block_size);
}

ScaleMap Granularity::resolve(const Operands& inputs) const {
  const Shape& shape = inputs.shape(x);
  const Shape& scales = inputs.shape(scale);
  require(block_size >= 0, scale_shape, "block_size is {}", block_size);
  if (inputs.has(zero_point) && !(is_single(scales) && is_single(inputs.shape(zero_point)))) {
    require_shape("the zero point", inputs, zero_point, scales, zero_point_shape);
  }
  if (block_size == 0 && is_single(scales)) return {.inner = element_count(shape)};

  const size_t along = checked_axis(axis, shape.size());
  ScaleMap map{extent_between(shape, 0, along), shape[along], extent_between(shape, along + 1, shape.size())};
  if (block_size == 0) {
    require_shape("the scale", inputs, scale, {map.extent}, scale_shape);
    map.block_step = 1;
    return map;
  }
  const bool is_per_axis = scales == Shape{map.extent} && shape.size() > 1;
  require(!is_per_axis && !(is_single(scales) && scales.size() != shape.size()),
          scale_shape.open_because("ONNX uses block_size only with a blocked scale, and does not forbid it otherwise"),
          "block_size is {}, but a scale of shape {} is not blocked", block_size, scales);
  Shape blocks = shape;
  blocks[along] = ceil_div(map.extent, block_size);
  require_shape("the scale", inputs, scale, blocks, scale_shape);
  return {map.outer, map.extent, map.inner, block_size, blocks[along] * map.inner, map.inner, 1};
}

const Schema& QuantizeLinear::schema() const {
  constexpr DTypeSet precise = scale_dtypes | DTypeSet{DType::i32};
  static const Schema schema{.name = "QuantizeLinear",
                             .rule_prefix = "quantize_linear",
                             .inputs = {{"x", precise},
                                        {"y_scale", precise | power_of_two},
                                        Port{"y_zero_point", quantized_dtypes}.optional().holds(Role::zero_point)},
                             .outputs = {{"y"}},
                             .rules = {rules::axis_range, scale_shape, zero_point_shape, output_type},
                             .history = with_low_bit_types(19, {{19, history::NewAttribute{"saturate"}},
                                                                {19, history::NewTypes{{DType::f16, DType::bf16}}},
                                                                {19, history::NewTypes{{DType::i32}, Ports::scale}},
                                                                {21, history::NewAttribute{"block_size"}},
                                                                {21, history::NewAttribute{"output_dtype"}},
                                                                {21, history::NewTypes{{DType::i16, DType::u16}}},
                                                                {23, history::NewAttribute{"precision"}},
                                                                {23, history::MixedFloats{}}})};
  return schema;
}

void QuantizeLinear::fields(Fields& f) {
  granularity.fields(f);
  f({"output_dtype", Role::dtype}, output_dtype);
  f("saturate", saturate);
  f({"precision", Role::dtype}, precision);
}

DType QuantizeLinear::division_dtype(const Operands& inputs) const {
  if (precision.value_or(0) != 0) return attribute_dtype("precision", *precision);
  // f8e8m0 could not hold the quotient. A division by a power of two is exact in the type of x.
  return inputs.dtype(power_of_two.contains(inputs.dtype(Ports::scale)) ? Ports::x : Ports::scale);
}

TensorTypes QuantizeLinear::infer(const Operands& inputs) const {
  granularity.resolve(inputs);
  if (!is_float(division_dtype(inputs))) {
    throw Unsupported(Why::dtype, "ONNX does not say how QuantizeLinear rounds a division of integers");
  }
  const bool has_zero_point = inputs.has(Ports::zero_point);
  const DType implied = has_zero_point ? inputs.dtype(Ports::zero_point) : DType::u8;
  const DType dtype = named_dtype("output_dtype", output_dtype, implied);
  const DTypeSet allowed = has_zero_point ? DTypeSet{implied} : quantized_dtypes;
  require(allowed.contains(dtype), output_type, "output_dtype is {}, expected {}", dtype, allowed);
  return {{dtype, inputs.shape(Ports::x)}};
}

void QuantizeLinear::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out(*this, query, choice); }

const Schema& DequantizeLinear::schema() const {
  static const Schema schema{.name = "DequantizeLinear",
                             .rule_prefix = "dequantize_linear",
                             .inputs = {{"x", quantized_dtypes | DTypeSet{DType::i32}},
                                        {"x_scale", scale_dtypes | power_of_two},
                                        Port{"x_zero_point"}.optional().holds(Role::zero_point)},
                             .outputs = {{"y"}},
                             .rules = {rules::axis_range, scale_shape, zero_point_shape, output_type},
                             .history = with_low_bit_types(19, {{19, history::NewTypes{{DType::f16, DType::bf16}}},
                                                                {21, history::NewAttribute{"block_size"}},
                                                                {21, history::NewTypes{{DType::i16, DType::u16}}},
                                                                {23, history::NewAttribute{"output_dtype"}}})};
  return schema;
}

void DequantizeLinear::fields(Fields& f) {
  granularity.fields(f);
  f({"output_dtype", Role::dtype}, output_dtype);
}

TensorTypes DequantizeLinear::infer(const Operands& inputs) const {
  granularity.resolve(inputs);
  const DType dtype = named_dtype("output_dtype", output_dtype.value_or(0), inputs.dtype(Ports::scale));
  require(scale_dtypes.contains(dtype), output_type, "output_dtype is {}, expected {}", dtype, scale_dtypes);
  return {{dtype, inputs.shape(Ports::x)}};
}

void DequantizeLinear::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out(*this, query, choice); }

const Schema& DynamicQuantizeLinear::schema() const {
  static const Schema schema{.name = "DynamicQuantizeLinear",
                             .rule_prefix = "dynamic_quantize_linear",
                             .inputs = {{"x", {DType::f32}}},
                             .outputs = {{"y"}, {"y_scale"}, {"y_zero_point"}}};
  return schema;
}

TensorTypes DynamicQuantizeLinear::infer(const Operands& inputs) const {
  return {{DType::u8, inputs.shape(0)}, {DType::f32, {}}, {DType::u8, {}}};
}

void DynamicQuantizeLinear::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.inputs[0] = choice.outputs[y] = query.held[0];
}

}  // namespace assay::ops
