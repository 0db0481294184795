#pragma once

#include "backends/opencl/ops/walk.h"
#include "engine/ops/window.h"
#include "engine/tensor/permutation.h"

// Images as kernels see them: always with three spatial axes, whose positions are a walk's last three coordinates.
namespace assay::opencl {

// The coordinate for spatial axis `axis` of `count`. Throws Unsupported if there are more than three.
size_t spatial_coordinate(size_t axis, size_t count);
// One value for each spatial axis. The leading axes that the image lacks get `missing`.
Spatial spatial_of(const Ints& values, int missing);

// Appends `axes`, which are listed channels first, in the order in which `layout` stores them.
void append_image_axes(Route& route, const std::vector<Route::Axis>& axes, Layout layout);

Taps taps_of(const Shape& input, Layout layout, const ops::WindowAxes& axes);
// Follows an output of `images` by `channels` planes. Gives the plane, and where its window starts on each axis.
Walk walk_of_windows(int64_t images, int64_t channels, Layout layout, const ops::WindowAxes& axes);

}  // namespace assay::opencl
