#include "engine/ops/quantize.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/ops/families.h"
#include "conformance/generate/windows.h"
#include "engine/ops/matmul.h"
#include "engine/ops/quantized_product.h"

namespace assay {
namespace {

using ops::QuantizedProduct;

DType draw_byte_dtype(Draw& draw) { return draw.percent(50) ? DType::u8 : DType::i8; }

Samples scaled(Samples samples, double factor) {
  for (Tensor& tensor : samples) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, tensor.real(i) * factor);
  }
  return samples;
}

// Around `typical`. With powers of two the arithmetic is exact, so a tie is a tie for every backend.
Samples draw_scales(LayerBuilder& s, const TensorType& type, double typical, bool powers_of_two) {
  Samples scales = s.draft.sample(type, Values::uniform(typical * 0.7, typical * 1.4));
  for (Tensor& tensor : scales) {
    for (int64_t i = 0; i < tensor.size() && powers_of_two; ++i) {
      tensor.set_real(i, std::exp2(std::floor(std::log2(tensor.real(i)))));
    }
  }
  return scales;
}

Values draw_zero_points(LayerBuilder& s, DType dtype) {
  if (is_float(dtype)) return s.draw.percent(85) ? Values::whole(0, 0) : Values::halves(2);
  const auto [low, high] = ops::QuantizedRange::of(dtype);
  const int64_t middle = (low + high + 1) / 2;
  const std::array styles{Values::whole(middle, middle), Values::whole(middle - 30, middle + 30),
                          Values::whole(low, high), Values::whole(low, low)};
  return styles.at(s.draw.weighted({25, 40, 25, s.is_in_graph() ? 0 : 10}));
}

// Returns the shape of the scales.
Shape draw_granularity(Draw& draw, const Shape& shape, ops::Granularity& granularity) {
  const size_t kind = shape.empty() ? 0 : draw.weighted({45, 38, 17});
  if (kind == 0) return {};
  granularity.axis = shape.size() > 1 && draw.percent(35) ? 1 : draw.axis(shape.size());
  const size_t axis = checked_axis(granularity.axis, shape.size());
  if (kind == 1) return {shape[axis]};
  granularity.block_size = draw.one_of({1, 2, 2, 3, 4, 16, 32});
  Shape blocks = shape;
  blocks[axis] = ceil_div(shape[axis], granularity.block_size);
  return blocks;
}

// Quantizes a tensor of values around 1 as a whole, and returns it with its scale and zero point.
LayerBuilder::Slots quantized_whole(LayerBuilder& s, OutputSlot x, DType dtype) {
  const OutputSlot scale = s.draft.constant(draw_scales(s, {s.dtype, {}}, 0.04, s.draw.percent(30))[0]);
  const OutputSlot zero_point = s.draft.constant(s.draft.sample({dtype, {}}, draw_zero_points(s, dtype))[0]);
  return {s.draft.builder.add(ops::QuantizeLinear{}, {x, scale, zero_point}), scale, zero_point};
}

// Constant weights, as quantizing tools write them: symmetric, with a scale for the tensor or for each output channel.
OutputSlot dequantized_weights(LayerBuilder& s, const Shape& shape, int64_t axis) {
  const Shape scales = s.draw.percent(50) ? Shape{shape[axis]} : Shape{};
  const double typical = 1 / (74 * std::sqrt(static_cast<double>(std::max<int64_t>(
                                       element_count(shape) / std::max<int64_t>(shape[axis], 1), 1))));
  return s.draft.builder.add(ops::DequantizeLinear{{axis}},
                             {s.draft.constant(s.draft.sample({DType::i8, shape}, Values::whole(-127, 127))[0]),
                              s.draft.constant(draw_scales(s, {s.dtype, scales}, typical, false)[0]),
                              s.draft.constant(Tensor({DType::i8, scales}))});
}

