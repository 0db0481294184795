#include "engine/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

using Coordinates = Resize::Coordinates;

constexpr Rule one_target{"one_target", "Exactly one of scales and sizes is given"};
constexpr Rule target_lengths{"list_lengths", "scales and sizes have one entry for each resized axis, and roi has two"};
constexpr Rule target_range{"target_range", "Scales are above 0, sizes are not negative, and an empty axis stays so"};
constexpr Rule roi_finite{"roi_finite", "The region of interest is finite", OpenRule{"ONNX gives roi no range"}};

constexpr std::array<std::string_view, 3> interpolation_names{"nearest", "linear", "cubic"};
constexpr std::array<std::string_view, 7> coordinates_names{
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",  "align_corners",
    "asymmetric", "tf_crop_and_resize",   "tf_half_pixel_for_nn"};
constexpr std::array<std::string_view, 4> rounding_names{"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
constexpr std::array<std::string_view, 3> aspect_ratio_names{"stretch", "not_larger", "not_smaller"};

template <class T>
T take_attribute(ImportedNode& node, const char* name) {
  const auto entry = node.attributes.extract(name);
  require(entry && std::holds_alternative<T>(entry.mapped()), rules::attribute,
          "attribute {} is missing or of the wrong kind", name);
  return std::get<T>(entry.mapped());
}

// Before opset 11 there was one way to place the samples, and no roi.
void read_early_resize(ImportedNode& node) {
  if (node.inputs.size() == 2) node.inputs.insert(node.inputs.begin() + Resize::roi, "");
  node.attributes["coordinate_transformation_mode"] = "asymmetric";
  node.attributes["nearest_mode"] = "floor";
  if (node.opset >= 9) return;  // Before that, the scales were attributes.

  const Floats scales = node.opset >= 7 ? take_attribute<Floats>(node, "scales")
                                        : Floats{1, 1, take_attribute<float>(node, "height_scale"),
                                                 take_attribute<float>(node, "width_scale")};
  node.new_inputs[Resize::scales] =
      Tensor::of_reals({DType::f32, {std::ssize(scales)}}, {scales.begin(), scales.end()});
  const auto mode = node.attributes.find("mode");
  if (mode != node.attributes.end() && mode->second == AttributeValue("bilinear")) mode->second = "linear";
}

// Opset 11 gives an empty tensor in place of an absent one.
bool is_given(const Operands& inputs, size_t input) { return inputs.has(input) && inputs.type(input).size() > 0; }

// An axis's new extent, and its scale as a fraction.
struct Target {
  int64_t extent;
  double resized;
  double original;
};

int64_t checked_extent(double extent) {
  require(extent < 0x1p62, rules::size_overflow, "an extent of {} is too large", extent);
  return static_cast<int64_t>(extent);
}

std::vector<Target> scaled_targets(const Ints& extents, const std::vector<double>& scales) {
  std::vector<Target> targets;
  for (size_t i = 0; i < extents.size(); ++i) {
    require(scales[i] > 0, target_range, "a scale is {}", scales[i]);
    // Runtimes multiply in f32, where 10 times 0.7 is 7.
    const float length = static_cast<float>(extents[i]) * static_cast<float>(scales[i]);
    targets.push_back({scales[i] == 1 ? extents[i] : checked_extent(length), scales[i], 1});
  }
  return targets;
}

std::vector<Target> sized_targets(const Ints& extents, const Ints& sizes, Resize::AspectRatio policy) {
  std::vector<Target> targets;
  for (size_t i = 0; i < extents.size(); ++i) {
    const Rule rule =
        target_range.open_if(extents[i] == 0, "ONNX does not say what an axis with no element is resized from");
    require(sizes[i] == 0 || (sizes[i] > 0 && extents[i] > 0), rule, "an extent of {} cannot become {}", extents[i],
            sizes[i]);
    targets.push_back({sizes[i], static_cast<double>(sizes[i]), static_cast<double>(std::max<int64_t>(extents[i], 1))});
  }
  if (policy == Resize::AspectRatio::stretch) return targets;

  const auto [least, most] = std::minmax_element(targets.begin(), targets.end(), [](const Target& a, const Target& b) {
    return a.resized * b.original < b.resized * a.original;
  });
  const Target common = policy == Resize::AspectRatio::not_larger ? *least : *most;
  for (size_t i = 0; i < extents.size(); ++i) {
    targets[i] = common;
    targets[i].extent = checked_extent(static_cast<double>(extents[i]) * common.resized / common.original + 0.5);
  }
  return targets;
}

ResizeAxis place_samples(Coordinates coordinates, int64_t input, const Target& target, double start, double end) {
  ResizeAxis axis{input, target.extent, 0.5, target.original, target.resized, -0.5};
  const auto extent = static_cast<double>(input);
  const double length = extent * target.resized / target.original;
  const auto last = static_cast<double>(axis.output - 1);
  const auto only_at = [&](double position) { return ResizeAxis{input, axis.output, 0, 0, 1, position}; };
  if (axis.output == 0) return only_at(0);
  if (target.resized == target.original && start == 0 && end == 1) return {input, input};
  switch (coordinates) {
    case Coordinates::half_pixel: break;
    case Coordinates::half_pixel_symmetric:
      axis.offset += extent / 2 * (1 - static_cast<double>(axis.output) / length);
      break;
    case Coordinates::pytorch_half_pixel: return axis.output == 1 ? only_at(0) : axis;
    case Coordinates::asymmetric: axis.shift = axis.offset = 0; break;
    case Coordinates::tf_half_pixel_for_nn: axis.offset = 0; break;
    case Coordinates::align_corners:
      return axis.output == 1 ? only_at(0) : ResizeAxis{input, axis.output, 0, extent - 1, last};
    case Coordinates::tf_crop_and_resize:
      if (axis.output == 1) return only_at((start + end) / 2 * (extent - 1));
      return {input, axis.output, 0, (end - start) * (extent - 1), last, start * (extent - 1)};
  }
  return axis;
}

Ints resized_axes(const Ints& axes, size_t rank) {
  return axes.empty() ? identity_permutation(rank) : checked_axes(axes, rank);
}

// Every axis's start, then every axis's end.
std::vector<double> region_of(const Resize& op, const Operands& inputs, int64_t count) {
  if (!op.crops()) {
    std::vector<double> whole(count, 0);
    whole.resize(2 * count, 1);
    return whole;
  }
  require(inputs.has(Resize::roi), target_lengths.open_because("ONNX gives roi no default, but lets it be left out"),
          "tf_crop_and_resize needs roi");
  require_shape("roi", inputs, Resize::roi, {2 * count}, target_lengths);
  std::vector<double> region = inputs.value(Resize::roi).reals();
  for (const double bound : region) require(std::isfinite(bound), roi_finite, "roi holds {}", bound);
  return region;
}

}  // namespace

