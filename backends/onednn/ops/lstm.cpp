#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/gru_run.h"
#include "backends/onednn/primitives/lstm_run.h"
#include "backends/onednn/primitives/pointwise.h"

namespace assay::onednn {
namespace {

using ops::LSTM;

constexpr Counter item = Counter::first;
constexpr Counter step = Counter::second;

// Of [T,B,H], the rows from each item's length on.
void clear_past_lengths(Program& program, const View& sequence, const View& lengths) {
  const auto each_row = [steps = sequence.shape[0]](const Ints& length, const Pass& pass) {
    for (int64_t b = 0; b < std::ssize(length); ++b) {
      for (int64_t t = length[b]; t < steps; ++t) pass({b, t});
    }
  };
  program.loop(each_row, lengths, [&] { fill(program, sequence.at(0, step).at(0, item), 0); });
}

// From states [T,B,H] to each item's last one, [B,H].
void take_final_state(Program& program, const View& states, const std::optional<View>& lengths, const View& to) {
  if (!lengths) return copy(program, states.at(0, states.shape[0] - 1), to);
  fill(program, to, 0);
  const auto each_item = [](const Ints& length, const Pass& pass) {
    for (int64_t b = 0; b < std::ssize(length); ++b) {
      if (length[b] > 0) pass({b, length[b] - 1});
    }
  };
  program.loop(each_item, lengths, [&] { copy(program, states.at(0, step).at(0, item), to.at(0, item)); });
}

void reverse_time(Program& program, const View& from, const View& to, const std::optional<View>& lengths) {
  if (lengths) return reverse_sequences(program, from, to, *lengths);
  const auto mirrored = [steps = to.shape[0]](const Ints&, const Pass& pass) {
    for (int64_t t = 0; t < steps; ++t) pass({t, steps - 1 - t});
  };
  program.loop(mirrored, std::nullopt, [&] { copy(program, from.at(0, Counter::first), to.at(0, Counter::second)); });
}

// A layer's tensors in f32, seen as time-major whatever its layout. GRU and RNN have the first of LSTM's ports.
struct SequenceTensors {
  View x;
  View w;
  View r;
  std::optional<View> bias;
  std::optional<View> lengths;
  std::optional<View> initial_h;
  std::optional<View> initial_c;
  std::optional<View> peepholes;
  std::optional<View> y;
  std::optional<View> y_h;
  std::optional<View> y_c;

