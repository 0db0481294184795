#include "backends/opencl/ops/movement.h"

#include <algorithm>

#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/spatial.h"
#include "engine/ops/join.h"
#include "engine/ops/pad.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/reshape.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/slice.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/transpose.h"

namespace assay::opencl {
namespace {

Launch moving(std::string entry, std::vector<Argument> arguments, int64_t units) {
  return {{{"movement.cl"}}, std::move(entry), std::move(arguments), units};
}

// The route gives the offsets in the input and in the output.
Launch strided_copy(size_t from, size_t to, Route route, DType dtype) {
  const int width = route.widen(2, size_of(dtype));
  const Walk walk = route.walk();
  return moving("strided_copy", {input(from), output(to), value(walk), value(width)}, walk.count);
}

// For a route that writes the output in order. Nothing unless it reads along another axis, and both are long.
std::optional<Launch> tiled_transpose(Route route, DType dtype) {
  constexpr int64_t shortest_side = TRANSPOSE_SIDE / 4;
  route.simplify();
  const auto read = std::ranges::find_if(route.axes, [](const Route::Axis& axis) { return axis.step[0] == 1; });
  if (read == route.axes.end() || read + 1 == route.axes.end()) return std::nullopt;
  const Route::Axis columns = *read;
  const Route::Axis rows = route.axes.back();
  if (std::min(rows.extent, columns.extent) < shortest_side) return std::nullopt;

  route.axes.erase(read);
  route.axes.pop_back();
  const Transposition shape{route.walk(), narrow(rows.extent), narrow(columns.extent), narrow(rows.step[0]),
                            narrow(columns.step[1])};
  const int64_t tiles = ceil_div(shape.rows, TRANSPOSE_SIDE) * ceil_div(shape.columns, TRANSPOSE_SIDE);
  return moving("transpose_tiled", {input(0), output(), value(shape), element_width(dtype)},
                shape.matrices.count * tiles * GROUP_SIZE);
}

// Fills the output in order, from the first input.
Schedule gather(const Node& node, const ops::StridedRead& read, int64_t first = 0) {
  Route route = Route::through(read.shape, {read.strides, row_major_strides(read.shape)});
  route.first = {first};
  if (const auto tiled = tiled_transpose(route, node.output().dtype)) return only(*tiled);
  return only(strided_copy(0, 0, route, node.output().dtype));
}

template <class Op>
Schedule plan_copy(const Op&, const Node& node, const DeviceTraits&) {
  return only(plain_copy(node.output()));
}

template <class Op>
Schedule plan_strided(const Op& op, const Node& node, const DeviceTraits&) {
  return gather(node, op.strided_read(node.inputs));
}

Schedule plan_transpose(const ops::Transpose& op, const Node& node, const DeviceTraits&) {
  const Shape& shape = node.inputs.shape(0);
  return gather(node, {node.output().shape, permuted(row_major_strides(shape), op.permutation(shape.size()))});
}

Schedule plan_slice(const ops::Slice& op, const Node& node, const DeviceTraits&) {
  const ops::Slice::Window window = ops::Slice::window(node.inputs);
  Ints strides = row_major_strides(node.inputs.shape(op.data));
  const int64_t first = offset_of(window.first, strides);
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= window.step[axis];
  return gather(node, {window.shape, strides}, first);
}

// Concat and Stack. Each input is a band of columns, in a matrix whose rows are the axes before `axis`.
template <class Op>
Schedule plan_join(const Op& op, const Node& node, const DeviceTraits&) {
  const TensorType& whole = node.output();
  const int64_t rows = extent_between(whole.shape, 0, checked_axis(op.axis, whole.rank()));
  Schedule schedule{"strided_copy"};
  int64_t first_column = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const int64_t columns = node.inputs.type(i).size() / rows;
    const Route route{{{rows, {columns, whole.size() / rows}}, {columns, {1, 1}}}, {0, first_column}};
    schedule.launches.push_back(strided_copy(i, 0, route, whole.dtype));
    first_column += columns;
  }
  return schedule;
}

Schedule plan_split(const ops::Split& op, const Node& node, const DeviceTraits&) {
  const TensorType& whole = node.inputs.type(0);
  const int64_t rows = extent_between(whole.shape, 0, checked_axis(op.axis, whole.rank()));
  Schedule schedule{"strided_copy"};
  int64_t first_column = 0;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const int64_t columns = node.output(i).size() / rows;
    const Route route{{{rows, {whole.size() / rows, columns}}, {columns, {1, 1}}}, {first_column}};
    schedule.launches.push_back(strided_copy(0, i, route, whole.dtype));
    first_column += columns;
  }
  return schedule;
}

