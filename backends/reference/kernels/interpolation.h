#pragma once

#include <optional>

#include "backends/reference/call.h"

namespace assay::reference {

// A place on one axis of an image, in pixels, and how far from it a right backend may compute it.
struct Position {
  double value;
  double error = 0;
};

// A pixel's share in a sample, along one axis.
struct AxisTap {
  int64_t pixel;
  double weight;
  double error;
};
// Nothing if the position is not finite, or too uncertain to say anything.
using AxisTaps = std::optional<std::vector<AxisTap>>;

// One axis of an image, with what lies beyond its ends.
struct SampledAxis {
  enum class Beyond { zeros, border, mirror_at_centres, mirror_at_edges };
  int64_t extent;
  Beyond beyond = Beyond::zeros;

  // `unit` is the relative error of one rounding.
  AxisTaps linear(Position position, double unit) const;
  AxisTaps cubic(Position position, double unit) const;
  // The pixels that may be nearest, the reference's choice first. -1 stands for a zero. Empty if it cannot be said.
  Ints nearest(Position position) const;
  Position clamped(Position position) const;
};

// The pixels of one sample with their weights, which serve every channel.
template <class T>
class Stencil {
 public:
  // Outermost axis first.
  void add_axis(const AxisTaps& taps, int64_t extent) {
    is_defined_ = is_defined_ && taps.has_value();
    if (!is_defined_) return;
    std::vector<std::pair<int64_t, T>> product;
    for (const auto& [offset, weight] : taps_) {
      for (const AxisTap& tap : *taps) {
        product.emplace_back(offset * extent + tap.pixel, weight * give_or_take(T(tap.weight), tap.error));
      }
    }
    taps_ = std::move(product);
  }

  // `first` is where the channel starts.
  T sample(Elements<T> image, int64_t first) const {
    if (!is_defined_) return undefined<T>();
    Sum<T> sum;
    for (const auto& [offset, weight] : taps_) sum.add(weight, image[first + offset]);
    return sum.total();
  }

  // The largest term of that sum. Of its `corners`, those that have no weight count as 0.
  T largest_term(Elements<T> image, int64_t first, size_t corners) const {
    if (!is_defined_) return undefined<T>();
    T largest = taps_.size() < corners ? T{} : T(-infinity);
    for (const auto& [offset, weight] : taps_) largest = maximum(largest, weight * T(image[first + offset]));
    return largest;
  }

 private:
  std::vector<std::pair<int64_t, T>> taps_{{0, T(1.0)}};
  bool is_defined_ = true;
};

}  // namespace assay::reference