  SequenceTensors(bool batch_major, const Node& node, Program& program)
      : x(program.real_input(LSTM::x)),
        w(program.real_input(LSTM::w)),
        r(program.real_input(LSTM::r)),
        bias(program.optional_real_input(LSTM::bias)),
        initial_h(program.optional_real_input(LSTM::initial_h)),
        initial_c(program.optional_real_input(LSTM::initial_c)),
        peepholes(program.optional_real_input(LSTM::peepholes)) {
    if (node.inputs.has(LSTM::lengths)) lengths = program.input(LSTM::lengths);
    if (node.has_output(LSTM::y)) y = program.real_output(LSTM::y);
    if (node.has_output(LSTM::y_h)) y_h = program.real_output(LSTM::y_h);
    if (node.has_output(LSTM::y_c)) y_c = program.real_output(LSTM::y_c);
    if (!batch_major) return;

    x = dense(program, x.transposed({1, 0, 2}));
    if (y) y = y->transposed({1, 2, 0, 3});
    for (std::optional<View>* state : {&initial_h, &initial_c, &y_h, &y_c}) {
      if (*state) *state = (*state)->transposed({1, 0, 2});
    }
  }
};

std::optional<View> part_of(const std::optional<View>& view, int64_t d) {
  return view ? std::optional(view->at(0, d)) : view;
}

// Runs direction d forwards over x, and writes every step's h.
using Cell = std::function<void(int64_t d, const View& x, const View& all_h)>;

// Every item runs forwards through all steps, on a reversed input if need be. Lengths only choose among the results.
void plan_direction(Program& program, const Cell& cell, const ops::SequenceSizes& size, const SequenceTensors& tensors,
                    int64_t d) {
  const std::optional<View>& lengths = tensors.lengths;
  const bool backwards = size.runs_backwards(d);
  const View x = backwards ? program.temporary(tensors.x.shape) : tensors.x;
  if (backwards) reverse_time(program, tensors.x, x, lengths);

  const bool writes_y_directly = tensors.y && !backwards && tensors.y->at(1, d).is_dense();
  const View all_h = writes_y_directly ? tensors.y->at(1, d) : program.temporary({size.steps, size.batch, size.hidden});
  cell(d, x, all_h);

  if (tensors.y_h) take_final_state(program, all_h, lengths, tensors.y_h->at(0, d));
  if (!tensors.y) return;
  const View y = tensors.y->at(1, d);
  if (backwards) {
    reverse_time(program, all_h, y, lengths);
  } else if (!writes_y_directly) {
    copy(program, all_h, y);
  }
  if (lengths) clear_past_lengths(program, y, *lengths);
}

void plan_sequence(Program& program, const ops::SequenceSizes& size, const SequenceTensors& tensors, const Cell& cell) {
  if (size.steps == 0 || size.batch == 0) {
    if (tensors.y_h) fill(program, *tensors.y_h, 0);
    if (tensors.y_c) fill(program, *tensors.y_c, 0);
    return;
  }
  for (int64_t d = 0; d < size.directions(); ++d) plan_direction(program, cell, size, tensors, d);
}

void plan_lstm(const LSTM& op, const Node& node, Program& program) {
  const ops::SequenceSizes size = op.sizes(node.inputs);
  const SequenceTensors tensors(op.batch_major, node, program);
  plan_sequence(program, size, tensors, [&](int64_t d, const View& x, const View& all_h) {
    LstmRun run{.gates = {op.step(d), ops::GateBlocks::of(ops::GateOrder::iofc), part_of(tensors.peepholes, d)},
                .x = x,
                .w = tensors.w.at(0, d),
                .r = tensors.r.at(0, d),
                .initial_h = part_of(tensors.initial_h, d),
                .initial_c = part_of(tensors.initial_c, d),
                .lengths = tensors.lengths};
    if (tensors.bias) {
      const View halves = tensors.bias->at(0, d).split(0, {2, run.r.shape[0]});
      run.bias = program.temporary({run.r.shape[0]});
      binary(program, Algorithm::binary_add, halves.at(0, 0), halves.at(0, 1), *run.bias);
    }
    const View last_c = program.temporary({tensors.lengths && tensors.y_c ? size.steps : 1, size.batch, size.hidden});
    run_lstm(program, run, all_h, last_c);
    if (tensors.y_c) take_final_state(program, last_c, tensors.lengths, tensors.y_c->at(0, d));
  });
}

void plan_recurrence(const ops::Recurrence& op, const Node& node, Program& program) {
  const SequenceTensors tensors(op.batch_major, node, program);
  plan_sequence(program, op.sizes(node.inputs), tensors, [&](int64_t d, const View& x, const View& all_h) {
    const GruRun run{
        op.step(d), x, tensors.w.at(0, d), tensors.r.at(0, d), part_of(tensors.bias, d), part_of(tensors.initial_h, d)};
    run_gru(program, op, run, all_h);
  });
}

void plan_lstm_cell(const ops::LSTMCell& op, const Node& node, Program& program) {
  using ops::LSTMCell;
  const View x = program.real_input(LSTMCell::x);
  const View h = program.real_input(LSTMCell::h);
  if (h.empty()) return;
  const View weights = program.real_input(LSTMCell::weights);
  const LstmRun run{.gates = {op.step(), ops::GateBlocks::of(op.gate_order)},
                    .x = x.reshaped(with_leading_ones(x.shape, 3)),
                    .w = weights.range(1, 0, x.shape[1]),
                    .r = weights.range(1, x.shape[1], h.shape[1]),
                    .bias = program.optional_real_input(LSTMCell::bias),
                    .initial_h = h,
                    .initial_c = program.real_input(LSTMCell::c)};
  const auto next = [&](size_t port) {
    const View state = node.has_output(port) ? program.real_output(port) : program.temporary(h.shape);
    return state.reshaped(with_leading_ones(h.shape, 3));
  };
  const View next_h = next(LSTMCell::next_h);
  run_lstm(program, run, next_h, next(LSTMCell::next_c));
}

void plan_lstm_gates(const ops::LSTMGates& op, const Node&, Program& program) {
  using ops::LSTMGates;
  const View inputs = program.real_input(LSTMGates::gates);
  const View c = program.real_input(LSTMGates::c);
  const LstmGates gates{op.step, ops::GateBlocks::of(op.gate_order), program.optional_real_input(LSTMGates::peepholes)};
  const View states = program.temporary({2, c.shape[0], c.shape[1]});
  lstm_gates(program, gates, inputs, c, states.at(0, 0), states.at(0, 1));
  copy(program, states.transposed({1, 0, 2}), program.real_output().split(1, {2, c.shape[1]}));
}

}  // namespace

void add_lstm(Planners& planners) {
  planners.add(plan_lstm);
  planners.add(plan_recurrence);
  planners.add(plan_lstm_cell);
  planners.add(plan_lstm_gates);
}

}  // namespace assay::onednn
