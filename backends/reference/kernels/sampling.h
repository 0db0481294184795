#pragma once

#include "backends/reference/kernels/error_size.h"
#include "backends/reference/kernels/interpolation.h"
#include "engine/ops/sampling.h"

namespace assay::reference {

SampledAxis grid_axis(const ops::GridSample& op, int64_t extent);
AxisTaps grid_taps(const ops::GridSample& op, int64_t extent, Position position, double unit, Call& call);
// `positions` has those of each point of the grid in turn, outermost axis first.
void copy_nearest_pixels(const ops::GridSample& op, const std::vector<Position>& positions, Call& call);
// `start` and `size` are the region's, and the sample lies at `fraction` of it.
AxisTaps region_taps(int64_t extent, Position start, Position size, double fraction, double unit);
// Nothing if it depends on the rounding, or is too large to compute.
std::optional<int64_t> samples_per_bin(const ops::RoiAlign& op, Position size, int64_t bins, double unit);

template <class T>
Position grid_position(const ops::GridSample& op, const T& coordinate, int64_t extent, double unit) {
  const auto span = static_cast<double>(op.align_corners ? extent - 1 : extent);
  const T twice = (coordinate + T(1.0)) * T(span) - T(op.align_corners ? 0.0 : 1.0);
  // For a coordinate of a few bits, every way to arrange the formula is exact if this one is.
  const double given = value_of(coordinate);
  if (is_certain(twice) && std::trunc(given * 64) == given * 64) return {value_of(twice) / 2};
  return {value_of(twice) / 2, radius_of(coordinate) * span / 2 + 4 * unit * ((std::abs(given) + 1) * span / 2 + 1)};
}

template <class T>
void grid_sample(const ops::GridSample& op, Call& call, Numbers<T>& numbers) {
  const Shape& image = call.inputs.shape(op.x);
  const int64_t rank = std::ssize(image) - 2;
  const double unit = rounding_unit<T>();
  const Elements<T> grid = numbers.read(op.grid);
  std::vector<Position> positions;
  positions.reserve(grid.size());
  for (int64_t i = 0; i < std::ssize(grid); ++i) {
    positions.push_back(grid_position<T>(op, grid[i + rank - 1 - 2 * (i % rank)], image[2 + i % rank], unit));
  }
  if (op.mode == ops::GridSample::Mode::nearest) return copy_nearest_pixels(op, positions, call);

  const Elements<T> x = numbers.read(op.x);
  const int64_t pixels = extent_between(image, 2, image.size());
  const int64_t points = extent_between(call.node.output().shape, 2, image.size());
  Results<T> y(call.node.output().size());
  for (int64_t point = 0; point < image[0] * points; ++point) {
    Stencil<T> stencil;
    for (int64_t axis = 0; axis < rank; ++axis) {
      stencil.add_axis(grid_taps(op, image[2 + axis], positions[point * rank + axis], unit, call), image[2 + axis]);
    }
    for (int64_t c = 0; c < image[1]; ++c) {
      const int64_t plane = point / points * image[1] + c;
      y[plane * points + point % points] = stencil.sample(x, plane * pixels);
    }
  }
  numbers.write(0, std::move(y));
}

// The samples of each bin of a region, along one axis.
struct RegionAxis {
  std::optional<int64_t> count;
  std::vector<AxisTaps> samples;
};

template <class T>
RegionAxis region_axis(const ops::RoiAlign& op, const T& from, const T& to, int64_t extent, int64_t bins) {
  const bool is_shifted = op.coordinates == ops::RoiAlign::Coordinates::half_pixel;
  const T shift(is_shifted ? 0.5 : 0.0);
  const T start = from * T(op.spatial_scale) - shift;
  T size = (to * T(op.spatial_scale) - shift) - start;
  if (!is_shifted) size = maximum(size, T(1.0));
  const double unit = rounding_unit<T>();
  const Position length{value_of(size), radius_of(size)};
  RegionAxis axis{samples_per_bin(op, length, bins, unit)};
  const int64_t total = bins * axis.count.value_or(0);
  for (int64_t i = 0; i < total; ++i) {
    const double fraction = (static_cast<double>(i) + 0.5) / static_cast<double>(total);
    axis.samples.push_back(region_taps(extent, {value_of(start), radius_of(start)}, length, fraction, unit));
  }
  return axis;
}

template <class T>
T pool_samples(const ops::RoiAlign& op, const std::vector<Stencil<T>>& samples, Elements<T> x, int64_t first,
               Call& call) {
  if (samples.empty()) return T{};
  if (op.mode == ops::RoiAlign::Mode::average) {
    Sum<T> sum;
    for (const Stencil<T>& stencil : samples) sum.add(stencil.sample(x, first));
    return sum.mean(std::ssize(samples));
  }
  const bool interpolates = call.takes_alternative(Convention::roi_align_max);
  T largest(-infinity);
  for (const Stencil<T>& stencil : samples) {
    largest = maximum(largest, interpolates ? stencil.sample(x, first) : stencil.largest_term(x, first, 4));
  }
  return largest;
}

template <class T>
void roi_align(const ops::RoiAlign& op, Call& call, Numbers<T>& numbers) {
  const Shape& image = call.inputs.shape(op.x);
  const Elements<T> x = numbers.read(op.x);
  const Elements<T> rois = numbers.read(op.rois);
  const std::span<const Integer> items = call.read(op.batch_indices);
  const int64_t bins = op.output_height * op.output_width;
  Results<T> y(call.node.output().size());
  for (int64_t r = 0; r < std::ssize(items); ++r) {
    const RegionAxis rows = region_axis<T>(op, rois[4 * r + 1], rois[4 * r + 3], image[2], op.output_height);
    const RegionAxis columns = region_axis<T>(op, rois[4 * r], rois[4 * r + 2], image[3], op.output_width);
    const bool is_defined = rows.count && columns.count && items[r].defined;
    for (int64_t bin = 0; bin < bins; ++bin) {
      std::vector<Stencil<T>> samples(is_defined ? *rows.count * *columns.count : 0);
      for (int64_t i = 0; i < std::ssize(samples); ++i) {
        samples[i].add_axis(rows.samples[bin / op.output_width * *rows.count + i / *columns.count], image[2]);
        samples[i].add_axis(columns.samples[bin % op.output_width * *columns.count + i % *columns.count], image[3]);
      }
      for (int64_t c = 0; c < image[1]; ++c) {
        const int64_t first = (static_cast<int64_t>(items[r].value) * image[1] + c) * image[2] * image[3];
        y[(r * image[1] + c) * bins + bin] = is_defined ? pool_samples<T>(op, samples, x, first, call) : undefined<T>();
      }
    }
  }
  numbers.write(0, std::move(y));
}

// The samples that one window reads: those of each channel in turn.
template <class T>
class DeformedWindows {
 public:
  DeformedWindows(const ops::DeformConv& op, Call& call, Numbers<T>& numbers)
      : axes_(op.axes(call.inputs)),
        image_(call.inputs.shape(op.x)),
        kernel_(call.inputs.shape(op.weights).begin() + 2, call.inputs.shape(op.weights).end()),
        windows_(extent_between(call.node.output().shape, 2, image_.size())),
        groups_(op.offset_group),
        dtype_(call.inputs.dtype(op.x)),
        x_(numbers.read(op.x)),
        offsets_(numbers.read(op.offset)),
        mask_(numbers.read(op.mask)) {}

