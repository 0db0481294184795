#include "engine/ops/reduce.h"

#include <algorithm>

#include "backends/opencl/ops/planners.h"
#include "engine/ops/normalization.h"
#include "engine/ops/pool.h"

namespace assay::opencl {
namespace {

// An input's axes, parted into those that stay and those that each output runs over.
struct Reduction {
  Walk kept;
  Walk reduced;
  int lanes;

  Reduction(const Shape& shape, const Ints& axes, const DeviceTraits& device) {
    const Ints strides = row_major_strides(shape);
    Route kept_route;
    Route reduced_route;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      Route& route = std::ranges::count(axes, axis) > 0 ? reduced_route : kept_route;
      route.axes.push_back({shape[axis], {strides[axis]}});
    }
    kept = kept_route.walk();
    reduced = reduced_route.walk();
    lanes = team_lanes(kept.count, reduced.count, reduced.step[0][0] == 1, device.is_cpu);
  }

  Schedule schedule(DType dtype, const std::string& entry, std::vector<Argument> arguments) const {
    const Launch launch{{{"reduce.cl"}, dtype}, entry, std::move(arguments), int64_t{kept.count} * lanes};
    return {lanes > 1 ? entry + "_in_teams" : entry, {launch}};
  }
};

Schedule reduce(const Node& node, const Ints& axes, int function, const DeviceTraits& device) {
  const Reduction r(node.inputs.shape(0), axes, device);
  const DType dtype = node.output().dtype == DType::boolean ? DType::u8 : node.output().dtype;
  if (function == MEAN && !is_float(dtype)) {
    return only(
        {{{"reduce.cl"}, dtype}, "integer_mean", {input(0), output(), value(r.kept), value(r.reduced)}, r.kept.count});
  }
  return r.schedule(dtype, "reduce",
                    {input(0), output(), value(r.kept), value(r.reduced), value(r.lanes), value(function)});
}

int function_of(const ops::Reduce& op, const Node& node) {
  switch (op.function) {
    case ops::Reduce::Function::sum: return SUM;
    case ops::Reduce::Function::mean: return MEAN;
    case ops::Reduce::Function::max: return MAXIMUM;
    default: throw no_kernel(node);
  }
}

Schedule plan_reduce(const ops::Reduce& op, const Node& node, const DeviceTraits& device) {
  return reduce(node, op.reduced_axes(node.inputs), function_of(op, node), device);
}

Schedule plan_global_average_pool(const ops::GlobalAveragePool& op, const Node& node, const DeviceTraits& device) {
  const Ints axes = to_channels_first(identity_permutation(node.inputs.rank(0)), op.data_layout);
  return reduce(node, Ints(axes.begin() + 2, axes.end()), MEAN, device);
}

Schedule plan_softmax(const ops::Softmax& op, const Node& node, const DeviceTraits& device) {
  const TensorType& type = node.output();
  const Reduction r(type.shape, {static_cast<int64_t>(checked_axis(op.axis, type.rank()))}, device);
  return r.schedule(
      type.dtype, "softmax",
      {input(0), output(), value(r.kept), value(r.reduced.count), value(r.reduced.step[0][0]), value(r.lanes)});
}

}  // namespace

void add_reductions(Planners& planners) {
  planners.add(plan_reduce);
  planners.add(plan_global_average_pool);
  planners.add(plan_softmax);
}

}  // namespace assay::opencl
