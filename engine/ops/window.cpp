#include "engine/ops/window.h"

#include <algorithm>

namespace assay::ops {
namespace {

constexpr Rule window_lengths{"list_lengths", "kernel_shape, strides, dilations and pads fit the spatial rank"};
constexpr Rule window_positive{"window_positive", "Kernel extents, strides and dilations are at least 1"};
constexpr Rule pads_nonnegative{"pads_nonnegative", "Pads are not negative"};
constexpr Rule one_padding{"one_padding", "pads and auto_pad are not given together"};
constexpr Rule window_fits{
    "window_fits", "The dilated kernel fits into the padded input, or with ceil_mode nearly",
    OpenRule{"ONNX's formula gives an empty output, or none, for a window larger than the input"}};

constexpr std::array<std::string_view, 4> auto_pad_names{"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
constexpr std::array auto_pad_words{WordSpec{.word = "SAME_UPPER", .implies_pads = true},
                                    WordSpec{.word = "SAME_LOWER", .simpler = "SAME_UPPER", .implies_pads = true}};

Ints positive_list(std::string_view name, const Ints& given, size_t count) {
  Window::require_length(name, given, count);
  for (const int64_t value : given) require(value >= 1, window_positive, "{} {} has an entry below 1", name, given);
  return given.empty() ? Ints(count, 1) : given;
}

void pad_to_same(WindowAxis& axis, int64_t span, bool extra_after) {
  const int64_t needed = checked_add((ceil_div(axis.input, axis.stride) - 1) * axis.stride, span);
  const int64_t total = std::max<int64_t>(0, needed - axis.input);
  axis.before = extra_after ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
}

}  // namespace

void Window::fields(Fields& f, Fields::Use kernel_shape_use) {
  f(Fields::Name("auto_pad", Role::auto_pad).with(auto_pad_words), auto_pad, auto_pad_names);
  f({"kernel_shape", Role::per_spatial_axis, kernel_shape_use}, kernel_shape);
  f({"strides", Role::per_spatial_axis}, strides);
  f({"dilations", Role::per_spatial_axis}, dilations);
  f({"pads", Role::pads}, pads);
}

std::vector<Rule> Window::list_rules_with(std::vector<Rule> own) {
  own.insert(own.begin(),
             {rules::rank, window_lengths, window_positive, pads_nonnegative, one_padding, rules::size_overflow});
  return own;
}

std::vector<Rule> Window::rules_with(std::vector<Rule> own) {
  own.insert(own.begin(), window_fits);
  return list_rules_with(std::move(own));
}

std::vector<Rule> Window::without_auto_pad(std::vector<Rule> listed) {
  std::erase_if(listed, [](const Rule& rule) { return rule.id == one_padding.id; });
  return listed;
}

void Window::require_length(std::string_view name, const Ints& list, size_t count) {
  if (list.empty() || list.size() == count) return;
  throw violation_of(window_lengths, "{} {} must have {} entries", name, list, count)
      .expecting({.attribute = name, .found = list, .length = count});
}

WindowAxes Window::declared_axes(const Shape& image, const Ints& kernel) const {
  const size_t count = image.size() - 2;
  require(kernel.size() == count, window_lengths, "kernel_shape {} must have {} entries", kernel, count);
  const Ints extents = positive_list("kernel_shape", kernel, count);
  require(is_addressable(extents), rules::size_overflow, "a window of {} is too large", extents);
  const Ints stride = positive_list("strides", strides, count);
  const Ints dilation = positive_list("dilations", dilations, count);
  require_length("pads", pads, 2 * count);
  for (const int64_t pad : pads) {
    require(pad >= 0, pads_nonnegative, "pads {} are negative", pads);
    // Exporters write zero pads beside auto_pad, and runtimes take that.
    require(pad == 0 || auto_pad == AutoPad::not_set, one_padding, "pads {} are given beside auto_pad", pads);
  }

  WindowAxes axes;
  for (size_t i = 0; i < count; ++i) {
    WindowAxis axis{.input = image[i + 2], .kernel = extents[i], .stride = stride[i], .dilation = dilation[i]};
    checked_add(checked_mul(axis.kernel - 1, axis.dilation), 1);
    if (!pads.empty()) {
      axis.before = pads[i];
      axis.after = pads[count + i];
    }
    axes.push_back(axis);
  }
  return axes;
}

WindowAxes Window::resolve(const Shape& image, const Ints& kernel, bool ceil_mode) const {
  WindowAxes axes = declared_axes(image, kernel);
  for (WindowAxis& axis : axes) {
    const int64_t span = axis.span();
    if (auto_pad == AutoPad::same_upper || auto_pad == AutoPad::same_lower) {
      pad_to_same(axis, span, auto_pad == AutoPad::same_upper);
    }
    const int64_t padded = checked_add(checked_add(axis.input, axis.before), axis.after);
    const bool rounds_up = ceil_mode && auto_pad == AutoPad::not_set;
    // Rounding up also gives one window where it overhangs the padded input by less than a stride.
    require(span - padded < (rounds_up ? axis.stride : 1), window_fits,
            "a window of {} does not fit into the padded extent {}", span, padded);
    if (span > padded) {
      axis.output = 1;
      continue;
    }

    axis.output = (padded - span) / axis.stride + 1;
    // Rounding up adds a window, unless that would start in the padding behind the input.
    const bool has_remainder = (padded - span) % axis.stride != 0;
    if (rounds_up && has_remainder && checked_mul(axis.output, axis.stride) < axis.input + axis.before) {
      ++axis.output;
    }
  }
  return axes;
}

Shape windowed_shape(int64_t batch, int64_t channels, const WindowAxes& axes) {
  Shape shape{batch, channels};
  for (const WindowAxis& axis : axes) shape.push_back(axis.output);
  return shape;
}

}  // namespace assay::ops
