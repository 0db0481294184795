#include "engine/ops/sampling.h"

#include "engine/op/opset_nodes.h"
#include "engine/ops/conv.h"

namespace assay::ops {
namespace {

constexpr Rule grid_shape{"grid_shape", "The grid has the image's batch, and a coordinate for each spatial axis"};
constexpr Rule image_has_pixels{"image_has_pixels", "The image has a pixel to sample",
                                OpenRule{"ONNX does not say what an image with no pixel gives"}};
constexpr Rule rois_shape{"rois_shape", "Each region has four coordinates and a batch index"};
constexpr Rule bin_counts{"bin_counts", "The output's extents are at least 1, and sampling_ratio is not negative",
                          OpenRule{"ONNX gives these attributes no range"}};
constexpr Rule batch_index_range{"batch_index_range", "Each batch index names an image"};
constexpr Rule offset_group_divides{"offset_group_divides", "offset_group is at least 1 and divides the channels"};
constexpr Rule offset_shape{"offset_shape", "The offsets and the mask have an entry for each tap of each window"};

void require_pixels(const Shape& image) {
  require(extent_between(image, 2, image.size()) > 0, image_has_pixels, "X has the shape {}", image);
}

// Until opset 20 it took only images of two axes, and the modes were named for that.
void read_two_axis_mode(ImportedNode& node) {
  const auto mode = node.attributes.find("mode");
  auto* word = mode == node.attributes.end() ? nullptr : std::get_if<std::string>(&mode->second);
  if (word != nullptr && (*word == "bilinear" || *word == "bicubic")) word->erase(0, 2);
}

void write_two_axis_mode(const KnownLayer& layer, ExportedNode& node) {
  const GridSample::Mode mode = layer.op.as<GridSample>()->mode;
  if (mode != GridSample::Mode::nearest)
    node.attributes["mode"] = mode == GridSample::Mode::cubic ? "bicubic" : "bilinear";
}

std::optional<std::string> describe_other_image_rank(const KnownLayer& layer) {
  const Shape* image = layer.shape(GridSample::x);
  return image != nullptr && image->size() != 4 ? std::optional(text(" of rank {}", image->size())) : std::nullopt;
}

void read_unshifted_regions(ImportedNode& node) {
  node.attributes.emplace("coordinate_transformation_mode", "output_half_pixel");
}

void write_unshifted_regions(const KnownLayer& /*layer*/, ExportedNode& node) {
  node.attributes.erase("coordinate_transformation_mode");
}

std::optional<std::string> describe_shifted_regions(const KnownLayer& layer) {
  if (layer.op.as<RoiAlign>()->coordinates != RoiAlign::Coordinates::half_pixel) return std::nullopt;
  return " with half_pixel";
}

// The convolution that it is if every offset is 0.
Conv undeformed(const DeformConv& op) { return {.window = op.window, .group = op.group}; }

Operands undeformed(const Operands& inputs) {
  return Operands({Operand{inputs.type(DeformConv::x)}, Operand{inputs.type(DeformConv::weights)}});
}

}  // namespace

const Schema& GridSample::schema() const {
  static const Schema schema{.name = "GridSample",
                             .rule_prefix = "grid_sample",
                             .oldest_opset = 16,
                             .inputs = {{"X", dtypes::all}, {"grid", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, grid_shape, image_has_pixels, rules::size_overflow},
                             .history = {{20, history::Before{read_two_axis_mode, write_two_axis_mode}},
                                         {20, history::NewForm{describe_other_image_rank}},
                                         bf16_from_22}};
  return schema;
}

void GridSample::fields(Fields& f) {
  static constexpr std::array<std::string_view, 3> modes{"linear", "nearest", "cubic"};
  static constexpr std::array<std::string_view, 3> paddings{"zeros", "border", "reflection"};
  f("mode", mode, modes);
  f("padding_mode", padding, paddings);
  f("align_corners", align_corners);
}

TensorTypes GridSample::infer(const Operands& inputs) const {
  const Shape& image = inputs.shape(x);
  require_rank("X", image, 3);
  require_rank("grid", inputs.shape(grid), image.size(), image.size());
  Shape points = inputs.shape(grid);
  points.front() = image[0];
  points.back() = std::ssize(image) - 2;
  require_shape("grid", inputs, grid, points, grid_shape);
  require_pixels(image);
  if (!is_float(inputs.dtype(x)))
    throw Unsupported(Why::dtype, text("GridSample of {} is unsupported", inputs.dtype(x)));
  points.pop_back();
  points.insert(points.begin() + 1, image[1]);
  return {{inputs.dtype(x), points}};
}

const Schema& RoiAlign::schema() const {
  static const Schema schema{
      .name = "RoiAlign",
      .rule_prefix = "roi_align",
      .oldest_opset = 10,
      .inputs = {{"X", dtypes::floats}, {"rois"}, Port{"batch_indices", {DType::i64}}.checked()},
      .outputs = {{"Y"}},
      .rules = {rules::rank, rois_shape, bin_counts, batch_index_range, image_has_pixels, rules::size_overflow},
      .history = {{16, history::Before{read_unshifted_regions, write_unshifted_regions}},
                  {16, history::NewForm{describe_shifted_regions}},
                  bf16_from_22}};
  return schema;
}

void RoiAlign::fields(Fields& f) {
  static constexpr std::array<std::string_view, 2> modes{"avg", "max"};
  static constexpr std::array<std::string_view, 2> transformations{"half_pixel", "output_half_pixel"};
  f("mode", mode, modes);
  f("coordinate_transformation_mode", coordinates, transformations);
  f("output_height", output_height);
  f("output_width", output_width);
  f("sampling_ratio", sampling_ratio);
  f("spatial_scale", spatial_scale);
}

TensorTypes RoiAlign::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(x), 4, 4);
  require_rank("rois", inputs.shape(rois), 2, 2);
  const int64_t count = inputs.shape(rois)[0];
  require_shape("rois", inputs, rois, {count, 4}, rois_shape);
  require_shape("batch_indices", inputs, batch_indices, {count}, rois_shape);
  require(output_height >= 1 && output_width >= 1 && sampling_ratio >= 0, bin_counts,
          "the output is {} by {}, and sampling_ratio is {}", output_height, output_width, sampling_ratio);
  require_pixels(inputs.shape(x));
  if (sampling_ratio > most_samples) {
    throw Unsupported(Why::attribute, text("a sampling_ratio above {} is unsupported", most_samples));
  }
  return {{inputs.dtype(x), {count, inputs.shape(x)[1], output_height, output_width}}};
}

