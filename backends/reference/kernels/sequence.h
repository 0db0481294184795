#pragma once

#include <algorithm>

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "engine/ops/recurrent.h"

// What the kernels of recurrent layers share, whatever their cell.
namespace assay::reference {

// A lowered layer stores a tensor after every primitive.
template <class T>
struct GateArithmetic {
  DType dtype;
  std::optional<float> clip;
  Call* conventions = nullptr;  // Whom to ask about them. Activations need it.

  T keep(const T& x) const { return stored(x, dtype); }
  T clipped(const T& x) const { return clip ? clamped(x, -*clip, *clip) : x; }
  T gate(const ops::Activation& function, const Sum<T>& sum) const {
    return activated(function, clipped(keep(sum.total())));
  }

  // Unlike the operator of that name, a recurrent layer's ThresholdedRelu is defined as x >= alpha ? x : 0.
  T activated(const ops::Activation& function, const T& x) const {
    const bool is_at_threshold =
        function.kind == ops::Activation::Kind::thresholded_relu && equal(x, T(function.alpha)) == Truth::yes;
    return keep(is_at_threshold && !conventions->takes_alternative(Convention::recurrent_threshold)
                    ? x
                    : activate(function, x));
  }

  void add_dot(Sum<T>& sum, std::span<const T> a, const Factors<T>& b, int64_t b_first) const {
    add_products(sum, a, b, b_first);
    sum.end_part(dtype);
  }

  void add_term(Sum<T>& sum, const T& term) const {
    sum.add(term);
    sum.end_part(dtype);
  }
};

// Takes each direction and batch item through its steps. The states are h, then any that the cell has besides; their
// initial values and their outputs follow each other in the layer's ports.
template <class T>
class SequenceRun {
  using Ports = ops::SequencePorts;

 public:
  using States = std::vector<std::vector<T>>;

  SequenceRun(Call& call, Numbers<T>& numbers, const ops::SequenceSizes& size, int64_t gates, size_t state_count)
      : call_(call),
        numbers_(numbers),
        size_(size),
        rows_(gates * size.hidden),
        finals_(state_count, Results<T>(element_count(size.state_shape()))) {}

  // advance(d, the step's row of X, states) replaces the states with the next ones.
  template <class Advance>
  void run(Advance advance) {
    for (int64_t d = 0; d < size_.directions(); ++d) {
      for (int64_t b = 0; b < size_.batch; ++b) run_item(advance, d, b);
    }
    numbers_.write(Ports::y, std::move(y_));
    for (size_t i = 0; i < finals_.size(); ++i) numbers_.write(Ports::y_h + i, std::move(finals_[i]));
  }

  // Each adds its half of a gate's input, with its half of the bias.
  void add_input(Sum<T>& sum, int64_t d, int64_t row, std::span<const T> x) const {
    arithmetic_.add_dot(sum, x, w_, (d * rows_ + row) * size_.input);
    if (!bias_.empty()) arithmetic_.add_term(sum, bias_[2 * d * rows_ + row]);
  }
  void add_recurrence(Sum<T>& sum, int64_t d, int64_t row, const std::vector<T>& h) const {
    arithmetic_.add_dot(sum, h, r_, (d * rows_ + row) * size_.hidden);
    if (!bias_.empty()) arithmetic_.add_term(sum, bias_[(2 * d + 1) * rows_ + row]);
  }
  Sum<T> gate_input(int64_t d, int64_t row, std::span<const T> x, const std::vector<T>& h) const {
    Sum<T> sum;
    add_input(sum, d, row, x);
    add_recurrence(sum, d, row, h);
    return sum;
  }

 private:
  template <class Advance>
  void run_item(Advance& advance, int64_t d, int64_t b) {
    const int64_t length = call_.inputs.has(Ports::lengths) ? call_.values[Ports::lengths].integer(b) : size_.steps;
    const int64_t state = size_.state_offset(d, b);
    States states(finals_.size(), std::vector<T>(size_.hidden));
    for (size_t i = 0; i < states.size(); ++i) {
      const Elements<T> initial = numbers_.read(Ports::initial_h + i);
      if (initial.empty() || (length == 0 && !call_.takes_alternative(Convention::lstm_zero_steps))) continue;
      states[i] = gathered<T>(initial, state, size_.hidden);
    }
    for (int64_t step = 0; step < length; ++step) {
      const int64_t t = size_.runs_backwards(d) ? length - 1 - step : step;
      advance(d, gathered<T>(x_, size_.x_offset(t, b), size_.input), states);
      const int64_t row = size_.y_offset(t, d, b);
      for (int64_t unit = 0; unit < size_.hidden; ++unit) y_[row + unit] = states[0][unit];
      if (observed_y_ == nullptr || step + 1 == length) continue;
      // Building on the backend's own h keeps the budget from growing with the number of steps.
      for (int64_t unit = 0; unit < size_.hidden; ++unit) {
        const double observed = observed_y_->real(row + unit);
        // Behind an infinity in Y, the backend may still hold the true value in a wider type.
        if (!std::isinf(observed)) states[0][unit] = rounded_from(T(observed), observed_y_->dtype());
      }
    }
    for (int64_t t = length; t < size_.steps; ++t) {
      for (int64_t unit = 0; unit < size_.hidden; ++unit)
        call_.rests_on(Ports::y, size_.y_offset(t, d, b) + unit, Basis::zero_past_sequence_end);
    }
    for (size_t i = 0; i < states.size(); ++i) {
      for (int64_t unit = 0; unit < size_.hidden; ++unit) finals_[i][state + unit] = states[i][unit];
    }
  }

  Call& call_;
  Numbers<T>& numbers_;
  ops::SequenceSizes size_;
  int64_t rows_;  // Of one direction's weights.
  std::vector<Results<T>> finals_;
  GateArithmetic<T> arithmetic_{call_.inputs.dtype(Ports::x)};
  Elements<T> x_ = numbers_.read(Ports::x);
  Factors<T> w_{numbers_.read(Ports::w), size_.input};
  Factors<T> r_{numbers_.read(Ports::r), size_.hidden};
  Elements<T> bias_ = numbers_.read(Ports::bias);
  const Tensor* observed_y_ = call_.observed(Ports::y);
  Results<T> y_ = Results<T>(element_count(size_.y_shape()));
};

}  // namespace assay::reference
