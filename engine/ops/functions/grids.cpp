#include "engine/ops/functions/grids.h"

#include <numbers>

#include "engine/op/opset_nodes.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/functions/parts.h"
#include "engine/ops/pad.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {
namespace {

constexpr Rule one_extent_each{"list_lengths", "There is one extent for each axis"};
constexpr Rule theta_shape{"theta_shape", "theta has a matrix of [2, 3] or [3, 4] for each image of that size"};

// The centres of the pixels along one axis, with this many axes of 1 after it.
OutputSlot pixel_centres(const Parts& parts, DType dtype, int64_t count, size_t later_axes, bool align_corners) {
  const OutputSlot index = parts.cast(parts.iota(count, later_axes), dtype);
  const auto scalar = [&](int64_t value) { return parts.builder.scalar(dtype, static_cast<double>(value)); };
  if (align_corners) {
    return parts.sub(parts.mul(index, parts.div(scalar(2), scalar(std::max<int64_t>(count - 1, 1)))), scalar(1));
  }
  const OutputSlot first = parts.sub(parts.div(scalar(1), scalar(count)), scalar(1));
  return parts.add(parts.mul(index, parts.div(scalar(2), scalar(count))), first);
}

void read_older_coefficients(ImportedNode& node) {
  node.attributes.emplace("alpha", CosineWindow::older_alpha);
  node.attributes.emplace("beta", CosineWindow::older_beta);
}

void read_newer_coefficients(ImportedNode& node) {
  node.attributes.emplace("alpha", 0.54F);
  node.attributes.emplace("beta", 0.46F);
}

void drop_coefficients(const KnownLayer& /*layer*/, ExportedNode& node) {
  node.attributes.erase("alpha");
  node.attributes.erase("beta");
}

std::optional<std::string> describe_coefficients(const KnownLayer& layer) {
  const CosineWindow& op = *layer.op.as<CosineWindow>();
  if (op.alpha == CosineWindow::older_alpha && op.beta == CosineWindow::older_beta) return std::nullopt;
  return " with alpha or beta";
}

Schema window_schema(std::string_view name, std::string_view rule_prefix) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .oldest_opset = 17,
          .inputs = {Port{"size", dtypes::indices}.decides_shape().holds(Role::extents)},
          .outputs = {{"output"}},
          .rules = {rules::scalar, not_negative, rules::size_overflow}};
}

// In the order of CosineWindow::Function.
const std::vector<Schema>& window_schemas() {
  static const std::vector<Schema> all{
      window_schema("HannWindow", "hann_window"),
      window_schema("HammingWindow", "hamming_window")
          .with_history({{29, history::NewForm{describe_coefficients, rules::attribute}},
                         {29, history::Before{read_older_coefficients, drop_coefficients}},
                         {29, history::From{read_newer_coefficients}}}),
      window_schema("BlackmanWindow", "blackman_window")};
  return all;
}

}  // namespace

const Schema& CenterCropPad::schema() const {
  static const Schema schema{.name = "CenterCropPad",
                             .rule_prefix = "center_crop_pad",
                             .oldest_opset = 18,
                             .inputs = {{"input_data", dtypes::numbers | DTypeSet{DType::boolean}},
                                        Port{"shape", dtypes::indices}.decides_shape().holds(Role::per_axis)},
                             .outputs = {{"output_data"}},
                             .rules = {rules::rank, rules::axis_range, rules::repeated_axis_undefined, one_extent_each,
                                       not_negative, rules::size_overflow}};
  return schema;
}

TensorTypes CenterCropPad::infer(const Operands& inputs) const {
  Shape shape = inputs.shape(data);
  const Ints wanted = checked_extents("shape", inputs.value(extents));
  const Ints listed = axes.empty() ? identity_permutation(shape.size()) : checked_axes(axes, shape.size());
  require_shape("shape", inputs, extents, {std::ssize(listed)}, one_extent_each);
  for (size_t i = 0; i < listed.size(); ++i) shape[listed[i]] = wanted[i];
  return {{inputs.dtype(data), shape}};
}

