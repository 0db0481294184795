#pragma once

#include "backends/reference/kernels/sequence.h"
#include "engine/ops/lstm.h"

namespace assay::reference {

// Takes one unit of one direction from its gates' inputs to its states.
template <class T>
class LstmStepper : GateArithmetic<T> {
  using GateArithmetic<T>::activated;
  using GateArithmetic<T>::clipped;
  using GateArithmetic<T>::gate;
  using GateArithmetic<T>::keep;

 public:
  using GateArithmetic<T>::add_dot;
  using GateArithmetic<T>::add_term;

  struct States {
    T h;
    T c;
  };

  // `peepholes` are this direction's, or none.
  LstmStepper(Call& call, const ops::LstmStep& step, ops::GateOrder order, int64_t hidden, Elements<T> peepholes)
      : GateArithmetic<T>{call.inputs.dtype(0), step.clip, &call},
        step_(step),
        blocks_(ops::GateBlocks::of(order)),
        hidden_(hidden),
        peepholes_(peepholes, 1),
        clips_cell_(step.clip && call.takes_alternative(Convention::lstm_clip_cell)) {}

  // gate_input(row) gives the Sum for that row of the weights.
  template <class GateInput>
  States advance(GateInput gate_input, int64_t unit, const T& c) const {
    const auto row = [&](int64_t block) { return gate_input(block * hidden_ + unit); };
    const T input = gate(step_.gate, with_peephole(row(blocks_.input), unit, c));
    const T forget = step_.input_forget ? keep(T(1.0) - input)
                                        : gate(step_.gate, with_peephole(row(blocks_.forget), 2 * hidden_ + unit, c));
    const T candidate = gate(step_.candidate, row(blocks_.candidate));
    const T next_c = keep(keep(forget * c) + keep(input * candidate));
    const T output = gate(step_.gate, with_peephole(row(blocks_.output), hidden_ + unit, next_c));
    return {keep(output * activated(step_.output, clips_cell_ ? clipped(next_c) : next_c)), next_c};
  }

 private:
  Sum<T> with_peephole(Sum<T> sum, int64_t index, const T& c) const {
    if (!peepholes_.empty()) add_dot(sum, {&c, 1}, peepholes_, index);
    return sum;
  }

  ops::LstmStep step_;
  ops::GateBlocks blocks_;
  int64_t hidden_;
  Factors<T> peepholes_;
  bool clips_cell_;
};

}  // namespace assay::reference
