#include "engine/ops/reduce.h"

#include <algorithm>

#include "backends/opencl/ops/planners.h"
#include "engine/ops/pool.h"
#include "engine/ops/softmax.h"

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
    lanes = team_lanes(kept.count, reduced.count, reduced.step[0][0] == 1, device);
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
  if (function == LOG_SUM_EXP) {
    return r.schedule(dtype, "log_sum_exp", {input(0), output(), value(r.kept), value(r.reduced), value(r.lanes)});
  }
  return r.schedule(dtype, "reduce",
                    {input(0), output(), value(r.kept), value(r.reduced), value(r.lanes), value(function)});
}

Schedule plan_reduce(const ops::Reduce& op, const Node& node, const DeviceTraits& device) {
  static_assert(static_cast<int>(ops::Reduce::Function::log_sum_exp) == LOG_SUM_EXP);
  // An unsigned byte's highest value is no bool.
  const bool is_all = op.function == ops::Reduce::Function::min && node.output().dtype == DType::boolean;
  return reduce(node, op.reduced_axes(node.inputs), is_all ? PRODUCT : static_cast<int>(op.function), device);
}

Schedule plan_global_average_pool(const ops::GlobalAveragePool& op, const Node& node, const DeviceTraits& device) {
  const Ints axes = to_channels_first(identity_permutation(node.inputs.rank(0)), op.data_layout);
  return reduce(node, Ints(axes.begin() + 2, axes.end()), MEAN, device);
}

// A work-item for each row along the axis. `arguments` follow the input and its Rows.
Schedule for_each_row(const Node& node, int64_t axis, std::string entry, std::vector<Argument> arguments) {
  const TensorType& type = node.inputs.type(0);
  const size_t along = checked_axis(axis, type.rank());
  const int64_t rows = type.size() / type.shape[along];
  const Rows layout{narrow(rows), narrow(type.shape[along]),
                    narrow(extent_between(type.shape, along + 1, type.rank()))};
  arguments.insert(arguments.begin(), {input(0), value(layout)});
  return only({{{"rows.cl"}, type.dtype}, std::move(entry), std::move(arguments), rows});
}

Schedule plan_arg_extreme(const ops::ArgExtreme& op, const Node& node, const DeviceTraits&) {
  return for_each_row(
      node, op.axis, "arg_extreme",
      {output(), value<int>(op.function == ops::ArgExtreme::Function::max), value<int>(op.select_last_index)});
}

Schedule plan_top_k(const ops::TopK& op, const Node& node, const DeviceTraits&) {
  const int64_t k = node.inputs.integers(op.k)[0];
  const auto if_read = [&](size_t port) { return node.has_output(port) ? output(port) : no_buffer(); };
  Schedule schedule = for_each_row(node, op.axis, "top_k",
                                   {if_read(op.values), if_read(op.indices), value(narrow(k)), value<int>(op.largest)});
  Launch& launch = schedule.launches[0];
  launch.arguments.push_back(schedule.scratch(launch.items * k * sizeof(int)));
  return schedule;
}

template <class Op>
Schedule plan_cumulative(const Op& op, const Node& node, const DeviceTraits&) {
  return for_each_row(
      node, node.inputs.integers(op.axis)[0], "accumulate",
      {output(), value<int>(op.exclusive), value<int>(op.reverse), value<int>(node.op.is<ops::CumProd>())});
}

Schedule plan_softmax(const ops::Softmax& op, const Node& node, const DeviceTraits& device) {
  if (op.function == ops::Softmax::Function::hardmax) return for_each_row(node, op.axis, "hardmax", {output()});
  const TensorType& type = node.output();
  const Reduction r(type.shape, {static_cast<int64_t>(checked_axis(op.axis, type.rank()))}, device);
  return r.schedule(type.dtype, "softmax",
                    {input(0), output(), value(r.kept), value(r.reduced.count), value(r.reduced.step[0][0]),
                     value(r.lanes), value<int>(op.function == ops::Softmax::Function::log_softmax)});
}

}  // namespace

void add_reductions(Planners& planners) {
  planners.add(plan_reduce);
  planners.add(plan_global_average_pool);
  planners.add(plan_arg_extreme);
  planners.add(plan_top_k);
  planners.add(plan_cumulative<ops::CumSum>);
  planners.add(plan_cumulative<ops::CumProd>);
  planners.add(plan_softmax);
}

}  // namespace assay::opencl
