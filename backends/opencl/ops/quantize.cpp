#include "engine/ops/quantize.h"

#include <algorithm>

#include "backends/opencl/ops/low_bit.h"
#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/product.h"
#include "backends/opencl/ops/typed.h"
#include "engine/ops/quantized_product.h"

namespace assay::opencl {
namespace {

Launch launch_of(std::string entry, std::vector<Argument> arguments, int64_t items) {
  return {{{"typed.cl", "quantize.cl"}, DType::f32}, std::move(entry), std::move(arguments), items};
}

Scaling scaling_of(const Node& node, const ops::ScaleMap& map, DType scale_dtype) {
  const Route route{{{map.outer, {map.outer_step}}, {map.extent, {0, 1}}, {map.inner, {map.inner_step}}}};
  return {route.walk(),           narrow(std::min(map.block, map.extent)),
          narrow(map.block_step), type_code(node.inputs.dtype(0)),
          type_code(scale_dtype), type_code(node.output().dtype)};
}

template <class Op>
Schedule plan_scaled(const Op& op, const Node& node, const DeviceTraits&) {
  using Ports = ops::Granularity;
  const auto* quantize = node.op.as<ops::QuantizeLinear>();
  const std::string entry = quantize != nullptr ? "quantize" : "dequantize";
  const DType scale_dtype = node.inputs.dtype(Ports::scale);
  std::vector arguments{input(Ports::x), input(Ports::scale), input(Ports::zero_point), output(),
                        value(scaling_of(node, op.granularity.resolve(node.inputs), scale_dtype))};
  if (!node.low_bit_dtype()) return only(launch_of(entry, std::move(arguments), node.output().size()));
  arguments.insert(arguments.end(), {format_argument(node.inputs.dtype(Ports::x)), format_argument(scale_dtype),
                                     format_argument(node.output().dtype, quantize == nullptr || quantize->saturate)});
  return only(low_bit_launch(node, entry + "_low_bit", std::move(arguments)));
}

Schedule plan_dynamic_quantize(const ops::DynamicQuantizeLinear& op, const Node& node, const DeviceTraits&) {
  const int count = narrow(node.output().size());
  const int parts = std::clamp(count / 64, 1, 1024);
  Schedule schedule{"span_bounds+quantize"};
  const Argument bounds = schedule.scratch(2 * sizeof(float) * parts);
  schedule.launches = {launch_of("partial_bounds", {input(0), bounds, value(count), value(parts)}, parts),
                       launch_of("span_bounds", {bounds, output(op.scale), output(op.zero_point), value(parts)}, 1)};
  if (count > 0) {
    const Argument scaling = value(scaling_of(node, {.inner = count}, DType::f32));
    schedule.launches.push_back(
        launch_of("quantize", {input(0), output(op.scale), output(op.zero_point), output(), scaling}, count));
  }
  return schedule;
}

// Widens both operands to i32 as it takes their zero points off, and uses the plain integer product.
Schedule plan_quantized_product(const ops::QuantizedProduct& op, const Node& node, const DeviceTraits& device) {
  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(node.inputs);
  Schedule schedule;
  const auto centred = [&](size_t operand, size_t zero_point, const Shape& zero_point_shape) {
    const TensorType& type = node.inputs.type(operand);
    if (type.size() == 0) return no_buffer();
    Argument widened = schedule.scratch(sizeof(int) * type.size());
    const Walk walk = Route::through(type.shape, {broadcast_strides(zero_point_shape, type.shape)}).walk();
    schedule.launches.push_back(launch_of(
        "centre", {input(operand), input(zero_point), widened, value(walk), value(type_code(type.dtype))}, walk.count));
    return widened;
  };

  const TensorType& y = node.output();
  const Argument sums = op.requantizes() ? schedule.scratch(sizeof(int) * y.size()) : output();
  const std::array buffers{centred(port.a, port.a_zero_point, parts.a_zero_point),
                           centred(port.b, port.b_zero_point, parts.b_zero_point),
                           node.inputs.has(port.bias) ? input(port.bias) : no_buffer(), sums};
  schedule.launches.push_back(product_between(parts.sums, buffers, device));
  schedule.implementation = "centre+" + schedule.launches.back().entry;
  if (!op.requantizes()) return schedule;

  const Walk scales =
      Route::through(y.shape, {broadcast_strides(parts.a_scale, y.shape), broadcast_strides(parts.b_scale, y.shape)})
          .walk();
  schedule.launches.push_back(
      launch_of("requantize",
                {sums, input(port.a_scale), input(port.b_scale), input(port.y_scale), input(port.y_zero_point),
                 output(), value(scales), value(type_code(node.inputs.dtype(port.a_scale))), value(type_code(y.dtype))},
                y.size()));
  return schedule;
}

}  // namespace

void add_quantization(Planners& planners) {
  planners.add(plan_scaled<ops::QuantizeLinear>);
  planners.add(plan_scaled<ops::DequantizeLinear>);
  planners.add(plan_dynamic_quantize);
  planners.add(plan_quantized_product);
}

}  // namespace assay::opencl
