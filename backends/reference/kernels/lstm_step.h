#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "engine/ops/lstm.h"

namespace assay::reference {

// Takes one unit of one direction from its gates' inputs to its states.
template <class T>
class LstmStepper {
 public:
  struct States {
    T h;
    T c;
  };

  // `peepholes` are this direction's, or none.
  LstmStepper(Call& call, const ops::LstmStep& step, ops::GateOrder order, int64_t hidden, std::span<const T> peepholes)
      : step_(step),
        blocks_(ops::GateBlocks::of(order)),
        hidden_(hidden),
        peepholes_(peepholes),
        dtype_(call.inputs.dtype(0)),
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
    return {keep(output * keep(activate(step_.output, clips_cell_ ? clipped(next_c) : next_c))), next_c};
  }

  void add_dot(Sum<T>& sum, const T* a, const T* b, int64_t count) const {
    for (int64_t k = 0; k < count; ++k) sum.add(a[k], b[k]);
    sum.end_part(dtype_);
  }

  void add_term(Sum<T>& sum, const T& term) const {
    sum.add(term);
    sum.end_part(dtype_);
  }

 private:
  // A lowered LSTM stores a tensor after every primitive.
  T keep(const T& x) const { return stored(x, dtype_); }
  T clipped(const T& x) const { return step_.clip ? clamped(x, -*step_.clip, *step_.clip) : x; }
  T gate(const ops::Activation& function, const Sum<T>& sum) const {
    return keep(activate(function, clipped(keep(sum.total()))));
  }

  Sum<T> with_peephole(Sum<T> sum, int64_t index, const T& c) const {
    if (!peepholes_.empty()) add_dot(sum, &peepholes_[index], &c, 1);
    return sum;
  }

  ops::LstmStep step_;
  ops::GateBlocks blocks_;
  int64_t hidden_;
  std::span<const T> peepholes_;
  DType dtype_;
  bool clips_cell_;
};

}  // namespace assay::reference