// A graph goes on in floats, so there each quantization is undone. With a product between two such pairs, it is the
// pattern that runtimes turn into one integer kernel.
void round_trip(LayerBuilder& s) {
  const size_t rank = s.rank(1, 5);
  const DType dtype = draw_byte_dtype(s.draw);
  LayerBuilder::Slots quantized = quantized_whole(s, s.data(s.extents(rank), Values::normal()), dtype);
  if (s.draw.percent(50)) {
    const OutputSlot x = s.draft.builder.add(ops::DequantizeLinear{}, quantized);
    const Shape shape = s.shape(x);
    const int64_t features = s.draw.between(1, 9);
    OutputSlot product;
    if (rank >= 3 && s.draw.percent(60)) {
      ops::Conv conv;
      const Shape filter = draw_filter(s, {shape, features, false}, conv);
      product = s.draft.builder.add(conv, {x, dequantized_weights(s, filter, 0)});
    } else {
      product = s.draft.builder.add(ops::MatMul{}, {x, dequantized_weights(s, {shape.back(), features}, 1)});
    }
    quantized = quantized_whole(s, product, dtype);
  }
  s.emit(ops::DequantizeLinear{}, quantized);
}

DType draw_quantized_dtype(Draw& draw) {
  switch (draw.weighted({55, 10, 35})) {
    case 0: return draw_byte_dtype(draw);
    case 1: return draw.one_of({DType::i16, DType::u16});
    default: return draw.one_of(ops::low_bit_quantized_dtypes.members());
  }
}

// The microscaling formats pair a low-bit type with scales that are only an exponent.
bool takes_exponent_scales(LayerBuilder& s, DType quantized) {
  return is_low_bit(quantized) && s.takes_newest_form(15);
}

void quantize_linear(LayerBuilder& s) {
  if (s.is_in_graph()) return round_trip(s);
  ops::QuantizeLinear op;
  const DType dtype = draw_quantized_dtype(s.draw);
  if (dtypes::float8s.contains(dtype)) op.saturate = s.draw.percent(55);
  const double steps = size_of(dtype) == 1 ? (1 << bits_of(dtype)) - 1 : s.dtype == DType::f32 ? 65535 : 2000;
  const Shape shape = s.extents(s.rank(0, 5));
  const Shape scales = draw_granularity(s.draw, shape, op.granularity);

  // Quarter steps hold ties of both signs and parities. Large values saturate, also where they overflow an i32 first.
  constexpr double step = 0.125;
  const bool has_ties = s.draw.percent(45);
  const auto reach = static_cast<int64_t>(s.draw.percent(50) ? 40 : 2.5 * steps);
  const Values spread =
      s.dtype != DType::f16 && s.draw.percent(15) ? Values::magnitudes(1, 1e12) : Values::normal(steps);
  const Values quarter_steps = has_ties ? Values::whole(-reach, reach) : spread;
  const Samples x = is_float(dtype) ? scaled(s.draft.sample({s.dtype, shape}, Values::around(dtype)), step)
                                    : scaled(s.draft.sample({s.dtype, shape}, quarter_steps), step / 4);
  const DType scale_dtype = takes_exponent_scales(s, dtype) ? DType::f8e8m0 : s.dtype;
  const bool has_zero_point = s.draw.percent(80);
  if (has_zero_point ? s.draw.percent(10) : dtype != DType::u8) op.output_dtype = onnx_code(dtype);
  s.emit(op, {s.draft.feed(x), s.parameter(draw_scales(s, {scale_dtype, scales}, step, has_ties)),
              has_zero_point ? s.parameter(TensorType{dtype, scales}, draw_zero_points(s, dtype)) : OutputSlot{}});
}

