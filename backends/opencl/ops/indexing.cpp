#include "engine/ops/indexing.h"

#include <cstring>

#include "backends/opencl/ops/movement.h"
#include "backends/opencl/ops/planners.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/rearrange.h"

namespace assay::opencl {
namespace {

// With an element type, the program also has the kernels that compute.
Program program_for(std::optional<DType> dtype = std::nullopt) {
  return {{"movement.cl", "indexing.cl", "pattern.cl"}, dtype};
}

// Gives the offsets in the data, in the indices, and in the gathered tensor or the updates.
Route route_of(const ops::Indexing& indexing) {
  return Route::through(indexing.shape,
                        {indexing.data_strides, indexing.index_strides, row_major_strides(indexing.shape)});
}

Lookup lookup_of(const ops::Indexing& indexing, const Route& route, DType index_dtype) {
  const size_t length = indexing.tuple_extents.size();
  if (length > MAX_AXES) {
    throw Unsupported(Why::shape, text("the kernels take tuples of up to {} indices, not {}", int{MAX_AXES}, length));
  }
  Lookup lookup{route.walk(), static_cast<int>(size_of(index_dtype)), static_cast<int>(length)};
  for (size_t i = 0; i < length; ++i) {
    lookup.extent[i] = narrow(indexing.tuple_extents[i]);
    lookup.step[i] = narrow(indexing.tuple_strides[i]);
  }
  return lookup;
}

// The kernel `gather` or `scatter`, which moves the elements of input `from`.
Launch moving_by_index(std::string entry, size_t from, const ops::Indexing& indexing, const Node& node) {
  const Lookup lookup = lookup_of(indexing, route_of(indexing), node.inputs.dtype(ops::Gather::indices));
  return {program_for(),
          std::move(entry),
          {input(from), input(ops::Gather::indices), output(), value(lookup), element_width(node.output().dtype)},
          lookup.walk.count};
}

Schedule plan_gather(const ops::Gather& op, const Node& node, const DeviceTraits&) {
  return only(moving_by_index("gather", op.data, op.indexing(node.inputs), node));
}

int reduction_of(ops::Scatter::Reduction reduction, DType dtype) {
  static_assert(static_cast<int>(ops::Scatter::Reduction::smaller) == SCATTER_MIN);
  // A sum of bools must stay a bool.
  return dtype == DType::boolean && reduction == ops::Scatter::Reduction::plus ? SCATTER_MAX
                                                                               : static_cast<int>(reduction);
}

Launch reducing_by_index(const ops::Scatter& op, const ops::Indexing& indexing, const Node& node) {
  Route items;
  Route turns;
  for (const Route::Axis& axis : route_of(indexing).axes) (axis.step[0] == 0 ? turns : items).axes.push_back(axis);
  const Lookup lookup = lookup_of(indexing, items, node.inputs.dtype(op.indices));
  const DType dtype = node.output().dtype;
  return {program_for(dtype),
          "scatter_reduce",
          {input(op.updates), input(op.indices), output(), value(lookup), value(turns.walk()),
           value(reduction_of(op.reduction, dtype))},
          lookup.walk.count};
}

Schedule plan_scatter(const ops::Scatter& op, const Node& node, const DeviceTraits& device) {
  if (op.reduction == ops::Scatter::Reduction::mean) {
    throw Unsupported(Why::attribute, "the kernel does not count a place's updates, which reduction=mean needs");
  }
  const ops::Indexing indexing = op.indexing(node.inputs);
  const Launch updating = op.reduction == ops::Scatter::Reduction::none
                              ? moving_by_index("scatter", op.updates, indexing, node)
                              : reducing_by_index(op, indexing, node);
  return {updating.entry, {plain_copy(node.output(), device).launches[0], updating}};
}

Schedule plan_one_hot(const ops::OneHot& op, const Node& node, const DeviceTraits&) {
  const TensorType& type = node.output();
  const size_t axis = checked_axis(op.axis, type.rank());
  const int64_t depth = type.shape[axis];
  const int64_t inner = extent_between(type.shape, axis + 1, type.rank());
  const Walk walk = Route{{{type.size() / depth / inner, {inner}}, {depth, {0, 1}}, {inner, {1}}}}.walk();
  return only(
      {program_for(node.inputs.dtype(op.indices)),
       "one_hot",
       {input(op.indices), input(op.values), output(), value(walk), value(narrow(depth)), element_width(type.dtype)},
       walk.count});
}

Schedule plan_trilu(const ops::Trilu& op, const Node& node, const DeviceTraits&) {
  const TensorType& type = node.output();
  const int64_t rows = type.shape.end()[-2];
  const int64_t columns = type.shape.back();
  const Walk walk = Route{{{type.size() / rows / columns, {}}, {rows, {-1}}, {columns, {1}}}}.walk();
  return only({program_for(),
               "triangle",
               {input(op.data), input(op.k), output(), value(walk), value(int{op.upper}), element_width(type.dtype)},
               walk.count});
}

Argument element_of(const Tensor& tensor, int64_t position = 0) {
  Element element{};
  std::memcpy(&element, tensor.element_bytes(position).data(), size_of(tensor.dtype()));
  return value(element);
}

// Sets `count` elements of an output, from `first` on, to the scalar.
Launch setting(size_t port, const Tensor& scalar, int64_t first, int64_t count, int64_t step = 1) {
  const Walk walk = Route{{{count, {step}}}, {first}}.walk();
  return {program_for(),
          "set_elements",
          {output(port), value(walk), element_of(scalar), element_width(scalar.dtype())},
          count};
}

Tensor scalar_of(DType dtype, int64_t number) { return Tensor::of_integers({dtype, {}}, {number}); }

Schedule plan_dropout(const ops::Dropout& op, const Node& node, const DeviceTraits& device) {
  Schedule schedule = plain_copy(node.output(), device);
  if (node.has_output(op.mask)) {
    schedule.launches.push_back(setting(op.mask, scalar_of(DType::boolean, 1), 0, node.output().size()));
  }
  return schedule;
}

template <class Op>
Schedule plan_description(const Op& op, const Node& node, const DeviceTraits&) {
  Schedule schedule{"set_elements"};
  for (const int64_t entry : op.result(node.inputs).integers()) {
    schedule.launches.push_back(setting(0, scalar_of(DType::i64, entry), std::ssize(schedule.launches), 1));
  }
  return schedule;
}

Schedule plan_constant_of_shape(const ops::ConstantOfShape& op, const Node& node, const DeviceTraits&) {
  return only(setting(0, op.element(), 0, node.output().size()));
}

Schedule plan_eye_like(const ops::EyeLike& op, const Node& node, const DeviceTraits&) {
  const TensorType& type = node.output();
  const ops::EyeLike::Diagonal ones = op.diagonal(type.shape);
  Schedule schedule = only(setting(0, scalar_of(type.dtype, 0), 0, type.size()));
  schedule.launches.push_back(setting(0, scalar_of(type.dtype, 1), ones.first, ones.count, ones.step));
  return schedule;
}

Schedule plan_range(const ops::Range& op, const Node& node, const DeviceTraits&) {
  const TensorType& type = node.output();
  const auto as_computed = [&](size_t port) {
    const Tensor& given = node.inputs.value(port);
    const bool is_widened = type.dtype == DType::f16 || type.dtype == DType::bf16;
    return element_of(is_widened ? Tensor::of_reals({DType::f32, {}}, given.reals()) : given);
  };
  return only({program_for(type.dtype),
               "range",
               {output(), value(narrow(type.size())), as_computed(op.start), as_computed(op.delta)},
               type.size()});
}

}  // namespace

void add_indexing(Planners& planners) {
  planners.add(plan_gather);
  planners.add(plan_scatter);
  planners.add(plan_one_hot);
  planners.add(plan_trilu);
  planners.add(plan_dropout);
  planners.add(plan_description<ops::ShapeOf>);
  planners.add(plan_description<ops::Size>);
  planners.add(plan_constant_of_shape);
  planners.add(plan_eye_like);
  planners.add(plan_range);
}

}  // namespace assay::opencl
