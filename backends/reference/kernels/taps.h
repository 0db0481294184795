#pragma once

#include <functional>
#include <span>

#include "backends/reference/call.h"
#include "engine/ops/window.h"

namespace assay::reference {

// One element of a window that lies inside the input, as offsets within one channel.
struct Tap {
  int64_t input;
  int64_t kernel;
};

struct WindowPosition {
  int64_t output;             // Its offset within one channel.
  std::span<const Tap> taps;  // In row-major order.
  int64_t padded_count;       // The taps together with those in the declared padding.
  int64_t kernel_count;       // Also those that ceil_mode puts past the padding.
};

// Strides of whole tensors, channels first; only the spatial ones are used. Pooling gives none for the kernel.
struct WindowStrides {
  Ints input;
  Ints output;
  Ints kernel;
};

// The resolved `axes`, under the convention that the call takes for negative SAME padding.
ops::WindowAxes by_convention(ops::WindowAxes axes, const ops::Window& window, Call& call);

void for_each_window(const ops::WindowAxes& axes, const WindowStrides& strides,
                     const std::function<void(const WindowPosition&)>& visit);

}  // namespace assay::reference
