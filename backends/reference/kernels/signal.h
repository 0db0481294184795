#pragma once

#include <numbers>

#include "backends/reference/call.h"
#include "backends/reference/kernels/error_size.h"
#include "engine/ops/signal.h"

namespace assay::reference {

// The transform of one row at a time. Its numbers are real, or the two parts of each complex number in turn.
template <class T>
class Fourier {
 public:
  Fourier(int64_t length, int64_t parts, bool is_inverse) : length_(length), parts_(parts), is_inverse_(is_inverse) {
    for (int64_t i = 0; i < length; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
      const double sine = is_inverse ? std::sin(angle) : -std::sin(angle);
      twiddles_.push_back({T(std::cos(angle)), T(sine), T(-sine)});
    }
  }

  // The first `count` results, each with its first `kept_parts` parts. The row is taken to go on with zeros.
  std::vector<T> operator()(const std::vector<T>& row, int64_t count, int64_t kept_parts) const {
    double magnitude = 0;
    for (const T& x : row) magnitude += std::abs(value_of(x));
    const auto n = static_cast<double>(length_);
    const double rounding = rounding_unit<T>() * magnitude;
    // An FFT errs by up to 4 roundings of the row's magnitude in each stage. Bluestein's, for any length, takes three
    // FFTs that are up to 4 times as long.
    const double fft_error = 12 * std::log2(4 * n) * rounding;
    // If an angle is rounded before it is reduced to one turn, the error grows with the number of turns.
    const double angle_error = 4 * std::numbers::pi * n * rounding;
    std::vector<T> results;
    for (int64_t i = 0; i < count * kept_parts; ++i) {
      const T total = give_or_take(part_of(row, i / kept_parts, i % kept_parts == 1), fft_error);
      const T result = or_formula(total, [&] { return give_or_take(total, angle_error); });
      results.push_back(is_inverse_ ? result / T(n) : result);
    }
    return results;
  }

 private:
  struct Twiddle {
    T cosine;
    T sine;
    T negated_sine;
  };

  T part_of(const std::vector<T>& row, int64_t k, bool is_imaginary) const {
    Sum<T> sum;
    for (int64_t i = 0, turn = 0; i < std::ssize(row); i += parts_, turn = (turn + k) % length_) {
      const Twiddle& twiddle = twiddles_[turn];
      sum.add(row[i], is_imaginary ? twiddle.sine : twiddle.cosine);
      if (parts_ == 2) sum.add(row[i + 1], is_imaginary ? twiddle.cosine : twiddle.negated_sine);
    }
    return sum.total();
  }

