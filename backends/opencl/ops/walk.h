#pragma once

#include <array>
#include <vector>

#include "backends/opencl/device/traits.h"
#include "backends/opencl/kernels/arguments.h"
#include "engine/tensor/shape.h"

namespace assay::opencl {

// A size, offset or step as kernels take it. Throws Unsupported if the sum of two such might overflow.
int narrow(int64_t number);

// How many work-items share each of `sums` sums of `terms` terms. See `Team` in walk.cl.
int team_lanes(int64_t sums, int64_t terms, bool terms_are_adjacent, const DeviceTraits& device);

// A Walk while it is planned.
struct Route {
  using Coordinates = std::array<int64_t, 4>;
  struct Axis {
    int64_t extent;
    Coordinates step;
  };

  std::vector<Axis> axes;  // Outermost first.
  Coordinates first{};

  // Through `shape` in row-major order, with one list of strides for each coordinate.
  static Route through(const Shape& shape, const std::vector<Ints>& strides);

  // Drops the axes of extent 1, and joins neighbours that step as one.
  void simplify();
  // For a route whose first `offsets` coordinates address elements of `width` bytes. Where those lie side by side it
  // takes several at a time, and returns the width of that unit.
  int widen(size_t offsets, size_t width);
  // Shortens the outermost axis that runs divide, if there is one, and returns the run that makes up for it.
  Run take_run();
  // Throws Unsupported if it is too long or has too many axes.
  Walk walk() const;
};

}  // namespace assay::opencl
