#pragma once

#include <algorithm>

#include "backends/reference/kernels/lstm_step.h"

namespace assay::reference {

template <class T>
class LstmRun {
  using Op = ops::LSTM;

 public:
  LstmRun(const Op& op, Call& call, Numbers<T>& numbers)
      : op_(op), call_(call), numbers_(numbers), size_(op.sizes(call.inputs)) {}

  void run() && {
    const std::span<const T> peepholes = numbers_.read(Op::peepholes);
    for (int64_t d = 0; d < size_.directions(); ++d) {
      const size_t count = peepholes.size() / size_.directions();
      const LstmStepper<T> stepper(call_, op_.step(d), ops::GateOrder::iofc, size_.hidden,
                                   peepholes.subspan(d * count, count));
      for (int64_t b = 0; b < size_.batch; ++b) run_item(stepper, d, b);
    }
    numbers_.write(Op::y, std::move(y_));
    numbers_.write(Op::y_h, std::move(final_h_));
    numbers_.write(Op::y_c, std::move(final_c_));
  }

 private:
  std::vector<T> initial_state(size_t input, int64_t offset) const {
    const std::span<const T> all = numbers_.read(input);
    if (all.empty()) return std::vector<T>(size_.hidden);
    return {all.begin() + offset, all.begin() + offset + size_.hidden};
  }

  void run_item(const LstmStepper<T>& stepper, int64_t d, int64_t b) {
    const int64_t length = call_.inputs.has(Op::lengths) ? call_.values[Op::lengths].integer(b) : size_.steps;
    const bool has_initial_state = call_.inputs.has(Op::initial_h) || call_.inputs.has(Op::initial_c);
    if (length == 0 && !(has_initial_state && call_.takes_alternative(Convention::lstm_zero_steps))) return;

    const int64_t state = size_.state_offset(d, b);
    const int64_t hidden = size_.hidden;
    std::vector<T> h = initial_state(Op::initial_h, state);
    std::vector<T> c = initial_state(Op::initial_c, state);
    std::copy(h.begin(), h.end(), &final_h_[state]);
    for (int64_t step = 0; step < length; ++step) {
      const int64_t t = size_.runs_backwards(d) ? length - 1 - step : step;
      const auto gate_input = [&](int64_t row) {
        Sum<T> sum;
        stepper.add_dot(sum, x_.data() + size_.x_offset(t, b), w_.data() + (d * 4 * hidden + row) * size_.input,
                        size_.input);
        stepper.add_dot(sum, h.data(), &r_[(d * 4 * hidden + row) * hidden], hidden);
        for (int64_t half = 0; half < 2 && !bias_.empty(); ++half)
          stepper.add_term(sum, bias_[(2 * d + half) * 4 * hidden + row]);
        return sum;
      };
      const int64_t row = size_.y_offset(t, d, b);
      for (int64_t unit = 0; unit < hidden; ++unit) {
        const auto next = stepper.advance(gate_input, unit, c[unit]);
        y_[row + unit] = final_h_[state + unit] = next.h;
        c[unit] = next.c;
      }
      for (int64_t unit = 0; unit < hidden; ++unit) h[unit] = fed_back(row + unit);
    }
    std::copy(c.begin(), c.end(), &final_c_[state]);
  }

  // Building on the backend's own h keeps the budget from growing with the number of steps.
  T fed_back(int64_t position) const {
    return observed_y_ != nullptr ? rounded_from(T(observed_y_->real(position)), observed_y_->dtype()) : y_[position];
  }

  const Op& op_;
  Call& call_;
  Numbers<T>& numbers_;
  ops::SequenceSizes size_;
  std::span<const T> x_ = numbers_.read(Op::x);
  std::span<const T> w_ = numbers_.read(Op::w);
  std::span<const T> r_ = numbers_.read(Op::r);
  std::span<const T> bias_ = numbers_.read(Op::bias);
  const Tensor* observed_y_ = call_.observed(Op::y);
  std::vector<T> y_ = std::vector<T>(element_count(size_.y_shape()));
  std::vector<T> final_h_ = std::vector<T>(element_count(size_.state_shape()));
  std::vector<T> final_c_ = final_h_;
};

template <class T>
void lstm(const ops::LSTM& op, Call& call, Numbers<T>& numbers) {
  LstmRun<T>(op, call, numbers).run();
}

template <class T>
void lstm_cell(const ops::LSTMCell& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::LSTMCell;
  const std::span<const T> x = numbers.read(Op::x);
  const std::span<const T> h = numbers.read(Op::h);
  const std::span<const T> c = numbers.read(Op::c);
  const std::span<const T> weights = numbers.read(Op::weights);
  const std::span<const T> bias = numbers.read(Op::bias);
  const int64_t input = call.inputs.shape(Op::x)[1];
  const int64_t hidden = call.inputs.shape(Op::h)[1];
  const LstmStepper<T> stepper(call, op.step(), op.gate_order, hidden, {});

  std::vector<T> next_h(h.size());
  std::vector<T> next_c(c.size());
  for (int64_t i = 0; i < std::ssize(c); ++i) {
    const int64_t b = i / hidden;
    const auto gate_input = [&](int64_t row) {
      Sum<T> sum;
      stepper.add_dot(sum, x.data() + b * input, &weights[row * (input + hidden)], input);
      stepper.add_dot(sum, &h[b * hidden], &weights[row * (input + hidden) + input], hidden);
      if (!bias.empty()) stepper.add_term(sum, bias[row]);
      return sum;
    };
    const auto next = stepper.advance(gate_input, i % hidden, c[i]);
    next_h[i] = next.h;
    next_c[i] = next.c;
  }
  numbers.write(Op::next_h, std::move(next_h));
  numbers.write(Op::next_c, std::move(next_c));
}

template <class T>
void lstm_gates(const ops::LSTMGates& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::LSTMGates;
  const std::span<const T> gates = numbers.read(Op::gates);
  const std::span<const T> c = numbers.read(Op::c);
  const int64_t hidden = call.inputs.shape(Op::c)[1];
  const LstmStepper<T> stepper(call, op.step, op.gate_order, hidden, numbers.read(Op::peepholes));

  std::vector<T> states(2 * c.size());
  for (int64_t i = 0; i < std::ssize(c); ++i) {
    const int64_t b = i / hidden;
    const auto gate_input = [&](int64_t row) {
      Sum<T> sum;
      sum.add(gates[b * 4 * hidden + row]);
      return sum;
    };
    const auto next = stepper.advance(gate_input, i % hidden, c[i]);
    states[b * hidden + i] = next.h;
    states[(b + 1) * hidden + i] = next.c;
  }
  numbers.write(0, std::move(states));
}

template <class T>
void add_lstm(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(lstm<T>);
    table.add(lstm_cell<T>);
    table.add(lstm_gates<T>);
  }
}

}  // namespace assay::reference