  int64_t length_;
  int64_t parts_;
  bool is_inverse_;
  std::vector<Twiddle> twiddles_;
};

template <class T>
void dft(const ops::DFT& op, Call& call, Numbers<T>& numbers) {
  const Shape& from = call.inputs.shape(op.input);
  const Shape& to = call.node.output().shape;
  const size_t axis = op.signal_axis(call.inputs);
  const int64_t length = op.length(call.inputs);
  const bool is_half = op.inverse && op.onesided;
  const int64_t used = std::min(from[axis], is_half ? length / 2 + 1 : length);
  const int64_t inner = extent_between(from, axis + 1, from.size() - 1);
  const Fourier<T> fourier(length, from.back(), op.inverse);
  const Elements<T> x = numbers.read(op.input);
  Results<T> y(element_count(to));
  for (int64_t r = 0; r < extent_between(from, 0, axis) * inner; ++r) {
    const auto offset = [&](const Shape& shape, int64_t i) {
      return ((r / inner * shape[axis] + i / shape.back()) * inner + r % inner) * shape.back() + i % shape.back();
    };
    std::vector<T> row;
    for (int64_t i = 0; i < used * from.back(); ++i) {
      // Each bin of half a spectrum stands for its mirror image too, unless it is its own.
      const bool is_doubled = is_half && 2 * (i / 2) % length != 0;
      const T value = x[offset(from, i)];
      row.push_back(is_doubled ? value * T(2.0) : value);
    }
    const std::vector<T> results = fourier(row, to[axis], to.back());
    for (int64_t i = 0; i < std::ssize(results); ++i) y[offset(to, i)] = results[i];
  }
  numbers.write(0, std::move(y));
}

template <class T>
void stft(const ops::STFT& op, Call& call, Numbers<T>& numbers) {
  const Shape& from = call.inputs.shape(op.signal);
  const Shape& to = call.node.output().shape;
  const int64_t length = ops::STFT::length(call.inputs);
  const int64_t step = call.inputs.integers(op.frame_step)[0];
  const Fourier<T> fourier(length, from[2], false);
  const Elements<T> x = numbers.read(op.signal);
  const Elements<T> window = numbers.read(op.window);
  Results<T> y(element_count(to));
  for (int64_t frame = 0; frame < to[0] * to[1]; ++frame) {
    std::vector<T> row = gathered<T>(x, (frame / to[1] * from[1] + frame % to[1] * step) * from[2], length * from[2]);
    for (int64_t i = 0; !window.empty() && i < std::ssize(row); ++i) {
      row[i] = stored(row[i] * T(window[i / from[2]]), call.inputs.dtype(op.signal));
    }
    const std::vector<T> results = fourier(row, to[2], 2);
    for (int64_t i = 0; i < std::ssize(results); ++i) y[frame * to[2] * 2 + i] = results[i];
  }
  numbers.write(0, std::move(y));
}

// The weight of a bin in the band whose feet and peak are in these bins.
inline double triangle_weight(double bin, double left, double peak, double right) {
  if (bin == peak) return 1;
  return std::max(0.0, bin < peak ? (bin - left) / (peak - left) : (right - bin) / (right - peak));
}

// ONNX's text does not say where the triangles lie. This follows its test and ONNX Runtime: the corners are spread
// evenly on the mel scale, one step short of the upper edge, and each is moved down to a bin.
template <class T>
void mel_weight_matrix(const ops::MelWeightMatrix& op, Call& call, Numbers<T>& numbers) {
  const int64_t bands = call.node.output().shape[1];
  const auto log_of_edge = [&](size_t input) { return log(T(numbers.read(input)[0]) / T(700.0) + T(1.0)); };
  const T lowest = log_of_edge(op.lower_edge_hertz);
  const T step = (log_of_edge(op.upper_edge_hertz) - lowest) / T(static_cast<double>(bands + 2));
  const T bins_per_hertz = T(call.values[op.dft_length].real(0) + 1) / T(call.values[op.sample_rate].real(0));
  std::vector<T> corners;
  for (int64_t i = 0; i < bands + 2; ++i) {
    const T hertz = (exp(lowest + T(static_cast<double>(i)) * step) - T(1.0)) * T(700.0);
    corners.push_back(floor(maximum(hertz * bins_per_hertz, T(0.5))));
  }
  Results<T> y(call.node.output().size());
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const std::span<const T> triangle = std::span(corners).subspan(i % bands, 3);
    const int64_t row = i / bands;
    const auto bin = static_cast<double>(row);
    const T weight(triangle_weight(bin, value_of(triangle[0]), value_of(triangle[1]), value_of(triangle[2])));
    const bool is_outside = bin < bounds_of(triangle[0]).low || bin > bounds_of(triangle[2]).high;
    const bool is_settled = is_certain(triangle[0]) && is_certain(triangle[1]) && is_certain(triangle[2]);
    y[i] = is_outside ? T{} : give_or_take(weight, is_settled ? 6 * rounding_unit<T>() * value_of(weight) : 1);
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_signal(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(dft<T>);
    table.add(stft<T>);
    table.add(mel_weight_matrix<T>);
  }
}

}  // namespace assay::reference