void dequantize_linear(LayerBuilder& s) {
  ops::DequantizeLinear op;
  const OutputSlot x = s.data(s.extents(s.rank(0, 5)), Values::anything());
  const Shape scales = draw_granularity(s.draw, s.shape(x), op.granularity);
  // Wider integers overflow f16. ONNX gives i32 no zero point.
  const bool is_narrow = size_of(s.dtype) == 1 && s.draw.percent(20);
  const DType result_dtype = is_narrow ? s.draw.one_of({DType::f16, DType::bf16}) : DType::f32;
  const DType scale_dtype = takes_exponent_scales(s, s.dtype) ? DType::f8e8m0 : result_dtype;
  const double typical = is_float(s.dtype) ? 0.1 : 4.0 / static_cast<double>(highest_integer(s.dtype));
  if (scale_dtype != result_dtype) op.output_dtype = onnx_code(result_dtype);
  const bool has_zero_point = s.dtype != DType::i32 && s.draw.percent(80);
  if (!s.is_in_graph() && s.draw.percent(8)) op.output_dtype = onnx_code(DType::f32);
  s.emit(op, {x, s.parameter(draw_scales(s, {scale_dtype, scales}, typical, s.draw.percent(20))),
              has_zero_point ? s.parameter(scales, draw_zero_points(s, s.dtype)) : OutputSlot{}});
}

void dynamic_quantize_linear(LayerBuilder& s) {
  const Shape shape = s.extents(s.rank(0, 5));
  if (s.is_in_graph() || element_count(shape) < 2 || s.draw.percent(65)) {
    return s.emit(ops::DynamicQuantizeLinear{}, {s.data(shape, s.numbers())});
  }
  // A range of 255 steps makes the scale exact, and half steps are ties.
  const int64_t low = -s.draw.between(0, 510);
  Samples x = s.draft.sample({s.dtype, shape}, Values::whole(low, low + 510));
  for (Tensor& tensor : x) {
    tensor.set_real(0, static_cast<double>(low));
    tensor.set_real(tensor.size() - 1, static_cast<double>(low + 510));
  }
  s.emit(ops::DynamicQuantizeLinear{}, {s.draft.feed(scaled(x, 0.125))});
}

// The operands of a quantized product. Pairs of products of extreme values overflow a 16-bit accumulator, and with
// small ones an exact factor gives many ties.
class ProductOperands {
 public:
  explicit ProductOperands(LayerBuilder& s)
      : s_(s), style_(static_cast<Style>(s.draw.weighted({55, 30, 15}))), b_dtype_(draw_byte_dtype(s.draw)) {}

  Values values(DType dtype) const {
    const auto [low, high] = ops::QuantizedRange::of(dtype);
    const int64_t middle = (low + high + 1) / 2;
    if (style_ == Style::small) return Values::whole(middle - 3, middle + 3);
    return Values::whole(style_ == Style::extreme ? high - 2 : low, high);
  }

  // `a_slices` and `b_slices` are the shapes of the operands' scales and zero points.
  void emit(const QuantizedProduct& op, OutputSlot a, const Shape& a_slices, const Shape& b_shape,
            const Shape& b_slices, int64_t depth) const {
    const QuantizedProduct::Ports port = op.ports();
    LayerBuilder::Slots inputs(op.schema().inputs.size());
    inputs[port.a] = a;
    inputs[port.b] = s_.parameter(TensorType{b_dtype_, b_shape}, values(b_dtype_));
    if (op.requantizes() || s_.draw.percent(75)) inputs[port.a_zero_point] = zero_points({s_.dtype, a_slices});
    if (op.requantizes() || s_.draw.percent(65)) inputs[port.b_zero_point] = zero_points({b_dtype_, b_slices});
    if (!op.requantizes()) return s_.emit(op, inputs);

    const auto terms = static_cast<double>(std::max<int64_t>(depth, 1));
    const bool is_exact = style_ == Style::small;
    const double sum = is_exact                   ? 8 * std::sqrt(terms)
                       : style_ == Style::extreme ? 12'000 * terms
                                                  : 7000 * std::sqrt(terms) + 1500 * terms;
    const double factor = is_exact ? std::min(0.25, 40 / sum) : 60 / sum;
    const DType dtype = op.is_conv() || s_.draw.percent(88) ? DType::f32 : DType::bf16;
    const DType y_dtype = s_.draw.percent(85) ? s_.dtype : draw_byte_dtype(s_.draw);
    inputs[port.a_scale] = s_.parameter(draw_scales(s_, {dtype, a_slices}, 0.04, is_exact));
    inputs[port.b_scale] = s_.parameter(draw_scales(s_, {dtype, b_slices}, 0.02, is_exact));
    inputs[port.y_scale] = s_.parameter(draw_scales(s_, {dtype, {}}, 0.0008 / factor, is_exact));
    inputs[port.y_zero_point] = s_.parameter(TensorType{y_dtype, {}}, draw_zero_points(s_, y_dtype));
    if (op.is_conv() && s_.draw.percent(65)) {
      const auto bound = static_cast<int64_t>(sum);
      inputs[port.bias] = s_.parameter(TensorType{DType::i32, {b_shape[0]}}, Values::whole(-bound, bound));
    }
    s_.emit(op, inputs);
  }

