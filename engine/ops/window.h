#pragma once

#include "engine/op/fields.h"
#include "engine/op/rule.h"

namespace assay::ops {

// How a window moves along one spatial axis: tap k of output i reads input i * stride - before + k * dilation.
struct WindowAxis {
  int64_t input;
  int64_t output;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  // The declared padding. With ceil_mode the last window may reach past `after`.
  int64_t before;
  int64_t after;

  int64_t span() const { return (kernel - 1) * dilation + 1; }
};
using WindowAxes = std::vector<WindowAxis>;

// The attributes that convolution and pooling share. An empty list takes its default on every axis.
struct Window {
  enum class AutoPad { not_set, same_upper, same_lower, valid };
  AutoPad auto_pad = AutoPad::not_set;
  Ints kernel_shape;
  Ints strides;
  Ints dilations;
  Ints pads;  // Every axis's `before`, then every axis's `after`.

  void fields(Fields& f, Fields::Use kernel_shape_use);
  // Validates. `image` is channels first.
  WindowAxes resolve(const Shape& image, const Ints& kernel, bool ceil_mode) const;
  // The first half of resolve(): it validates the lists, and leaves out automatic padding and the outputs.
  WindowAxes declared_axes(const Shape& image, const Ints& kernel) const;
  static void require_length(std::string_view name, const Ints& list, size_t count);
  // The rules that those two enforce, followed by `own`.
  static std::vector<Rule> list_rules_with(std::vector<Rule> own);
  // The rules that resolve() enforces, followed by `own`.
  static std::vector<Rule> rules_with(std::vector<Rule> own);
  // Those of the rules that an operator which lacks auto_pad can break.
  static std::vector<Rule> without_auto_pad(std::vector<Rule> listed);
};

// [batch, channels, each axis's output...]
Shape windowed_shape(int64_t batch, int64_t channels, const WindowAxes& axes);

}  // namespace assay::ops