const Schema& Resize::schema() const {
  static const Schema schema{
      .name = "Resize",
      .rule_prefix = "resize",
      .inputs = {{"X", dtypes::all},
                 Port{"roi", {DType::f32, DType::f16, DType::f64}}.optional().decides_shape(),
                 Port{"scales", {DType::f32}}.optional().decides_shape().holds(Role::per_axis),
                 Port{"sizes", {DType::i64}}.optional().decides_shape().holds(Role::per_axis)},
      .outputs = {{"Y"}},
      .rules = {rules::axis_range, rules::repeated_axis_undefined, one_target, target_lengths, target_range, roi_finite,
                rules::size_overflow},
      .history = {{10, history::Renamed{"Upsample"}},
                  {11, history::Before{read_early_resize}},
                  {18, history::NewAttribute{"antialias"}},
                  {18, history::NewAttribute{"axes"}},
                  {18, history::NewAttribute{"keep_aspect_ratio_policy"}},
                  {19, history::NewAttribute{"coordinate_transformation_mode", "half_pixel_symmetric"}}}};
  return schema;
}

void Resize::fields(Fields& f) {
  f("mode", mode, interpolation_names);
  f("coordinate_transformation_mode", coordinates, coordinates_names);
  f("nearest_mode", rounding, rounding_names);
  f("keep_aspect_ratio_policy", aspect_ratio, aspect_ratio_names);
  f("antialias", antialias);
  f("exclude_outside", exclude_outside);
  f("cubic_coeff_a", cubic_a);
  f("extrapolation_value", extrapolation_value);
  f({"axes", Role::axes}, axes);
}

