#include "backends/reference/kernels/taps.h"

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
  Shape kernel;
  for (const ops::WindowAxis& axis : axes) {
    outputs.push_back(axis.output);
    kernel.push_back(axis.kernel);
  }

  std::vector<Tap> taps;
  for_each_index(outputs, [&](const Ints& output, int64_t /*position*/) {
    WindowPosition window{};
    for (size_t i = 0; i < axes.size(); ++i) window.output += output[i] * strides.output[i + 2];
    taps.clear();
    for_each_index(kernel, [&](const Ints& step, int64_t /*position*/) {
      Tap tap{};
      bool in_input = true;
      bool in_padded = true;
      for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t at = output[i] * axes[i].stride - axes[i].before + step[i] * axes[i].dilation;
        in_input = in_input && at >= 0 && at < axes[i].input;
        in_padded = in_padded && at < axes[i].input + axes[i].after;
        if (in_input) tap.input += at * strides.input[i + 2];
        if (!strides.kernel.empty()) tap.kernel += step[i] * strides.kernel[i + 2];
      }
      if (in_input) taps.push_back(tap);
      if (in_padded) ++window.padded_count;
    });
    window.taps = taps;
    visit(window);
  });
}

}  // namespace assay::reference
