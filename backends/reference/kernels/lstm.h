#pragma once

#include "backends/reference/kernels/lstm_step.h"

namespace assay::reference {

template <class T>
void lstm(const ops::LSTM& op, Call& call, Numbers<T>& numbers) {
  const ops::SequenceSizes size = op.sizes(call.inputs);
  const Elements<T> peepholes = numbers.read(ops::LSTM::peepholes);
  const size_t count = peepholes.size() / size.directions();
  const auto stepper = [&](int64_t d) {
    return LstmStepper<T>(call, op.step(d), ops::GateOrder::iofc, size.hidden, peepholes.subspan(d * count, count));
  };
  const std::array steppers{stepper(0), stepper(size.directions() - 1)};

  SequenceRun<T> sequence(call, numbers, size, 4, 2);
  sequence.run([&](int64_t d, std::span<const T> x, auto& states) {
    const std::vector<T> h = states[0];
    const auto gate_input = [&](int64_t row) { return sequence.gate_input(d, row, x, h); };
    for (int64_t unit = 0; unit < size.hidden; ++unit) {
      const auto next = steppers.at(d).advance(gate_input, unit, states[1][unit]);
      states[0][unit] = next.h;
      states[1][unit] = next.c;
    }
  });
}

template <class T>
void lstm_cell(const ops::LSTMCell& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::LSTMCell;
  const Elements<T> x = numbers.read(Op::x);
  const Elements<T> h = numbers.read(Op::h);
  const Elements<T> c = numbers.read(Op::c);
  const Elements<T> bias = numbers.read(Op::bias);
  const int64_t input = call.inputs.shape(Op::x)[1];
  const int64_t hidden = call.inputs.shape(Op::h)[1];
  const Factors<T> weights(numbers.read(Op::weights), input + hidden);
  const LstmStepper<T> stepper(call, op.step(), op.gate_order, hidden, {});

  Results<T> next_h(h.size());
  Results<T> next_c(c.size());
  std::vector<T> x_row;
  std::vector<T> h_row;
  for (int64_t i = 0; i < std::ssize(c); ++i) {
    if (i % hidden == 0) {
      x_row = gathered<T>(x, i / hidden * input, input);
      h_row = gathered<T>(h, i, hidden);
    }
    const auto gate_input = [&](int64_t row) {
      Sum<T> sum;
      stepper.add_dot(sum, x_row, weights, row * (input + hidden));
      stepper.add_dot(sum, h_row, weights, row * (input + hidden) + input);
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
  const Elements<T> gates = numbers.read(Op::gates);
  const Elements<T> c = numbers.read(Op::c);
  const int64_t hidden = call.inputs.shape(Op::c)[1];
  const LstmStepper<T> stepper(call, op.step, op.gate_order, hidden, numbers.read(Op::peepholes));

  Results<T> states(2 * c.size());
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
