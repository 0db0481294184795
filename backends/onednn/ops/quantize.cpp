#include "engine/ops/quantize.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/convolution.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/product.h"
#include "backends/onednn/primitives/rows.h"
#include "engine/ops/quantized_product.h"

// Everything is computed in f32, which holds these integers exactly. oneDNN's own 8-bit products saturate their partial
// sums on processors without VNNI, and its reorders add the zero point before they round.
namespace assay::onednn {
namespace {

void require_known(DType dtype) {
  if (dtype == DType::i16 || dtype == DType::u16) throw Unsupported(Why::dtype, text("oneDNN has no {}", dtype));
}

View number_input(Program& program, size_t port) {
  const View stored = program.input(port);
  if (is_float(stored.dtype)) return program.real_input(port);
  require_known(stored.dtype);
  View widened = program.temporary(stored.shape);
  if (!stored.empty()) program.reorder(plain(stored.flat()), plain(widened.flat()));
  return widened;
}

// `steps` have been divided by their scale, and are overwritten. Storing saturates.
void round_steps(Program& program, const View& steps, const std::optional<View>& zero_point, const View& to) {
  eltwise(program, {Algorithm::eltwise_round}, steps, to);
  if (zero_point) binary(program, Algorithm::binary_add, to, *zero_point, to);
}

// The operands of QuantizeLinear or DequantizeLinear, with the data as [outer, blocks, block, inner].
struct Scaled {
  View x;
  View y;
  View scale;
  std::optional<View> zero_point;

  Scaled(const ops::Granularity& granularity, const Node& node, Program& program) {
    using Ports = ops::Granularity;
    const ops::ScaleMap map = granularity.resolve(node.inputs);
    const int64_t block = std::min(map.block, map.extent);
    if (map.extent % block != 0)
      throw Unsupported(Why::shape, "oneDNN cannot broadcast scales over blocks of two sizes");
    require_known(node.output().dtype);
    const Shape data{map.outer, map.extent / block, block, map.inner};
    const Shape scales{map.outer_step > 0 ? map.outer : 1, map.block_step > 0 ? data[1] : 1, 1,
                       map.inner_step > 0 ? map.inner : 1};
    x = number_input(program, Ports::x).reshaped(data);
    y = program.real_output().reshaped(data);
    scale = number_input(program, Ports::scale).reshaped(scales);
    if (node.inputs.has(Ports::zero_point)) zero_point = number_input(program, Ports::zero_point).reshaped(scales);
  }
};

void plan_quantize(const ops::QuantizeLinear& op, const Node& node, Program& program) {
  if (node.is_empty()) return;
  const Scaled s(op.granularity, node, program);
  binary(program, Algorithm::binary_div, s.x, s.scale, s.y);
  round_steps(program, s.y, s.zero_point, s.y);
}

void plan_dequantize(const ops::DequantizeLinear& op, const Node& node, Program& program) {
  if (node.is_empty()) return;
  const Scaled s(op.granularity, node, program);
  if (s.zero_point) binary(program, Algorithm::binary_sub, s.x, *s.zero_point, s.x);
  binary(program, Algorithm::binary_mul, s.x, s.scale, s.y);
}

void plan_dynamic_quantize(const ops::DynamicQuantizeLinear& op, const Node&, Program& program) {
  const View x = program.real_input(0).flat();
  const View y = program.real_output().flat();
  const View scale = program.real_output(op.scale).flat();
  const View zero_point = program.real_output(op.zero_point).flat();
  const auto bound = [&](Algorithm reduction, Algorithm with_zero) {
    View found = program.temporary({1});
    binary(program, with_zero, x.empty() ? program.scalar(0) : reduced(program, reduction, x, {0}), program.scalar(0),
           found);
    return found;
  };
  const View least = bound(Algorithm::reduction_min, Algorithm::binary_min);
  binary(program, Algorithm::binary_sub, bound(Algorithm::reduction_max, Algorithm::binary_max), least, scale);
  binary(program, Algorithm::binary_div, scale, program.scalar(255), scale);
  // An input of zeros has the scale 1.
  binary(program, Algorithm::binary_add, scale, combined(program, Algorithm::binary_eq, scale, program.scalar(0)),
         scale);
  binary(program, Algorithm::binary_div, least, scale, zero_point);
  eltwise(program, Eltwise::linear(-1), zero_point, zero_point);
  round_steps(program, zero_point, std::nullopt, zero_point);
  binary(program, Algorithm::binary_div, x, scale, y);
  round_steps(program, y, zero_point, y);
}

// The largest magnitude of an operand less its zero point.
int64_t largest_step(const Operands& inputs, size_t operand, size_t zero_point) {
  const auto [low, high] = ops::QuantizedRange::of(inputs.dtype(operand));
  if (inputs.has(zero_point) && !inputs.is_constant(zero_point)) return high - low;
  int64_t largest = inputs.has(zero_point) ? 0 : std::max(-low, high);
  for (const int64_t zero : inputs.integers(zero_point)) largest = std::max({largest, zero - low, high - zero});
  return largest;
}

void plan_quantized_product(const ops::QuantizedProduct& op, const Node& node, Program& program) {
  if (node.is_empty()) return;
  const Operands& inputs = node.inputs;
  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(inputs);
  const int64_t depth =
      op.is_conv() ? inputs.type(port.b).size() / inputs.shape(port.b)[0] : inputs.shape(port.a).back();
  if (depth * largest_step(inputs, port.a, port.a_zero_point) * largest_step(inputs, port.b, port.b_zero_point) >
      1 << 24) {
    throw Unsupported(Why::shape, text("sums of {} products may be too large for f32 to hold them exactly", depth));
  }

  const auto centred = [&](size_t operand, size_t zero_point, const Shape& shape) {
    View values = number_input(program, operand);
    if (!inputs.has(zero_point)) return values;
    View steps = program.temporary(values.shape);
    binary(program, Algorithm::binary_sub, values, number_input(program, zero_point).reshaped(shape), steps);
    return steps;
  };
  const View a = centred(port.a, port.a_zero_point, parts.a_zero_point);
  const View b = centred(port.b, port.b_zero_point, parts.b_zero_point);
  const View y = program.real_output();
  if (op.is_conv()) {
    const auto bias = inputs.has(port.bias) ? std::optional(number_input(program, port.bias)) : std::nullopt;
    convolve(program, {a, b, bias, op.conv.data_layout, op.conv.group, op.conv.axes(parts.sums.inputs)}, y);
  } else {
    multiply_batches(program, a, b, inputs.is_constant(port.b), y);
  }
  if (!op.requantizes()) return;

  const View factor = program.temporary(broadcast(parts.a_scale, parts.b_scale).value());
  binary(program, Algorithm::binary_mul, program.real_input(port.a_scale).reshaped(parts.a_scale),
         program.real_input(port.b_scale).reshaped(parts.b_scale), factor);
  binary(program, Algorithm::binary_div, factor, program.real_input(port.y_scale).reshaped({}), factor);
  binary(program, Algorithm::binary_mul, y, factor, y);
  round_steps(program, y, number_input(program, port.y_zero_point).reshaped({}), y);
}

}  // namespace

void add_quantization(Planners& planners) {
  planners.add(plan_quantize);
  planners.add(plan_dequantize);
  planners.add(plan_dynamic_quantize);
  planners.add(plan_quantized_product);
}

}  // namespace assay::onednn
