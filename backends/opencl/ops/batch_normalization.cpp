#include "engine/ops/normalization.h"

#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/typed.h"

namespace assay::opencl {
namespace {

Schedule plan_batch_normalization(const ops::BatchNormalization& op, const Node& node, const DeviceTraits&) {
  const Shape& shape = node.output().shape;
  Route route = Route::through(shape, {});
  if (shape.size() > 1) route.axes[op.data_layout == Layout::channels_last ? shape.size() - 1 : 1].step = {1};

  const DType image = node.inputs.dtype(op.x);
  const DType scale = node.inputs.dtype(op.scale);
  const DType statistics = node.inputs.dtype(op.mean);
  const DType widest = DTypeSet{image, scale, statistics}.contains(DType::f64) ? DType::f64 : DType::f32;
  return only(
      {{{"typed.cl", "batch_normalization.cl"}, widest},
       "batch_normalization",
       {input(op.x), input(op.scale), input(op.bias), input(op.mean), input(op.variance), output(), value(route.walk()),
        value(op.epsilon), value(type_code(image)), value(type_code(scale)), value(type_code(statistics))},
       node.output().size()});
}

}  // namespace

void add_batch_normalization(Planners& planners) { planners.add(plan_batch_normalization); }

}  // namespace assay::opencl
