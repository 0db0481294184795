#include "engine/ops/microsoft/quantized.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/ops/microsoft/list.h"
#include "conformance/generate/windows.h"
#include "engine/ops/microsoft/low_bit_matmul.h"
#include "engine/ops/quantize.h"

namespace assay {
namespace {

using ops::microsoft::MatMulNBits;
using ops::microsoft::QLinear;
using ops::microsoft::ScaledProduct;

// Runtimes repack constant weights for their fast kernels, so most are constants.
OutputSlot weights(LayerBuilder& s, bool is_constant, const TensorType& type, const Values& values) {
  const Samples samples = s.draft.sample(type, values);
  return is_constant ? s.draft.constant(samples[0]) : s.draft.feed(samples);
}

void matmul_n_bits(LayerBuilder& s) {
  MatMulNBits op{.block_size = s.draw.one_of({16, 32, 32, 64, 128})};
  op.bits = s.draw.one_of({4, 4, 4, 8, 2});
  // The coarse levels leave too little to prove in a graph.
  op.accuracy_level = s.is_in_graph() ? s.draw.between(0, 1) : s.draw.one_of({0, 0, 0, 1, 2, 3, 4, 4});
  Shape proposal = s.extents(s.rank(1, 3) + 1, 600);
  op.columns = std::clamp<int64_t>(proposal.back(), 1, 1025);
  proposal.pop_back();
  if (proposal.back() < 128) {
    const int64_t whole = op.block_size * s.draw.between(1, 3);
    proposal.back() = s.draw.percent(60) ? whole : whole - s.draw.between(1, op.block_size - 1);
  }
  while (element_count(proposal) * op.columns > 200'000 && op.columns > 1) op.columns = op.columns / 2;
  const OutputSlot a = s.data(proposal, Values::normal());
  op.depth = s.shape(a).back();

  const bool is_constant = s.draw.percent(85);
  const auto highest = static_cast<double>((1 << op.bits) - 1);
  const double scale = 3 / (highest * std::sqrt(static_cast<double>(op.depth)));
  const Shape per_block{op.columns, op.blocks()};
  LayerBuilder::Slots inputs{a,
                             weights(s, is_constant, {DType::u8, op.codes_shape()}, Values::whole(0, 255)),
                             weights(s, is_constant, {s.dtype, per_block}, Values::magnitudes(scale / 2, scale * 2)),
                             {},
                             {},
                             {}};
  const size_t zero_points = s.draw.weighted({45, 43, op.bits == 4 ? 12 : 0});
  if (zero_points == 1)
    inputs[MatMulNBits::zero_points] =
        weights(s, is_constant, {DType::u8, op.packed_zero_points_shape()}, Values::whole(0, 255));
  if (zero_points == 2)
    inputs[MatMulNBits::zero_points] = weights(s, is_constant, {s.dtype, per_block}, Values::uniform(0, highest));
  if (op.bits == 4 && s.draw.percent(10)) {
    inputs[MatMulNBits::block_indices] =
        weights(s, is_constant, {DType::i32, {op.depth}}, Values::whole(0, op.blocks() - 1));
  }
  if (s.draw.percent(35)) inputs[MatMulNBits::bias] = s.parameter(Shape{op.columns}, Values::normal());
  s.emit(op, inputs);
}

// Draws scales and zero points, as constants or all as inputs.
class Quantization {
 public:
  explicit Quantization(LayerBuilder& s) : s_(s), is_constant_(s.draw.percent(70)) {}

  OutputSlot scale(double typical, const Shape& shape = {}, DType dtype = DType::f32) const {
    return weights(s_, is_constant_, {dtype, shape}, Values::uniform(0.7 * typical, 1.4 * typical));
  }

  // Near the middle of the type. It is left out at times, if its port allows that.
  OutputSlot zero_point(const Port& port, DType dtype, const Shape& shape = {}) const {
    if (port.is_optional && s_.draw.percent(12)) return {};
    const int64_t middle = dtype == DType::u8 ? 128 : 0;
    return weights(s_, is_constant_, {dtype, shape}, Values::whole(middle - 30, middle + 30));
  }

  OutputSlot lowest_code(DType dtype) const {
    return s_.draft.constant(Tensor::of_integers({dtype, {}}, {ops::QuantizedRange::of(dtype).low}));
  }

 private:
  LayerBuilder& s_;
  bool is_constant_;
};

Values any_code(DType dtype) {
  const ops::QuantizedRange range = ops::QuantizedRange::of(dtype);
  return Values::whole(range.low, range.high);
}

// Sets the attributes, and returns the shape of the first operand.
Shape draw_qlinear_form(LayerBuilder& s, QLinear& op) {
  if (op.function >= QLinear::Function::average_pool) {
    const Shape image = draw_image(s, 4096);
    op.channels_last = s.draw.percent(40);
    if (op.function == QLinear::Function::average_pool) {
      do op.pool.window = draw_window(s, image, true);
      while (!op.pool.window.dilations.empty());  // It has none.
      op.pool.count_include_pad = s.draw.percent(40);
      op.pool.ceil_mode =
          op.pool.window.auto_pad == ops::Window::AutoPad::not_set && !op.pool.count_include_pad && s.draw.percent(60);
    }
    return from_channels_first(image, op.channels_last ? Layout::channels_last : Layout::channels_first);
  }
  const size_t rank = s.rank(1, 4);
  if (op.function == QLinear::Function::leaky_relu && s.draw.percent(70)) op.alpha = s.draw.one_of({0.1F, 0.3F});
  if (op.function == QLinear::Function::softmax) {
    op.opset = s.draw.one_of({13, 13, 11});
    if (s.draw.percent(50)) op.axis = s.draw.axis(rank);
  }
  return s.extents(rank, 4096);
}

void qlinear(QLinear op, LayerBuilder& s) {
  using Function = QLinear::Function;
  const Quantization quantization(s);
  const Shape shape = draw_qlinear_form(s, op);
  const Schema& schema = op.schema();
  LayerBuilder::Slots inputs;
  if (op.function == Function::where)
    inputs.push_back(s.parameter(TensorType{DType::boolean, draw_narrower(s.draw, shape)}, Values::whole(0, 1)));
  for (size_t i = 0; i < op.operand_count(); ++i) {
    inputs.push_back(i == 0 ? s.data(shape, any_code(s.dtype))
                            : s.parameter(draw_partner(s.draw, shape), any_code(s.dtype)));
    inputs.push_back(quantization.scale(0.03));
    inputs.push_back(quantization.zero_point(schema.input(inputs.size()), s.dtype));
  }
  if (op.function == Function::softmax) {
    // As quantizing tools write it.
    inputs.insert(inputs.end(), {s.draft.constant(Tensor::of_reals({DType::f32, {}}, {1.0 / 256})),
                                 quantization.lowest_code(s.dtype)});
  } else {
    inputs.push_back(quantization.scale(op.function == Function::sigmoid ? 0.008
                                        : op.function == Function::mul   ? 0.08
                                                                         : 0.035));
    inputs.push_back(quantization.zero_point(schema.input(inputs.size()), s.dtype));
  }
  s.emit(op, inputs);
}

void draw_qgemm_result(LayerBuilder& s, const ScaledProduct& op, const Shape& result, double typical_sum,
                       LayerBuilder::Slots& inputs) {
  const Quantization quantization(s);
  const ScaledProduct::Ports port = op.ports();
  const auto bound = static_cast<int64_t>(typical_sum);
  if (s.draw.percent(65))
    inputs[port.bias] =
        s.parameter(TensorType{DType::i32, draw_narrower(s.draw, result)}, Values::whole(-bound, bound));
  if (s.draw.percent(35)) return;
  inputs[port.y_scale] = quantization.scale(1.0 / 40);
  inputs[port.y_zero_point] = quantization.zero_point({}, s.dtype);
}

void scaled_product(ScaledProduct op, LayerBuilder& s) {
  const bool is_gemm = op.function == ScaledProduct::Function::qgemm;
  const bool is_dynamic = op.function == ScaledProduct::Function::dynamic;
  const ScaledProduct::Ports port = op.ports();
  const Schema& schema = op.schema();
  const Quantization quantization(s);
  if (is_gemm)
    op.gemm = {.alpha = s.draw.one_of({1.0F, 1.0F, 0.6F}),
               .transpose_a = s.draw.percent(25),
               .transpose_b = s.draw.percent(50)};
  Shape proposal = s.extents((is_gemm ? 2 : s.rank(2, 3)) + 1, 30'000);
  const int64_t columns = proposal.back();
  proposal.pop_back();
  LayerBuilder::Slots inputs(schema.inputs.size());
  inputs[0] = s.data(proposal, is_dynamic ? Values::normal() : any_code(s.dtype));
  const Shape a = s.shape(inputs[0]);
  const int64_t depth = op.gemm.transpose_a ? a[0] : a.back();
  const double typical_sum = 5500 * std::sqrt(static_cast<double>(std::max<int64_t>(depth, 1)));

  const DType b_dtype = s.dtype == DType::i8 || s.draw.percent(50) ? DType::i8 : DType::u8;
  const Shape slices = s.draw.percent(45) ? Shape{columns} : Shape{};
  inputs[port.b] = s.parameter(TensorType{b_dtype, op.gemm.transpose_b ? Shape{columns, depth} : Shape{depth, columns}},
                               any_code(b_dtype));
  inputs[port.b_scale] = quantization.scale(50 / typical_sum, slices);
  inputs[port.b_zero_point] = quantization.zero_point(schema.input(port.b_zero_point), b_dtype, slices);
  if (!is_dynamic) {
    inputs[port.a_scale] = quantization.scale(0.02);
    inputs[port.a_zero_point] = quantization.zero_point(schema.input(port.a_zero_point), s.dtype);
  }
  if (is_gemm) {
    draw_qgemm_result(s, op, {a[op.gemm.transpose_a ? 1 : 0], columns}, typical_sum, inputs);
  } else if (s.draw.percent(50)) {
    inputs[port.bias] = s.parameter(TensorType{DType::f32, {columns}}, Values::normal());
  }
  s.emit(op, inputs);
}

}  // namespace

Generators microsoft_quantized_generators() {
  Generators all{{.op = "MatMulNBits", .add_layer = matmul_n_bits, .default_cases = 70}};
  for (const QLinear& op : QLinear::family()) {
    all.push_back({op.schema().name,
                   [op](LayerBuilder& s) { qlinear(op, s); },
                   {DType::i8, DType::u8},
                   op.function >= QLinear::Function::average_pool ? 80 : 40});
  }
  for (const ScaledProduct& op : ScaledProduct::family()) {
    all.push_back(
        {.op = op.schema().name, .add_layer = [op](LayerBuilder& s) { scaled_product(op, s); }, .default_cases = 30});
  }
  return all;
}

}  // namespace assay