 private:
  enum class Style { full, small, extreme };

  OutputSlot zero_points(const TensorType& type) const {
    return s_.parameter(type, style_ == Style::small ? values(type.dtype) : draw_zero_points(s_, type.dtype));
  }

  LayerBuilder& s_;
  Style style_;
  DType b_dtype_;
};

void quantized_conv(QuantizedProduct op, LayerBuilder& s) {
  const ProductOperands operands(s);
  ConvSizes sizes = draw_conv_sizes(s);
  const OutputSlot x = s.data(sizes.image, operands.values(s.dtype));
  sizes.image = s.shape(x);
  const Shape filter = draw_filter(s, sizes, op.conv);
  const Shape slices = s.draw.percent(45) ? Shape{filter[0]} : Shape{};
  operands.emit(op, x, {}, filter, slices, extent_between(filter, 1, filter.size()));
}

// One for the tensor, or for each row or column: as a list for a single matrix, else in the operand's rank.
Shape draw_slices(Draw& draw, Shape operand, size_t summed_from_end, int64_t chance) {
  if (operand.size() < 2 || !draw.percent(chance)) return {};
  if (operand.size() == 2) return {operand[summed_from_end - 1]};
  operand[operand.size() - summed_from_end] = 1;
  return operand;
}

void quantized_matmul(const QuantizedProduct& op, LayerBuilder& s) {
  const ProductOperands operands(s);
  Shape proposal = s.extents(s.rank(1, 4) + 1, 60'000);
  const int64_t columns = proposal.back();
  proposal.pop_back();
  const OutputSlot a = s.data(proposal, operands.values(s.dtype));
  const Shape shape = s.shape(a);
  Shape b{shape.back()};
  if (s.draw.percent(93)) {
    b = shape.size() > 2 && s.draw.percent(50) ? draw_narrower(s.draw, {shape.begin(), shape.end() - 2}) : Shape{};
    b.insert(b.end(), {shape.back(), columns});
  }
  const Shape a_slices = draw_slices(s.draw, shape, 1, 12);
  operands.emit(op, a, a_slices, b, draw_slices(s.draw, b, 2, 40), shape.back());
}

}  // namespace

Generators quantize_generators() {
  Generators all{{"QuantizeLinear", quantize_linear, ops::scale_dtypes, 260},
                 {.op = "DequantizeLinear",
                  .add_layer = dequantize_linear,
                  .dtypes = ops::DequantizeLinear{}.schema().input(0).dtypes,
                  .default_cases = 180},
                 {.op = "DynamicQuantizeLinear", .add_layer = dynamic_quantize_linear, .default_cases = 60}};
  for (const QuantizedProduct& op : QuantizedProduct::family()) {
    const auto layer_builder = [op](LayerBuilder& s) {
      op.is_conv() ? quantized_conv(op, s) : quantized_matmul(op, s);
    };
    all.push_back({.op = op.schema().name, .add_layer = layer_builder, .default_cases = op.requantizes() ? 150 : 80});
  }
  return all;
}

}  // namespace assay
