#include "backends/onednn/primitives/gru_run.h"

#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/product.h"

namespace assay::onednn {
namespace {

constexpr Counter gru_step = Counter::first;

// One gate's input. The share of X in every step is one large product, and each step then needs a small one.
class Gate {
 public:
  Gate(Program& program, const ops::Recurrence& op, const GruRun& run, int64_t block, const View& h)
      : program_(program),
        clip_(op.functions.clip),
        from_x_(program.temporary({run.x.shape[0], h.shape[0], h.shape[1]})),
        recurrence_(program, product_of(run, h, run.r, block, op.gates() + block), h.shape) {
    const int64_t rows = run.x.shape[0] * run.x.shape[1];
    multiply(program, product_of(run, run.x.reshaped({rows, run.x.shape[2]}), run.w, block, block),
             from_x_.reshaped({rows, h.shape[1]}));
  }

  // In the loop over the steps. `reset` scales the share of the state.
  View activated(const ops::Activation& function, const View& state, const std::optional<View>& reset = {}) const {
    View value = program_.temporary(state.shape);
    recurrence_.multiply(program_, state, value);
    if (reset) binary(program_, Algorithm::binary_mul, value, *reset, value);
    binary(program_, Algorithm::binary_add, value, from_x_.at(0, gru_step), value);
    if (clip_) eltwise(program_, Eltwise::clip(-*clip_, *clip_), value, value);
    activate_gate(program_, function, value, value);
    return value;
  }

 private:
  static Product product_of(const GruRun& run, const View& a, const View& weights, int64_t block, int64_t bias_block) {
    const int64_t hidden = run.r.shape[1];
    return {.a = a,
            .b = weights.range(0, block * hidden, hidden).transposed({1, 0}),
            .bias = run.bias ? std::optional(run.bias->range(0, bias_block * hidden, hidden)) : std::nullopt,
            .packs_b = true};
  }

  Program& program_;
  std::optional<float> clip_;
  View from_x_;
  PreparedProduct recurrence_;
};

void advance_gated(Program& program, const ops::Recurrence& op, const ops::Recurrence::Step& step,
                   const std::vector<Gate>& gates, const View& h) {
  const View update = gates[0].activated(step.gate, h);
  const View reset = gates[1].activated(step.gate, h);
  if (!op.linear_before_reset) binary(program, Algorithm::binary_mul, reset, h, reset);
  const View candidate =
      op.linear_before_reset ? gates[2].activated(step.candidate, h, reset) : gates[2].activated(step.candidate, reset);
  binary(program, Algorithm::binary_sub, h, candidate, h);
  binary(program, Algorithm::binary_mul, h, update, h);
  binary(program, Algorithm::binary_add, h, candidate, h);
}

}  // namespace

void run_gru(Program& program, const ops::Recurrence& op, const GruRun& run, const View& all_h) {
  const View h = program.temporary(all_h.at(0, 0).shape);
  copy(program, run.initial_h ? *run.initial_h : program.scalar(0), h);
  std::vector<Gate> gates;
  gates.reserve(op.gates());
  for (int64_t block = 0; block < op.gates(); ++block) gates.emplace_back(program, op, run, block, h);
  program.repeat(all_h.shape[0], [&] {
    if (op.is_gated()) {
      advance_gated(program, op, run.step, gates, h);
    } else {
      copy(program, gates[0].activated(run.step.candidate, h), h);
    }
    copy(program, h, all_h.at(0, gru_step));
  });
}

}  // namespace assay::onednn