std::vector<ResizeAxis> Resize::resolve(const Operands& inputs, Length length) const {
  const Shape& shape = inputs.shape(x);
  const Ints listed = resized_axes(axes, shape.size());
  const bool is_scaled = is_given(inputs, scales);
  require(is_scaled != is_given(inputs, sizes), one_target, "{} of scales and sizes are given",
          is_scaled ? "both" : "none");
  const size_t target = is_scaled ? scales : sizes;
  require_shape(schema().input(target).name, inputs, target, {std::ssize(listed)}, target_lengths);

  Ints extents;
  for (const int64_t axis : listed) extents.push_back(shape[axis]);
  std::vector<Target> targets = is_scaled ? scaled_targets(extents, inputs.value(scales).reals())
                                          : sized_targets(extents, inputs.integers(sizes), aspect_ratio);
  const std::vector<double> region = region_of(*this, inputs, std::ssize(listed));

  std::vector<ResizeAxis> resolved;
  for (const int64_t extent : shape) resolved.push_back({extent, extent});
  for (size_t i = 0; i < listed.size(); ++i) {
    Target& to = targets[i];
    if (length == Length::whole) to = {to.extent, static_cast<double>(to.extent), static_cast<double>(extents[i])};
    ResizeAxis& axis = resolved[listed[i]];
    axis = place_samples(coordinates, extents[i], to, region[i], region[listed.size() + i]);
    if (antialias && mode != Mode::nearest && to.extent > 0) axis.stretch = std::max(1.0, to.original / to.resized);
  }
  return resolved;
}

int64_t Resize::nearest(double position, int64_t extent) const {
  const double rounded = rounding == Rounding::round_prefer_floor  ? std::ceil(position - 0.5)
                         : rounding == Rounding::round_prefer_ceil ? std::floor(position + 0.5)
                         : rounding == Rounding::floor             ? std::floor(position)
                                                                   : std::ceil(position);
  return static_cast<int64_t>(std::clamp(rounded, 0.0, static_cast<double>(extent - 1)));
}

TensorTypes Resize::infer(const Operands& inputs) const {
  Shape shape;
  for (const ResizeAxis& axis : resolve(inputs)) shape.push_back(axis.output);
  if (!is_float(inputs.dtype(x)) && (mode != Mode::nearest || crops())) {
    throw Unsupported(Why::dtype, text("ONNX does not say how Resize rounds new values to {}", inputs.dtype(x)));
  }
  return {{inputs.dtype(x), shape}};
}

void Resize::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  Resize moved = *this;
  moved.axes = physical_axes(resized_axes(axes, query.inputs.rank(x)), query.held[x]);
  choice.op = std::move(moved);
}

// ONNX's text multiplies each scale by the size of the region.
std::optional<OtherShape> Resize::other_shape(const Operands& inputs) const {
  if (!crops() || !is_given(inputs, scales)) return std::nullopt;
  const std::vector<double> region = inputs.value(roi).reals();
  const Tensor& given = inputs.value(scales);
  std::vector<double> factors = given.reals();
  for (size_t i = 0; i < factors.size(); ++i) factors[i] *= region[factors.size() + i] - region[i];
  if (factors == given.reals() || std::ranges::min(factors) <= 0) return std::nullopt;
  return OtherShape{Convention::resize_crop_extent, *this, {{scales, Tensor::of_reals(given.type(), factors)}}};
}

}  // namespace assay::ops
