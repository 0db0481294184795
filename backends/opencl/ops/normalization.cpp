#include "engine/ops/normalization.h"

#include "backends/opencl/ops/planners.h"

namespace assay::opencl {
namespace {

Argument float_type(DType dtype) {
  switch (dtype) {
    case DType::f16: return value<int>(F16);
    case DType::bf16: return value<int>(BF16);
    case DType::f64: return value<int>(F64);
    default: return value<int>(F32);
  }
}

Schedule plan_batch_normalization(const ops::BatchNormalization& op, const Node& node, const DeviceTraits&) {
  const Shape& shape = node.output().shape;
  Route route = Route::through(shape, {});
  if (shape.size() > 1) route.axes[op.data_layout == Layout::channels_last ? shape.size() - 1 : 1].step = {1};

  const DType image = node.inputs.dtype(op.x);
  const DType scale = node.inputs.dtype(op.scale);
  const DType statistics = node.inputs.dtype(op.mean);
  const DType widest = DTypeSet{image, scale, statistics}.contains(DType::f64) ? DType::f64 : DType::f32;
  return only({{{"any_float.cl", "batch_normalization.cl"}, widest},
               "batch_normalization",
               {input(op.x), input(op.scale), input(op.bias), input(op.mean), input(op.variance), output(),
                value(route.walk()), value(op.epsilon), float_type(image), float_type(scale), float_type(statistics)},
               node.output().size()});
}

}  // namespace

void add_normalization(Planners& planners) { planners.add(plan_batch_normalization); }

}  // namespace assay::opencl
