#pragma once

#include "backends/onednn/primitives/pointwise.h"
#include "engine/ops/window.h"

namespace assay::onednn {

// A window as oneDNN's convolution and pooling take it.
struct WindowLists {
  Ints kernel;
  Ints strides;
  Ints gaps;  // Dilations less one.
  Ints before;
  Ints after;  // Enough for the last window, which ceil_mode may push past the declared padding.

  // Throws Unsupported for more than three axes.
  explicit WindowLists(const ops::WindowAxes& axes);
};

// Dense f32 views, whose channels lie where `layout` says.
struct Convolution {
  View image;
  View weights;
  std::optional<View> bias;
  Layout layout;
  int64_t groups;
  ops::WindowAxes axes;
  std::optional<ops::Activation> activation;
};

void convolve(Program& program, const Convolution& convolution, const View& to);

}  // namespace assay::onednn
