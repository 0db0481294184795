#pragma once

#include "backends/reference/kernels/lstm_step.h"

namespace assay::reference {

template <class T>
void lstm(const ops::LSTM& op, Call& call, Numbers<T>& numbers) {
  const ops::SequenceSizes size = op.sizes(call.inputs);
  const std::span<const T> peepholes = numbers.read(ops::LSTM::peepholes);
  const size_t count = peepholes.size() / size.directions();
  const auto stepper = [&](int64_t d) {
    return LstmStepper<T>(call, op.step(d), ops::GateOrder::iofc, size.hidden, peepholes.subspan(d * count, count));
  };
  const std::array steppers{stepper(0), stepper(size.directions() - 1)};

  SequenceRun<T> sequence(call, numbers, size, 4, 2);
  sequence.run([&](int64_t d, const T* x, auto& states) {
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
  const std::span<const T> x = numbers.read(Op::x);
  const std::span<const T> h = numbers.read(Op::h);
  const std::span<const T> c = numbers.read(Op::c);
  const Factors<T> weights = factors_of(numbers.read(Op::weights));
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
      stepper.add_dot(sum, {x.data() + b * input, input}, weights, row * (input + hidden));
      stepper.add_dot(sum, {&h[b * hidden], hidden}, weights, row * (input + hidden) + input);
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