Schedule plan_pad(const ops::Pad& op, const Node& node, const DeviceTraits&) {
  static_assert(static_cast<int>(ops::Pad::Mode::wrap) == PAD_WRAP);
  const Shape& shape = node.inputs.shape(op.data);
  if (shape.size() > MAX_AXES) {
    throw Unsupported(Why::shape, text("the kernel pads up to {} axes, not {}", int{MAX_AXES}, shape.size()));
  }
  const ops::Pad::Amounts amounts = ops::Pad::amounts(node.inputs);
  const Ints strides = row_major_strides(shape);

  Padding padding{.count = narrow(node.output().size()), .mode = static_cast<int>(op.mode)};
  for (size_t axis = shape.size(); axis-- > 0;) {
    const int64_t cropped = std::max<int64_t>(-amounts.before[axis], 0);
    padding.first = narrow(padding.first + cropped * strides[axis]);
    padding.axes[padding.rank++] = {.extent = narrow(node.output().shape[axis]),
                                    .before = narrow(amounts.before[axis] + cropped),
                                    .kept = narrow(shape[axis] - cropped + std::min<int64_t>(amounts.after[axis], 0)),
                                    .step = narrow(strides[axis])};
  }
  const Argument width = element_width(node.output().dtype);
  return only(
      moving("pad", {input(op.data), input(op.constant_value), output(), value(padding), width}, padding.count));
}

// A launch that follows `batched`, the tensor with the larger batch, and finds each of its elements in `spatial`.
template <class Op>
Launch between_space_and_batch(const Op& op, std::string entry, const TensorType& spatial, const Shape& batched) {
  const Shape image = to_channels_first(spatial.shape, op.data_layout);
  const Ints strides = channels_first_strides(spatial.shape, op.data_layout);
  const Shape blocks = to_channels_first(batched, op.data_layout);

  Route route;
  std::vector<Route::Axis> image_axes{{image[0], {strides[0]}}, {image[1], {strides[1]}}};
  for (size_t i = 0; i < op.block_shape.size(); ++i) {
    const size_t coordinate = spatial_coordinate(i, op.block_shape.size());
    const auto axis_of = [&](int64_t extent, int64_t pixels) {
      Route::Axis axis{extent, {pixels * strides[i + 2]}};
      axis.step.at(coordinate) = pixels;
      return axis;
    };
    route.axes.push_back(axis_of(op.block_shape[i], 1));
    image_axes.push_back(axis_of(blocks[i + 2], narrow(op.block_shape[i])));
    route.first[0] -= narrow(op.before(i)) * strides[i + 2];
    route.first.at(coordinate) = -op.before(i);
  }
  append_image_axes(route, image_axes, op.data_layout);

  const int width = route.widen(1, size_of(spatial.dtype));
  const Walk walk = route.walk();
  const Spatial extents = spatial_of(Ints(image.begin() + 2, image.end()), 1);
  return moving(std::move(entry), {input(0), output(), value(walk), value(extents), value(width)}, walk.count);
}

Schedule plan_space_to_batch(const ops::SpaceToBatchNd& op, const Node& node, const DeviceTraits&) {
  Launch launch = between_space_and_batch(op, "space_to_batch", node.inputs.type(op.data), node.output().shape);
  launch.arguments.push_back(input(op.pad_value));
  launch.arguments.push_back(element_width(node.output().dtype));
  return only(launch);
}

Schedule plan_batch_to_space(const ops::BatchToSpaceNd& op, const Node& node, const DeviceTraits&) {
  return only(between_space_and_batch(op, "batch_to_space", node.output(), node.inputs.shape(0)));
}

Schedule plan_reverse_sequence(const ops::ReverseSequence& op, const Node& node, const DeviceTraits&) {
  const TensorType& type = node.output();
  const Ints strides = row_major_strides(type.shape);
  Route route = Route::through(type.shape, {strides});
  route.axes[op.time_axis].step[1] = 1;
  route.axes[op.batch_axis].step[2] = 1;

  const int width = route.widen(1, size_of(type.dtype));
  const int time_step = narrow(strides[op.time_axis] * static_cast<int64_t>(size_of(type.dtype)) / width);
  const Walk walk = route.walk();
  return only(moving("reverse_sequence",
                     {input(op.data), input(op.lengths), output(), value(walk), value(time_step), value(width)},
                     walk.count));
}

}  // namespace

Launch plain_copy(const TensorType& type) { return strided_copy(0, 0, Route{{{type.size(), {1, 1}}}}, type.dtype); }

void add_movement(Planners& planners) {
  planners.add(plan_copy<ops::Identity>);
  planners.add(plan_copy<ops::Reshape>);
  planners.add(plan_copy<ops::Squeeze>);
  planners.add(plan_copy<ops::Unsqueeze>);
  planners.add(plan_copy<ops::Flatten>);
  planners.add(plan_strided<ops::Expand>);
  planners.add(plan_strided<ops::Tile>);
  planners.add(plan_strided<ops::DepthToSpace>);
  planners.add(plan_strided<ops::SpaceToDepth>);
  planners.add(plan_transpose);
  planners.add(plan_slice);
  planners.add(plan_join<ops::Concat>);
  planners.add(plan_join<ops::Stack>);
  planners.add(plan_split);
  planners.add(plan_pad);
  planners.add(plan_space_to_batch);
  planners.add(plan_batch_to_space);
  planners.add(plan_reverse_sequence);
}

}  // namespace assay::opencl