void RoiAlign::check_values(const Operands& inputs) const {
  const int64_t images = inputs.shape(x)[0];
  for (const int64_t index : inputs.integers(batch_indices)) {
    require(index >= 0 && index < images, batch_index_range, "a batch index is {}, and X has {} images", index, images);
  }
}

const Schema& DeformConv::schema() const {
  static const Schema schema = [] {
    std::vector<Rule> all = Window::without_auto_pad(Conv{}.schema().rules);
    all.insert(all.end(), {offset_group_divides, offset_shape});
    return Schema{.name = "DeformConv",
                  .rule_prefix = "deform_conv",
                  .oldest_opset = 19,
                  .inputs = {{"X", dtypes::floats}, {"W"}, {"offset"}, Port{"B"}.optional(), Port{"mask"}.optional()},
                  .outputs = {{"Y"}},
                  .rules = all,
                  .history = {bf16_from_22}};
  }();
  return schema;
}

void DeformConv::fields(Fields& f) {
  f({"kernel_shape", Role::per_spatial_axis}, window.kernel_shape);
  f({"strides", Role::per_spatial_axis}, window.strides);
  f({"dilations", Role::per_spatial_axis}, window.dilations);
  f({"pads", Role::pads}, window.pads);
  f("group", group);
  f("offset_group", offset_group);
}

WindowAxes DeformConv::axes(const Operands& inputs) const { return undeformed(*this).axes(inputs); }

TensorTypes DeformConv::infer(const Operands& inputs) const {
  const TensorType result = undeformed(*this).infer(undeformed(inputs))[0];
  if (inputs.has(bias)) require_shape("B", inputs, bias, {result.shape[1]}, Conv::bias_shape);
  const int64_t channels = inputs.shape(x)[1];
  require(offset_group >= 1 && channels % offset_group == 0, offset_group_divides,
          "{} channels do not divide into {} offset groups", channels, offset_group);
  Shape taps = result.shape;
  taps[1] = checked_mul(offset_group, extent_between(inputs.shape(weights), 2, result.rank()));
  if (inputs.has(mask)) require_shape("mask", inputs, mask, taps, offset_shape);
  taps[1] = checked_mul(taps[1], std::ssize(taps) - 2);
  require_shape("offset", inputs, offset, taps, offset_shape);
  return {result};
}

Numerics DeformConv::numerics(const Operands& inputs) const { return undeformed(*this).numerics(undeformed(inputs)); }

}  // namespace assay::ops
