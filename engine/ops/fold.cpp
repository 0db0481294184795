#include "engine/ops/fold.h"

namespace assay::ops {
namespace {

constexpr Rule column_shape{"column_shape", "The input has a column for each window, and whole blocks in each"};
constexpr Rule image_extents{"image_extents", "The image has the input's rank, and no negative extent"};
constexpr Rule unpool_indices_shape{"indices_shape", "There is an index for each element"};
constexpr Rule unpool_index_range{"index_range", "Each index lies within the output"};

void require_image_extents(const Shape& image) {
  for (const int64_t extent : image) require(extent >= 0, image_extents, "the image has the shape {}", image);
  require(is_addressable(image), rules::size_overflow, "an image of shape {} is too large", image);
}

}  // namespace

const Schema& Col2Im::schema() const {
  static const Schema schema{.name = "Col2Im",
                             .rule_prefix = "col2im",
                             .oldest_opset = 18,
                             .inputs = {{"input", dtypes::all},
                                        Port{"image_shape", {DType::i64}}.decides_shape(),
                                        Port{"block_shape", {DType::i64}}.decides_shape()},
                             .outputs = {{"output"}},
                             .rules = Window::without_auto_pad(Window::rules_with({column_shape, image_extents}))};
  return schema;
}

void Col2Im::fields(Fields& f) {
  f("strides", window.strides);
  f("dilations", window.dilations);
  f({"pads", Role::pads}, window.pads);
}

WindowAxes Col2Im::axes(const Operands& inputs) const {
  require_rank("image_shape", inputs.shape(image_shape), 1, 1);
  require_rank("block_shape", inputs.shape(block_shape), 1, 1);
  Shape image = inputs.integers(image_shape);
  require(!image.empty(), image_extents, "image_shape is empty");
  require_image_extents(image);
  image.insert(image.begin(), {1, 1});
  return window.resolve(image, inputs.integers(block_shape), false);
}

TensorTypes Col2Im::infer(const Operands& inputs) const {
  const Shape& given = inputs.shape(columns);
  require_rank("input", given, 3, 3);
  int64_t block = 1;
  int64_t windows = 1;
  Shape shape{given[0], 0};
  for (const WindowAxis& axis : axes(inputs)) {
    block = checked_mul(block, axis.kernel);
    windows = checked_mul(windows, axis.output);
    shape.push_back(axis.input);
  }
  shape[1] = ceil_div(given[1], block);
  require_shape("input", inputs, columns, {given[0], checked_mul(shape[1], block), windows}, column_shape);
  if (inputs.dtype(columns) == DType::boolean) throw Unsupported(Why::dtype, "ONNX does not say how Col2Im adds bools");
  return {{inputs.dtype(columns), shape}};
}

const Schema& MaxUnpool::schema() const {
  static const Schema schema{
      .name = "MaxUnpool",
      .rule_prefix = "max_unpool",
      .oldest_opset = 9,
      .inputs = {{"X", dtypes::floats},
                 Port{"I", {DType::i64}}.checked(),
                 Port{"output_shape", {DType::i64}}.optional().decides_shape().holds(Role::extents)},
      .outputs = {{"output"}},
      .rules =
          Window::without_auto_pad(Window::list_rules_with({unpool_indices_shape, unpool_index_range, image_extents})),
      .history = {bf16_from_22}};
  return schema;
}

void MaxUnpool::fields(Fields& f) {
  f(Fields::required("kernel_shape", Role::per_spatial_axis), window.kernel_shape);
  f({"strides", Role::per_spatial_axis}, window.strides);
  f({"pads", Role::pads}, window.pads);
}

TensorTypes MaxUnpool::infer(const Operands& inputs) const {
  const Shape& pooled = inputs.shape(x);
  require_rank("X", pooled, 3);
  require_shape("I", inputs, indices, pooled, unpool_indices_shape);
  Shape shape{pooled[0], pooled[1]};
  for (const WindowAxis& axis : window.declared_axes(pooled, window.kernel_shape)) {
    const int64_t padded = checked_add(checked_mul(axis.input - 1, axis.stride), axis.kernel);
    shape.push_back(checked_add(padded, -checked_add(axis.before, axis.after)));
  }
  if (inputs.has(output_shape)) {
    require_shape("output_shape", inputs, output_shape, {std::ssize(pooled)}, image_extents);
    shape = inputs.integers(output_shape);
  }
  require_image_extents(shape);
  return {{inputs.dtype(x), shape}};
}

void MaxUnpool::check_values(const Operands& inputs) const {
  const int64_t size = infer(inputs)[0].size();
  for (const int64_t index : inputs.integers(indices)) {
    require(index >= 0 && index < size, unpool_index_range, "an index is {}, and the output has {} elements", index,
            size);
  }
}

}  // namespace assay::ops
