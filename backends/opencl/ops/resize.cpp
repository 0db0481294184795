#include "engine/ops/resize.h"

#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/typed.h"

namespace assay::opencl {
namespace {

Schedule plan_resize(const ops::Resize& op, const Node& node, const DeviceTraits&) {
  static_assert(static_cast<int>(ops::Resize::Rounding::ceil) == UP);
  const TensorType& y = node.output();
  if (y.rank() > MAX_AXES) {
    throw Unsupported(Why::shape, text("the kernels resize up to {} axes, not {}", int{MAX_AXES}, y.rank()));
  }
  Resizing resizing{.count = narrow(y.size()),
                    .radius = static_cast<int>(op.mode),
                    .rounding = static_cast<int>(op.rounding),
                    .crops = op.crops(),
                    .excludes_outside = op.exclude_outside,
                    .cubic_a = op.cubic_a,
                    .extrapolation_value = op.extrapolation_value};
  const std::vector<ops::ResizeAxis> axes = op.resolve(node.inputs);
  int64_t step = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); step *= axis->input, ++axis) {
    resizing.axes[resizing.rank++] = {narrow(axis->input),
                                      narrow(axis->output),
                                      narrow(step),
                                      axis->is_untouched(),
                                      static_cast<float>(axis->shift),
                                      static_cast<float>(axis->multiplier),
                                      static_cast<float>(axis->divisor),
                                      static_cast<float>(axis->offset),
                                      static_cast<float>(axis->stretch)};
  }

  const bool only_moves = op.mode == ops::Resize::Mode::nearest && !op.crops();
  const DType arithmetic = y.dtype == DType::f64 && !only_moves ? DType::f64 : DType::f32;
  return only({{{"typed.cl", "resize.cl"}, arithmetic},
               only_moves ? "resize_nearest" : "resize_filtered",
               {input(0), output(), value(resizing),
                value(only_moves ? narrow(static_cast<int64_t>(size_of(y.dtype))) : type_code(y.dtype))},
               y.size()});
}

}  // namespace

void add_resize(Planners& planners) { planners.add(plan_resize); }

}  // namespace assay::opencl
