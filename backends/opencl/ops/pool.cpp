#include "engine/ops/pool.h"

#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/spatial.h"

namespace assay::opencl {
namespace {

// `arguments` go after the buffers, the windows and the taps.
Schedule pooling(const Node& node, Layout layout, const ops::WindowAxes& axes, std::string entry,
                 std::vector<Argument> buffers, const std::vector<Argument>& arguments) {
  const TensorType& x = node.inputs.type(0);
  const Shape image = to_channels_first(x.shape, layout);
  const Walk windows = walk_of_windows(image[0], image[1], layout, axes);
  Launch launch{{{"pool.cl"}, x.dtype}, std::move(entry), std::move(buffers), windows.count};
  launch.arguments.push_back(value(windows));
  launch.arguments.push_back(value(taps_of(x.shape, layout, axes)));
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  return only(launch);
}

Schedule plan_max_pool(const ops::MaxPool& op, const Node& node, const DeviceTraits&) {
  const ops::WindowAxes axes = op.axes(node.inputs);
  Ints index_steps(axes.size());
  int64_t plane_size = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = op.column_major_indices ? i : axes.size() - 1 - i;
    index_steps[axis] = plane_size;
    plane_size *= axes[axis].input;
  }
  return pooling(node, op.data_layout, axes, "max_pool", {input(0), output(op.y), output(op.indices)},
                 {value(spatial_of(index_steps, 0)), value(narrow(plane_size))});
}

Schedule plan_average_pool(const ops::AveragePool& op, const Node& node, const DeviceTraits&) {
  const ops::WindowAxes axes = op.axes(node.inputs);
  Ints low;
  Ints high;
  for (const ops::WindowAxis& axis : axes) {
    low.push_back(op.count_include_pad ? -axis.before : 0);
    high.push_back(op.count_include_pad ? axis.input + axis.after : axis.input);
  }
  return pooling(node, op.data_layout, axes, "average_pool", {input(0), output()},
                 {value(spatial_of(low, 0)), value(spatial_of(high, 1))});
}

Schedule plan_lp_pool(const ops::LpPool& op, const Node& node, const DeviceTraits&) {
  return pooling(node, op.data_layout, op.axes(node.inputs), "lp_pool", {input(0), output()}, {value(narrow(op.p))});
}

Schedule plan_global_pool(const ops::GlobalPool& op, const Node& node, const DeviceTraits& device) {
  return op.function == ops::GlobalPool::Function::max ? plan_max_pool(op.as_max_pool(node.inputs), node, device)
                                                       : plan_lp_pool(op.as_lp_pool(node.inputs), node, device);
}

}  // namespace

void add_pools(Planners& planners) {
  planners.add(plan_max_pool);
  planners.add(plan_average_pool);
  planners.add(plan_lp_pool);
  planners.add(plan_global_pool);
}

}  // namespace assay::opencl
