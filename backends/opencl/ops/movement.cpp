#include "backends/opencl/ops/movement.h"

#include <algorithm>
#include <numeric>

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
#include "engine/ops/unary.h"

namespace assay::opencl {
namespace {

Launch moving(std::string entry, std::vector<Argument> arguments, int64_t items, const DeviceTraits& device) {
  return {{{"movement.cl"}}, std::move(entry), std::move(arguments), items, device.wide_group()};
}

// Named after its kernel, and after the runs if it has some.
Schedule in_runs(const Launch& launch, int64_t length) {
  return {length > 1 ? launch.entry + "_in_runs" : launch.entry, {launch}};
}

// The route gives the offsets in the first input and in output `to`.
Schedule strided_copy(size_t to, Route route, DType dtype, const DeviceTraits& device) {
  const int width = route.widen(2, size_of(dtype));
  const Run run = route.take_run();
  const Walk walk = route.walk();
  return in_runs(
      moving("strided_copy", {input(0), output(to), value(walk), value(run), value(width)}, walk.count, device),
      run.length);
}

// For a route that writes the output in order. Nothing unless it reads along another axis, and both are long.
std::optional<Launch> tiled_transpose(Route route, DType dtype, const DeviceTraits& device) {
  if (!device.can_tile()) return std::nullopt;
  constexpr int64_t side = TRANSPOSE_SIDE;
  route.simplify();
  const auto read = std::ranges::find_if(route.axes, [](const Route::Axis& axis) { return axis.step[0] == 1; });
  if (read == route.axes.end() || read + 1 == route.axes.end()) return std::nullopt;
  const Route::Axis columns = *read;
  const Route::Axis rows = route.axes.back();
  if (std::min(rows.extent, columns.extent) < side / 4) return std::nullopt;

  route.axes.erase(read);
  route.axes.pop_back();
  // Neighbouring groups write neighbouring squares.
  route.axes.push_back({ceil_div(columns.extent, side), {side, side * columns.step[1], 0, side}});
  route.axes.push_back({ceil_div(rows.extent, side), {side * rows.step[0], side, side, 0}});
  const Transposition shape{route.walk(), narrow(rows.extent), narrow(columns.extent), narrow(rows.step[0]),
                            narrow(columns.step[1])};
  return moving("transpose_tiled", {input(0), output(), value(shape), element_width(dtype)},
                shape.tiles.count * device.wide_group(), device);
}

// Fills the output in order, from the first input.
Schedule gather(const Node& node, const DeviceTraits& device, const ops::StridedRead& read, int64_t first = 0) {
  Route route = Route::through(read.shape, {read.strides, row_major_strides(read.shape)});
  route.first = {first};
  if (const auto tiled = tiled_transpose(route, node.output().dtype, device)) return only(*tiled);
  return strided_copy(0, route, node.output().dtype, device);
}

template <class Op>
Schedule plan_copy(const Op&, const Node& node, const DeviceTraits& device) {
  return plain_copy(node.output(), device);
}

template <class Op>
Schedule plan_strided(const Op& op, const Node& node, const DeviceTraits& device) {
  return gather(node, device, op.strided_read(node.inputs));
}

Schedule plan_transpose(const ops::Transpose& op, const Node& node, const DeviceTraits& device) {
  const Shape& shape = node.inputs.shape(0);
  return gather(node, device, {node.output().shape, permuted(row_major_strides(shape), op.permutation(shape.size()))});
}

Schedule plan_slice(const ops::Slice& op, const Node& node, const DeviceTraits& device) {
  const ops::Slice::Window window = ops::Slice::window(node.inputs);
  Ints strides = row_major_strides(node.inputs.shape(op.data));
  const int64_t first = offset_of(window.first, strides);
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= window.step[axis];
  return gather(node, device, {window.shape, strides}, first);
}

// Concat and Stack. Each input is some columns of a matrix whose rows are the axes before `axis`.
template <class Op>
Schedule plan_join(const Op& op, const Node& node, const DeviceTraits& device) {
  const TensorType& whole = node.output();
  const int64_t rows = extent_between(whole.shape, 0, checked_axis(op.axis, whole.rank()));
  const auto row_bytes = [&](const TensorType& type) { return static_cast<int64_t>(type.byte_size()) / rows; };
  int64_t width = 16;
  for (size_t i = 0; i < node.inputs.size(); ++i) width = std::gcd(width, row_bytes(node.inputs.type(i)));

  Schedule schedule{rows > 1 ? "join_in_runs" : "join"};
  int64_t first_column = 0;
  for (size_t first = 0; first < node.inputs.size(); first += JOINED_INPUTS) {
    Band band{.rows = narrow(rows),
              .rows_apart = narrow(ceil_div(rows, RUN_LENGTH)),
              .y_row_step = narrow(row_bytes(whole) / width)};
    std::vector<Argument> arguments;
    for (size_t i = 0; i < JOINED_INPUTS; ++i) {
      const int64_t columns = first + i < node.inputs.size() ? row_bytes(node.inputs.type(first + i)) / width : 0;
      band.first_column[i + 1] = narrow(band.first_column[i] + columns);
      arguments.push_back(columns > 0 ? input(first + i) : no_buffer());
    }
    const int64_t columns = band.first_column[JOINED_INPUTS];
    band.walk = Route{{{band.rows_apart, {1, 0, band.y_row_step}}, {columns, {0, 1, 1}}}, {0, 0, first_column}}.walk();
    arguments.insert(arguments.end(), {output(), value(band), value(narrow(width))});
    schedule.launches.push_back(moving("join", std::move(arguments), band.walk.count, device));
    first_column += columns;
  }
  return schedule;
}

Schedule plan_split(const ops::Split& op, const Node& node, const DeviceTraits& device) {
  const TensorType& whole = node.inputs.type(0);
  const int64_t rows = extent_between(whole.shape, 0, checked_axis(op.axis, whole.rank()));
  Schedule schedule{"strided_copy"};
  int64_t first_column = 0;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const int64_t columns = node.output(i).size() / rows;
    const Route route{{{rows, {whole.size() / rows, columns}}, {columns, {1, 1}}}, {first_column}};
    schedule.launches.push_back(strided_copy(i, route, whole.dtype, device).launches[0]);
    first_column += columns;
  }
  return schedule;
}

Schedule plan_pad(const ops::Pad& op, const Node& node, const DeviceTraits& device) {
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
  return only(moving("pad", {input(op.data), input(op.constant_value), output(), value(padding), width}, padding.count,
                     device));
}

// Follows `batched`, the tensor with the larger batch, and finds each of its elements in `spatial`.
template <class Op>
Route route_through_blocks(const Op& op, const TensorType& spatial, const Shape& batched) {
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
  return route;
}

template <class Op>
Schedule between_space_and_batch(const Op& op, std::string entry, const TensorType& spatial, const Shape& batched,
                                 const DeviceTraits& device) {
  Route image = route_through_blocks(op, spatial, batched);
  const int width = image.widen(1, size_of(spatial.dtype));
  Shape units;
  for (const Route::Axis& axis : image.axes) units.push_back(axis.extent);
  Route blocks = Route::through(units, {row_major_strides(units)});

  // With channels first, the neighbours in a row go to different images. Neighbouring work-items take them all the
  // same, or each cache line of that row would be fetched once for each of those images.
  const auto along_row = std::ranges::find_if(image.axes, [](const Route::Axis& axis) { return axis.step[0] == 1; });
  if (const auto index = along_row - image.axes.begin(); along_row != image.axes.end()) {
    for (Route* route : {&image, &blocks}) {
      std::rotate(route->axes.begin() + index, route->axes.begin() + index + 1, route->axes.end());
    }
  }
  const Run run = image.take_run();
  const int blocks_step = blocks.take_run().step[0];
  const Walk walk = image.walk();
  const Shape shape = to_channels_first(spatial.shape, op.data_layout);
  const Spatial extents = spatial_of(Ints(shape.begin() + 2, shape.end()), 1);
  return in_runs(moving(std::move(entry),
                        {input(0), output(), value(walk), value(run), value(blocks.walk()), value(blocks_step),
                         value(extents), value(width)},
                        walk.count, device),
                 run.length);
}

Schedule plan_space_to_batch(const ops::SpaceToBatchNd& op, const Node& node, const DeviceTraits& device) {
  Schedule schedule =
      between_space_and_batch(op, "space_to_batch", node.inputs.type(op.data), node.output().shape, device);
  std::vector<Argument>& arguments = schedule.launches[0].arguments;
  arguments.insert(arguments.end(), {input(op.pad_value), element_width(node.output().dtype)});
  return schedule;
}

Schedule plan_batch_to_space(const ops::BatchToSpaceNd& op, const Node& node, const DeviceTraits& device) {
  return between_space_and_batch(op, "batch_to_space", node.output(), node.inputs.shape(0), device);
}

Schedule plan_reverse_sequence(const ops::ReverseSequence& op, const Node& node, const DeviceTraits& device) {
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
                     walk.count, device));
}

}  // namespace

Schedule plain_copy(const TensorType& type, const DeviceTraits& device) {
  return strided_copy(0, Route{{{type.size(), {1, 1}}}}, type.dtype, device);
}

void add_movement(Planners& planners) {
  planners.add(plan_copy<ops::Identity>);
  planners.add(plan_copy<ops::BitCast>);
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
