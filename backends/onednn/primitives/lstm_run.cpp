#include "backends/onednn/primitives/lstm_run.h"

#include <algorithm>

#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/product.h"

namespace assay::onednn {
namespace {

constexpr Counter now = Counter::first;
constexpr Counter previous = Counter::second;

enum Peephole : int64_t { input_peephole, output_peephole, forget_peephole };

// A state that the steps may overwrite.
View working_state(Program& program, const std::optional<View>& initial, const Shape& shape) {
  View state = program.temporary(shape);
  copy(program, initial ? *initial : program.scalar(0), state);
  return state;
}

// Where a loop's pass leaves its cell state.
View cell_slot(const View& last_c) { return last_c.shape[0] > 1 ? last_c.at(0, now) : last_c.at(0, 0); }

// The input's share of every step is one large product. Each step then needs a small one, and the gates.
void run_step_by_step(Program& program, const LstmRun& run, const View& all_h, const View& last_c) {
  const int64_t steps = all_h.shape[0];
  const int64_t batch = all_h.shape[1];
  const int64_t hidden = all_h.shape[2];
  const View inputs = program.temporary({steps, batch, 4 * hidden});
  multiply(program,
           {.a = run.x.reshaped({steps * batch, run.x.shape[2]}),
            .b = run.w.transposed({1, 0}),
            .bias = run.bias,
            .packs_b = true},
           inputs.reshaped({steps * batch, 4 * hidden}));

  const View h = working_state(program, run.initial_h, {batch, hidden});
  const View c = working_state(program, run.initial_c, {batch, hidden});
  const PreparedProduct recurrence(
      program, {.a = h, .b = run.r.transposed({1, 0}), .packs_b = true, .epilogue = {.accumulates = true}},
      {batch, 4 * hidden});
  program.repeat(steps, [&] {
    recurrence.multiply(program, h, inputs.at(0, now));
    lstm_gates(program, run.gates, inputs.at(0, now), c, h, c);
    copy(program, h, all_h.at(0, now));
    copy(program, c, cell_slot(last_c));
  });
}

// Rows [blocks * H, ...] as oneDNN's plain weights and biases have them: [..., blocks, H], with the blocks in `order`.
View in_gate_order(Program& program, const View& rows, const Ints& order) {
  const auto count = std::ssize(order);
  View given = rows.split(0, {count, rows.shape[0] / count});
  if (given.rank() == 3) given = given.transposed({2, 0, 1});
  const View ordered = program.temporary(given.shape);
  const size_t axis = given.rank() - 2;
  for (int64_t i = 0; i < count; ++i) copy(program, given.at(axis, order[i]), ordered.at(axis, i));
  return ordered.reshaped(with_leading_ones(ordered.shape, ordered.rank() + 2));  // One layer and one direction.
}

Ints ifco_order(const ops::GateBlocks& blocks) {
  return {blocks.input, blocks.forget, blocks.candidate, blocks.output};
}

// What the primitive takes for the input's share of the gates.
struct InputShare {
  View x;     // [T,B,I]
  View w;     // [1,1,I,4,H]
  View bias;  // [T,4,H], which may repeat one row.
};

InputShare input_share(Program& program, const LstmRun& run) {
  const Ints ifco = ifco_order(run.gates.blocks);
  const int64_t hidden = run.r.shape[1];
  const View bias = in_gate_order(program, run.bias.value_or(program.scalar(0).broadcast_to({4 * hidden})), ifco);
  return {run.x, in_gate_order(program, run.w, ifco),
          bias.reshaped({1, 4, hidden}).broadcast_to({run.x.shape[0], 4, hidden})};
}

// The primitive would fetch W at every step, which for one item costs as much as the recurrence. So the whole share is
// one product, and each step gets its row as the bias, beside an input of one zero.
InputShare as_biases(Program& program, const InputShare& share) {
  const int64_t steps = share.x.shape[0];
  const int64_t width = share.x.shape[2];
  const int64_t hidden = share.bias.shape[2];
  const View biases = program.temporary({steps, 4 * hidden});
  multiply(program,
           {.a = share.x.reshaped({steps, width}),
            .b = share.w.reshaped({width, 4 * hidden}),
            .bias = share.bias.at(0, 0).flat(),
            .packs_b = true},
           biases);
  const auto zeros = [&](const Shape& shape) { return program.literal(Tensor({DType::f32, shape})); };
  return {zeros({steps, 1, 1}), zeros({1, 1, 1, 4, hidden}), biases.reshaped({steps, 4, hidden})};
}

Memory at_rank(const View& view, size_t rank) { return plain(view.reshaped(with_leading_ones(view.shape, rank))); }

// oneDNN's LSTM primitive with its weights, for a fixed number of steps.
class LstmPrimitive {
 public:
  struct States {
    View h;
    View c;
  };

  LstmPrimitive(Program& program, const LstmRun& run, const InputShare& share, int64_t steps) {
    const int64_t batch = run.x.shape[1];
    const int64_t hidden = run.r.shape[1];
    const View r = in_gate_order(program, run.r, ifco_order(run.gates.blocks));
    Desc peepholes;
    if (run.gates.peepholes) {
      const Ints ifo{input_peephole, forget_peephole, output_peephole};
      parameters_.push_back({DNNL_ARG_WEIGHTS_PEEPHOLE, plain(in_gate_order(program, *run.gates.peepholes, ifo))});
      peepholes = parameters_.back().memory.desc;
    }

    const Desc state = dense_format({1, 1, batch, hidden});
    primitive_ = describe<dnnl::lstm_forward>(
        {}, inference, dnnl::rnn_direction::unidirectional_left2right, dense_format({steps, batch, share.x.shape[2]}),
        state, state, any_format(share.w.shape), any_format(r.shape), peepholes, dense_format({1, 1, 4, hidden}),
        dense_format({steps, batch, hidden}), state, state);
    parameters_.push_back({DNNL_ARG_WEIGHTS_LAYER, program.in_format(share.w, primitive_.weights_layer_desc())});
    parameters_.push_back({DNNL_ARG_WEIGHTS_ITER, program.in_format(r, primitive_.weights_iter_desc())});
  }

