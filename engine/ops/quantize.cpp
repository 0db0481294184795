#include "engine/ops/quantize.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

using Ports = Granularity;

constexpr Rule scale_shape{"scale_shape",
                           "There is one scale for the tensor, for each place on the axis, or each block"};
constexpr Rule zero_point_shape{"zero_point_shape", "The zero point has the scale's shape"};
constexpr Rule output_type{"output_type", "output_dtype is one that the operator has, and agrees with the zero point"};

constexpr DTypeSet quantized_dtypes = byte_dtypes | DTypeSet{DType::i16, DType::u16};

// Exporters write [1] for a scalar.
bool is_single(const Shape& shape) { return shape.size() <= 1 && element_count(shape) == 1; }

DType named_dtype(std::string_view attribute, int64_t code, DType fallback) {
  const std::optional<DType> dtype = code == 0 ? fallback : dtype_from_onnx(code);
  if (!dtype) throw Unsupported(Why::dtype, text("attribute {} names ONNX's element type {}", attribute, code));
  return *dtype;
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
  const int64_t count = int64_t{1} << (8 * size_of(dtype));
  return is_signed_integer(dtype) ? QuantizedRange{-count / 2, count / 2 - 1} : QuantizedRange{0, count - 1};
}

void Granularity::fields(Fields& f) {
  f("axis", axis);
  f("block_size", block_size);
}

ScaleMap Granularity::resolve(const Operands& inputs) const {
  const Shape& shape = inputs.shape(x);
  const Shape& scales = inputs.shape(scale);
  require(block_size >= 0, scale_shape, "block_size is {}", block_size);
  if (inputs.has(zero_point) && !(is_single(scales) && is_single(inputs.shape(zero_point)))) {
    require_shape("the zero point", inputs.shape(zero_point), scales, zero_point_shape);
  }
  if (block_size == 0 && is_single(scales)) return {.inner = element_count(shape)};

  const size_t along = checked_axis(axis, shape.size());
  ScaleMap map{extent_between(shape, 0, along), shape[along], extent_between(shape, along + 1, shape.size())};
  if (block_size == 0) {
    require_shape("the scale", scales, {map.extent}, scale_shape);
    map.block_step = 1;
    return map;
  }
  Shape blocks = shape;
  blocks[along] = ceil_div(map.extent, block_size);
  require_shape("the scale", scales, blocks, scale_shape);
  return {map.outer, map.extent, map.inner, block_size, blocks[along] * map.inner, map.inner, 1};
}

const Schema& QuantizeLinear::schema() const {
  constexpr DTypeSet precise = scale_dtypes | DTypeSet{DType::i32};
  static const Schema schema{
      .name = "QuantizeLinear",
      .rule_prefix = "quantize_linear",
      .inputs = {{"x", precise}, {"y_scale", precise}, Port{"y_zero_point", quantized_dtypes}.optional()},
      .outputs = {{"y"}},
      .rules = {rules::axis_range, scale_shape, zero_point_shape, output_type}};
  return schema;
}

void QuantizeLinear::fields(Fields& f) {
  granularity.fields(f);
  f("output_dtype", output_dtype);
  f("saturate", saturate);
  f("precision", precision);
}

DType QuantizeLinear::division_dtype(const Operands& inputs) const {
  return named_dtype("precision", precision.value_or(0), inputs.dtype(Ports::scale));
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
                                        {"x_scale", scale_dtypes},
                                        Port{"x_zero_point"}.optional()},
                             .outputs = {{"y"}},
                             .rules = {rules::axis_range, scale_shape, zero_point_shape, output_type}};
  return schema;
}

void DequantizeLinear::fields(Fields& f) {
  granularity.fields(f);
  f("output_dtype", output_dtype);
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
