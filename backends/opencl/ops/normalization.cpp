#include "engine/ops/normalization.h"

#include <algorithm>

#include "backends/opencl/ops/planners.h"

namespace assay::opencl {
namespace {

Program program_for(const Node& node) { return {{"reduce.cl", "standardize.cl"}, node.inputs.dtype(0)}; }

// A team for each position outside `axes`. The walks and the lanes go between the buffers and `last`.
Schedule in_teams(const Node& node, std::string entry, const Route& route, const Ints& axes,
                  std::vector<Argument> buffers, const Argument& last, const DeviceTraits& device) {
  std::array<Route, 2> parted;
  for (int64_t axis = 0; axis < std::ssize(route.axes); ++axis) {
    parted.at(std::count(axes.begin(), axes.end(), axis)).axes.push_back(route.axes[axis]);
  }
  const Walk kept = parted[0].walk();
  const Walk reduced = parted[1].walk();
  const int lanes = team_lanes(kept.count, reduced.count, reduced.step[0][0] == 1, device);
  buffers.insert(buffers.end(), {value(kept), value(reduced), value(lanes), last});
  return only({program_for(node), std::move(entry), std::move(buffers), int64_t{kept.count} * lanes});
}

template <class Op>
Schedule plan_standardization(const Op& op, const Node& node, const DeviceTraits& device) {
  const ops::Standardization s = op.standardization(node.inputs);
  const Route route = Route::through(s.shape, {row_major_strides(s.shape), broadcast_strides(s.scale_shape, s.shape),
                                               broadcast_strides(s.bias_shape, s.shape)});
  return in_teams(node, "standardize", route, s.axes,
                  {input(s.x), input(s.scale), input(s.bias), output(s.y), output(s.mean), output(s.inverse_deviation)},
                  value(s.epsilon), device);
}

Schedule plan_lp_normalization(const ops::LpNormalization& op, const Node& node, const DeviceTraits& device) {
  const Shape& shape = node.output().shape;
  return in_teams(node, "lp_normalize", Route::through(shape, {row_major_strides(shape)}),
                  {static_cast<int64_t>(checked_axis(op.axis, shape.size()))}, {input(0), output()},
                  value(narrow(op.p)), device);
}

Schedule plan_lrn(const ops::LRN& op, const Node& node, const DeviceTraits&) {
  const TensorType& y = node.output();
  return only({program_for(node),
               "lrn",
               {input(0), output(), value(narrow(y.size())), value(narrow(y.shape[op.axis])),
                value(narrow(row_major_strides(y.shape)[op.axis])), value(narrow(op.size)), value(op.alpha),
                value(op.beta), value(op.bias)},
               y.size()});
}

}  // namespace

void add_normalization(Planners& planners) {
  planners.add(plan_standardization<ops::LayerNormalization>);
  planners.add(plan_standardization<ops::InstanceNormalization>);
  planners.add(plan_standardization<ops::GroupNormalization>);
  planners.add(plan_lp_normalization);
  planners.add(plan_lrn);
}

}  // namespace assay::opencl