  // `next.h` takes every step's h.
  void run(Program& program, const View& x, const View& bias, const States& before, const States& next) const {
    Step step{primitive_,
              {{DNNL_ARG_SRC_LAYER, at_rank(x, 3)},
               {DNNL_ARG_BIAS, at_rank(bias, 4)},
               {DNNL_ARG_SRC_ITER, at_rank(before.h, 4)},
               {DNNL_ARG_SRC_ITER_C, at_rank(before.c, 4)}},
              {{DNNL_ARG_DST_LAYER, at_rank(next.h, 3)},
               {DNNL_ARG_DST_ITER, at_rank(program.temporary(before.h.shape), 4)},
               {DNNL_ARG_DST_ITER_C, at_rank(next.c, 4)}}};
    step.reads.insert(step.reads.end(), parameters_.begin(), parameters_.end());
    program.add(std::move(step));
  }

 private:
  dnnl::lstm_forward::primitive_desc primitive_;
  std::vector<Argument> parameters_;
};

// The primitive has one bias and gives only its final cell state, so it is called once for each step where more are
// needed.
void run_primitive(Program& program, const LstmRun& run, const View& all_h, const View& last_c) {
  const Shape state_shape = all_h.at(0, 0).shape;
  const LstmPrimitive::States initial{working_state(program, run.initial_h, state_shape),
                                      working_state(program, run.initial_c, state_shape)};
  const int64_t steps = all_h.shape[0];
  const bool is_one_sequence = state_shape[0] == 1 && steps > 1;
  InputShare share = input_share(program, run);
  if (!is_one_sequence && last_c.shape[0] == 1) {
    return LstmPrimitive(program, run, share, steps).run(program, run.x, share.bias.at(0, 0), initial, {all_h, last_c});
  }

  if (is_one_sequence) share = as_biases(program, share);
  const LstmPrimitive one_step(program, run, share, 1);
  const View all_c = last_c.shape[0] == steps ? last_c : program.temporary(all_h.shape);
  one_step.run(program, share.x.at(0, 0), share.bias.at(0, 0), initial, {all_h.at(0, 0), all_c.at(0, 0)});
  const auto later_steps = [steps](const Ints& lengths, const Pass& pass) {
    const int64_t longest = lengths.empty() ? steps : std::ranges::max(lengths);
    for (int64_t t = 1; t < longest; ++t) pass({t, t - 1});
  };
  program.loop(later_steps, run.lengths, [&] {
    one_step.run(program, share.x.at(0, now), share.bias.at(0, now), {all_h.at(0, previous), all_c.at(0, previous)},
                 {all_h.at(0, now), all_c.at(0, now)});
  });
  if (last_c.shape[0] != steps) copy(program, all_c.at(0, steps - 1), last_c.at(0, 0));
}

}  // namespace

void lstm_gates(Program& program, const LstmGates& gates, const View& inputs, const View& c, const View& next_h,
                const View& next_c) {
  const ops::LstmStep& step = gates.step;
  const int64_t hidden = c.shape[1];
  const auto gate = [&](int64_t block, const ops::Activation& activation, std::optional<Peephole> peephole,
                        const View& cell) {
    View value = program.temporary(c.shape);
    copy(program, inputs.range(1, block * hidden, hidden), value);
    if (peephole && gates.peepholes) {
      const View seen = program.temporary(c.shape);
      binary(program, Algorithm::binary_mul, cell, gates.peepholes->range(0, *peephole * hidden, hidden), seen);
      binary(program, Algorithm::binary_add, value, seen, value);
    }
    if (step.clip) eltwise(program, Eltwise::clip(-*step.clip, *step.clip), value, value);
    activate_gate(program, activation, value, value);
    return value;
  };

  const View input = gate(gates.blocks.input, step.gate, input_peephole, c);
  const View forget =
      step.input_forget ? program.temporary(c.shape) : gate(gates.blocks.forget, step.gate, forget_peephole, c);
  if (step.input_forget) eltwise(program, Eltwise::linear(-1, 1), input, forget);
  const View candidate = gate(gates.blocks.candidate, step.candidate, std::nullopt, c);
  binary(program, Algorithm::binary_mul, candidate, input, candidate);
  binary(program, Algorithm::binary_mul, c, forget, next_c);
  binary(program, Algorithm::binary_add, next_c, candidate, next_c);

  const View output = gate(gates.blocks.output, step.gate, output_peephole, next_c);
  activate_gate(program, step.output, next_c, next_h);
  binary(program, Algorithm::binary_mul, next_h, output, next_h);
}

void run_lstm(Program& program, const LstmRun& run, const View& all_h, const View& last_c) {
  const ops::LstmStep& step = run.gates.step;
  const bool fits_primitive = step.has_default_activations() && !step.clip && !step.input_forget && !run.x.empty();
  (fits_primitive ? run_primitive : run_step_by_step)(program, run, all_h, last_c);
}

}  // namespace assay::onednn