NodeBuilder::Slots CenterCropPad::expand(NodeBuilder& builder, const Node& node,
                                         const NodeBuilder::Slots& inputs) const {
  const Shape& from = node.inputs.shape(data);
  Ints pads(2 * from.size());
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const int64_t growth = node.output().shape[axis] - from[axis];
    pads[axis] = growth / 2;
    pads[from.size() + axis] = growth - growth / 2;
  }
  return {builder.add(Pad{}, {inputs[data], builder.list(pads)})};
}

const Schema& AffineGrid::schema() const {
  static const Schema schema{
      .name = "AffineGrid",
      .rule_prefix = "affine_grid",
      .oldest_opset = 20,
      .inputs = {{"theta", dtypes::floats}, Port{"size", {DType::i64}}.decides_shape().holds(Role::extents)},
      .outputs = {{"grid"}},
      .rules = {rules::rank, not_negative, one_extent_each, theta_shape, rules::size_overflow}};
  return schema;
}

TensorTypes AffineGrid::infer(const Operands& inputs) const {
  Shape shape = checked_extents("size", inputs.value(size));
  const int64_t axes = std::ssize(shape) - 2;
  require(axes == 2 || axes == 3, one_extent_each, "size is {}, expected 4 or 5 extents", shape);
  require_shape("theta", inputs, theta, {shape[0], axes, axes + 1}, theta_shape);
  shape.erase(shape.begin() + 1);
  shape.push_back(axes);
  return {{inputs.dtype(theta), shape}};
}

NodeBuilder::Slots AffineGrid::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const TensorType& grid = node.output();

  const DType dtype = grid.dtype == DType::f64 ? DType::f64 : DType::f32;
  Shape column(grid.shape.begin() + 1, grid.shape.end());
  column.back() = 1;
  const size_t axes = column.size() - 1;
  Parts::Slots coordinates;
  for (size_t later = 1; later <= axes; ++later) {
    coordinates.push_back(
        parts.expand(pixel_centres(parts, dtype, column[axes - later], later, align_corners), column));
  }
  coordinates.push_back(parts.expand(builder.scalar(dtype, 1), column));
  const OutputSlot points = parts.reshape(parts.concat(coordinates, axes), {element_count(column), std::ssize(column)});
  const OutputSlot moved = parts.matmul(parts.cast(points, grid.dtype), parts.transpose_matrices(inputs[theta]));
  return {parts.reshape(moved, grid.shape)};
}

std::vector<CosineWindow> CosineWindow::family() { return family_of<CosineWindow>(window_schemas()); }
const Schema& CosineWindow::schema() const { return window_schemas()[static_cast<size_t>(function)]; }

void CosineWindow::fields(Fields& f) {
  f("output_datatype", dtype);
  f("periodic", is_periodic);
  if (function != Function::hamming) return;
  f(Fields::required("alpha"), alpha);
  f(Fields::required("beta"), beta);
}

TensorTypes CosineWindow::infer(const Operands& inputs) const {
  require(dtypes::numbers.contains(dtype), rules::attribute, "output_datatype is {}", dtype);
  require_scalar("size", inputs.shape(0));
  const int64_t count = inputs.value(0).integer(0);
  require(count >= 0, not_negative, "size is {}", count);
  return {{dtype, {count}}};
}

NodeBuilder::Slots CosineWindow::expand(NodeBuilder& builder, const Node& node,
                                        const NodeBuilder::Slots& /*inputs*/) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const int64_t count = node.output().size();
  const auto number = [&](double value) { return parts.number(DType::f32, value); };
  const OutputSlot step =
      parts.div(number(2 * std::numbers::pi), number(static_cast<double>(count - (is_periodic ? 0 : 1))));
  const OutputSlot angles = parts.mul(parts.cast(parts.iota(count), DType::f32), step);
  const auto wave = [&](double multiple, double height) {
    return parts.scaled(parts.apply(Unary::Function::cos, parts.scaled(angles, multiple)), height);
  };
  const bool is_hamming = function == Function::hamming;
  const bool is_blackman = function == Function::blackman;
  OutputSlot window = parts.sub(number(is_hamming    ? alpha
                                       : is_blackman ? 0.42
                                                     : 0.5),
                                wave(1, is_hamming ? beta : 0.5));
  if (is_blackman) window = parts.add(window, wave(2, 0.08));
  return {parts.cast(window, dtype)};
}

}  // namespace assay::ops