  std::vector<T> read(int64_t item, const Ints& index, int64_t window) const {
    const int64_t taps = element_count(kernel_);
    const int64_t pixels = extent_between(image_, 2, image_.size());
    const int64_t channels = image_[1] / groups_;
    std::vector<T> column(image_[1] * taps);
    for (int64_t group = 0; group < groups_ && channels > 0; ++group) {
      for_each_index(kernel_, [&](const Ints& step, int64_t tap) {
        const int64_t plane = (item * groups_ + group) * taps + tap;
        const Stencil<T> stencil = stencil_at(index, step, plane * std::ssize(axes_) * windows_ + window);
        for (int64_t c = group * channels; c < (group + 1) * channels; ++c) {
          const T sample = stencil.sample(x_, (item * image_[1] + c) * pixels);
          column[c * taps + tap] =
              stored(mask_.empty() ? sample : sample * T(mask_[plane * windows_ + window]), dtype_);
        }
      });
    }
    return column;
  }

 private:
  Stencil<T> stencil_at(const Ints& index, const Ints& step, int64_t first_offset) const {
    Stencil<T> stencil;
    for (int64_t i = 0; i < std::ssize(axes_); ++i) {
      const ops::WindowAxis& axis = axes_[i];
      const auto regular = static_cast<double>(index[i] * axis.stride - axis.before + step[i] * axis.dilation);
      const T position = T(regular) + T(offsets_[first_offset + i * windows_]);
      stencil.add_axis(SampledAxis{axis.input}.linear({value_of(position), radius_of(position)}, unit_), axis.input);
    }
    return stencil;
  }

  ops::WindowAxes axes_;
  Shape image_;
  Shape kernel_;
  int64_t windows_;
  int64_t groups_;
  DType dtype_;
  double unit_ = rounding_unit<T>();
  Elements<T> x_;
  Elements<T> offsets_;
  Elements<T> mask_;
};

template <class T>
void deform_conv(const ops::DeformConv& op, Call& call, Numbers<T>& numbers) {
  const Shape& shape = call.node.output().shape;
  const Shape windows(shape.begin() + 2, shape.end());
  const int64_t depth = extent_between(call.inputs.shape(op.weights), 1, shape.size());
  const DeformedWindows<T> deformed(op, call, numbers);
  const Factors<T> weights(numbers.read(op.weights), depth);
  const Elements<T> bias = numbers.read(op.bias);
  Results<T> y(element_count(shape));
  for (int64_t item = 0; item < shape[0]; ++item) {
    for_each_index(windows, [&](const Ints& index, int64_t window) {
      const std::vector<T> column = deformed.read(item, index, window);
      for (int64_t m = 0; m < shape[1]; ++m) {
        Sum<T> sum;
        add_products(sum, std::span(column).subspan(m / (shape[1] / op.group) * depth, depth), weights, m * depth);
        if (!bias.empty()) sum.add(bias[m]);
        y[(item * shape[1] + m) * element_count(windows) + window] = sum.total();
      }
    });
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_sampling(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(grid_sample<T>);
    table.add(roi_align<T>);
    table.add(deform_conv<T>);
  }
}

}  // namespace assay::reference
