#include "engine/ops/elementwise.h"

#include "backends/opencl/ops/activation.h"
#include "backends/opencl/ops/planners.h"

namespace assay::opencl {
namespace {

Schedule for_each_element(const Node& node, std::string entry, std::vector<Argument> arguments) {
  return only(
      {{{"elementwise.cl"}, node.output().dtype}, std::move(entry), std::move(arguments), node.output().size()});
}

Schedule plan_unary(const ops::Unary& op, const Node& node, const DeviceTraits&) {
  if (!op.as_activation()) throw no_kernel(node);
  const Activation activation = activation_of(op.as_activation(), node.output().dtype);
  return for_each_element(node, "unary", {input(0), output(), value(narrow(node.output().size())), value(activation)});
}

int function_of(const ops::Binary& op, const Node& node) {
  switch (op.function) {
    case ops::Binary::Function::add: return ADD;
    case ops::Binary::Function::sub: return SUBTRACT;
    case ops::Binary::Function::mul: return MULTIPLY;
    case ops::Binary::Function::div: return DIVIDE;
    default: throw no_kernel(node);
  }
}

Schedule plan_binary(const ops::Binary& op, const Node& node, const DeviceTraits&) {
  const Shape& shape = node.output().shape;
  const Route route = Route::through(
      shape, {broadcast_strides(node.inputs.shape(0), shape), broadcast_strides(node.inputs.shape(1), shape)});
  return for_each_element(node, "binary",
                          {input(0), input(1), output(), value(route.walk()), value(function_of(op, node))});
}

Schedule plan_clip(const ops::Clip& op, const Node& node, const DeviceTraits&) {
  return for_each_element(node, "clip",
                          {input(op.x), input(op.low), input(op.high), output(), value(narrow(node.output().size()))});
}

}  // namespace

void add_elementwise(Planners& planners) {
  planners.add(plan_unary);
  planners.add(plan_binary);
  planners.add(plan_clip);
}

}  // namespace assay::opencl
