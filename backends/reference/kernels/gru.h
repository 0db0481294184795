#pragma once

#include "backends/reference/kernels/sequence.h"
#include "engine/ops/gru.h"

namespace assay::reference {

// One step of one batch item.
template <class T>
struct RecurrenceStep {
  const ops::Recurrence& op;
  const ops::Recurrence::Step& functions;
  const GateArithmetic<T>& arithmetic;
  const SequenceRun<T>& sequence;
  int64_t d;
  std::span<const T> x;

  std::vector<T> gate(const ops::Activation& function, int64_t block, const std::vector<T>& h) const {
    std::vector<T> values(h.size());
    for (int64_t unit = 0; unit < std::ssize(h); ++unit) {
      values[unit] = arithmetic.gate(function, sequence.gate_input(d, block * std::ssize(h) + unit, x, h));
    }
    return values;
  }

  std::vector<T> candidates(const std::vector<T>& h) const {
    std::vector<T> values = gate(functions.gate, 1, h);
    if (!op.linear_before_reset) {
      for (size_t unit = 0; unit < h.size(); ++unit) values[unit] = arithmetic.keep(values[unit] * h[unit]);
      return gate(functions.candidate, 2, values);
    }
    for (int64_t unit = 0; unit < std::ssize(h); ++unit) {
      Sum<T> recurrence;
      sequence.add_recurrence(recurrence, d, 2 * std::ssize(h) + unit, h);
      Sum<T> sum;
      sequence.add_input(sum, d, 2 * std::ssize(h) + unit, x);
      arithmetic.add_term(sum, values[unit] * arithmetic.keep(recurrence.total()));
      values[unit] = arithmetic.gate(functions.candidate, sum);
    }
    return values;
  }

  std::vector<T> next(const std::vector<T>& h) const {
    if (!op.is_gated()) return gate(functions.candidate, 0, h);
    const std::vector<T> update = gate(functions.gate, 0, h);
    std::vector<T> values = candidates(h);
    for (size_t unit = 0; unit < h.size(); ++unit) {
      // Multiplied out, which covers both (1 - z)*n + z*h and n + z*(h - n).
      Sum<T> sum;
      arithmetic.add_term(sum, values[unit]);
      arithmetic.add_term(sum, -update[unit] * values[unit]);
      arithmetic.add_term(sum, update[unit] * h[unit]);
      values[unit] = arithmetic.keep(sum.total());
    }
    return values;
  }
};

template <class T>
void recurrence(const ops::Recurrence& op, Call& call, Numbers<T>& numbers) {
  const ops::SequenceSizes size = op.sizes(call.inputs);
  const std::array functions{op.step(0), op.step(size.directions() - 1)};
  const GateArithmetic<T> arithmetic{call.inputs.dtype(0), op.functions.clip, &call};
  SequenceRun<T> sequence(call, numbers, size, op.gates(), 1);
  sequence.run([&](int64_t d, std::span<const T> x, auto& states) {
    states[0] = RecurrenceStep<T>{op, functions.at(d), arithmetic, sequence, d, x}.next(states[0]);
  });
}

template <class T>
void add_gru(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) table.add(recurrence<T>);
}

}  // namespace assay::reference
