#include "backends/opencl/ops/spatial.h"

#include <algorithm>

#include "engine/base/error.h"

namespace assay::opencl {

size_t spatial_coordinate(size_t axis, size_t count) {
  if (count > SPATIAL_AXES) {
    throw Unsupported(Why::shape, text("the kernels take up to {} spatial axes, not {}", int{SPATIAL_AXES}, count));
  }
  return 1 + SPATIAL_AXES - count + axis;
}

Spatial spatial_of(const Ints& values, int missing) {
  Spatial spatial{{missing, missing, missing}};
  for (size_t i = 0; i < values.size(); ++i) spatial.axes[spatial_coordinate(i, values.size()) - 1] = narrow(values[i]);
  return spatial;
}

void append_image_axes(Route& route, const std::vector<Route::Axis>& axes, Layout layout) {
  for (const int64_t axis : layout_change(Layout::channels_first, layout, axes.size()))
    route.axes.push_back(axes[axis]);
}

Taps taps_of(const Shape& input, Layout layout, const ops::WindowAxes& axes) {
  const Ints strides = channels_first_strides(input, layout);
  Taps taps{.channels = narrow(to_channels_first(input, layout)[1]),
            .channel_step = narrow(strides[1]),
            .image_step = narrow(strides[0])};
  std::ranges::fill(taps.axes, TapAxis{.extent = 1, .kernel_extent = 1, .dilation = 1, .step = 0});
  for (size_t i = 0; i < axes.size(); ++i) {
    const ops::WindowAxis& axis = axes[i];
    narrow(axis.before + axis.input + axis.after);  // Bounds every tap's position.
    taps.axes[spatial_coordinate(i, axes.size()) - 1] = {.extent = narrow(axis.input),
                                                         .kernel_extent = narrow(axis.kernel),
                                                         .dilation = narrow(axis.dilation),
                                                         .step = narrow(strides[i + 2])};
  }
  return taps;
}

Walk walk_of_windows(int64_t images, int64_t channels, Layout layout, const ops::WindowAxes& axes) {
  Route route;
  std::vector<Route::Axis> image_axes{{images, {channels}}, {channels, {1}}};
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t coordinate = spatial_coordinate(i, axes.size());
    image_axes.push_back({axes[i].output, {}});
    image_axes.back().step.at(coordinate) = axes[i].stride;
    route.first.at(coordinate) = -axes[i].before;
  }
  append_image_axes(route, image_axes, layout);
  return route.walk();
}

}  // namespace assay::opencl
