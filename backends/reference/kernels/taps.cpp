#include "backends/reference/kernels/taps.h"

#include <algorithm>

namespace assay::reference {

ops::WindowAxes by_convention(ops::WindowAxes axes, const ops::Window& window, Call& call) {
  using AutoPad = ops::Window::AutoPad;
  if (window.auto_pad != AutoPad::same_upper && window.auto_pad != AutoPad::same_lower) return axes;
  for (ops::WindowAxis& axis : axes) {
    const int64_t total = (axis.output - 1) * axis.stride + axis.span() - axis.input;
    const int64_t before = (window.auto_pad == AutoPad::same_upper ? total : total + 1) / 2;
    if (before < 0 && call.takes_alternative(Convention::same_negative_padding)) axis.before = before;
  }
  return axes;
}

void for_each_window(const ops::WindowAxes& axes, const WindowStrides& strides,
                     const std::function<void(const WindowPosition&)>& visit) {
  Shape outputs;
  for (const ops::WindowAxis& axis : axes) outputs.push_back(axis.output);

  // Only the taps inside the input are walked, since padding lets a window be far larger than that.
  Ints starts(axes.size());
  Ints first_steps(axes.size());
  Shape step_counts(axes.size());
  std::vector<Tap> taps;
  for_each_index(outputs, [&](const Ints& output, int64_t /*position*/) {
    WindowPosition window{.padded_count = 1, .kernel_count = 1};
    for (size_t i = 0; i < axes.size(); ++i) {
      const ops::WindowAxis& axis = axes[i];
      starts[i] = output[i] * axis.stride - axis.before;
      const auto steps_before = [&](int64_t end) {
        return std::clamp<int64_t>(ceil_div(end - starts[i], axis.dilation), 0, axis.kernel);
      };
      first_steps[i] = steps_before(0);
      step_counts[i] = steps_before(axis.input) - first_steps[i];
      window.padded_count *= steps_before(axis.input + axis.after);
      window.kernel_count *= axis.kernel;
      window.output += output[i] * strides.output[i + 2];
    }
    taps.clear();
    for_each_index(step_counts, [&](const Ints& counted, int64_t /*position*/) {
      Tap& tap = taps.emplace_back();
      for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t step = first_steps[i] + counted[i];
        tap.input += (starts[i] + step * axes[i].dilation) * strides.input[i + 2];
        if (!strides.kernel.empty()) tap.kernel += step * strides.kernel[i + 2];
      }
    });
    window.taps = taps;
    visit(window);
  });
}

}  // namespace assay::reference
