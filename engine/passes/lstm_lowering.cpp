#include "engine/passes/lstm_lowering.h"

#include "engine/backend/engine_ops.h"
#include "engine/graph/builder.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/shaping.h"
#include "engine/ops/transpose.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

using Slots = GraphBuilder::Slots;
using ops::LSTM;

struct States {
  OutputSlot h;
  OutputSlot c;
};

// What all steps of one direction share.
struct Cell {
  ops::LSTMGates gates;
  OutputSlot weights;
  OutputSlot bias;
  OutputSlot peepholes;
  OutputSlot ones;  // [B,1], if the weights end in a column of biases.

  States step(GraphBuilder& builder, OutputSlot x, States before) const {
    Slots row{x, before.h};
    if (ones) row.push_back(ones);
    const OutputSlot sums = builder.add(ops::Gemm{.transpose_b = true}, {add_concat(builder, row, 1), weights, bias});
    const Slots after = add_even_split(builder, builder.add(gates, {sums, before.c, peepholes}), 1, 2);
    return {after[0], after[1]};
  }
};

Slots lower_cell(GraphBuilder& builder, const Layer& layer, const ops::LSTMCell& op) {
  using Op = ops::LSTMCell;
  const Cell cell{{op.gate_order, op.step()}, layer.source(Op::weights), layer.source(Op::bias)};
  const States after = cell.step(builder, layer.source(Op::x), {layer.source(Op::h), layer.source(Op::c)});
  return {after.h, after.c};
}

// What the static and the dynamic lowering know of their layer.
class SequenceLowering {
 public:
  SequenceLowering(GraphBuilder& builder, const Layer& layer, const LSTM& op)
      : builder_(builder), layer_(layer), op_(op), size_(op.sizes(builder.graph().operands(layer.id()))) {}

 protected:
  bool is_read(size_t output) const { return !builder_.graph().consumers({layer_.id(), output}).empty(); }

  GraphBuilder& builder_;
  const Layer& layer_;
  const LSTM& op_;
  ops::SequenceSizes size_;
};

// Seen as a matrix, each of the layer's tensors is its [B,n] blocks stacked in rows if it is time-major, and side by
// side if it is batch-major. So neither layout needs a transpose.
class StaticLowering : SequenceLowering {
 public:
  using SequenceLowering::SequenceLowering;

  Slots run() {
    if (size_.steps == 0) return zero_outputs();
    const int64_t directions = size_.directions();
    const Slots x = blocks_of(layer_.source(LSTM::x), size_.steps, size_.input);
    const Slots initial_h = initial_states(LSTM::initial_h);
    const Slots initial_c = initial_states(LSTM::initial_c);
    const std::vector<Cell> cells = make_cells();

    std::array<Slots, 3> blocks{Slots(size_.steps * directions)};
    for (int64_t d = 0; d < directions; ++d) {
      States states{initial_h[d], initial_c[d]};
      for (int64_t step = 0; step < size_.steps; ++step) {
        const int64_t t = size_.runs_backwards(d) ? size_.steps - 1 - step : step;
        states = cells[d].step(builder_, x[t], states);
        blocks[LSTM::y][t * directions + d] = states.h;
      }
      blocks[LSTM::y_h].push_back(states.h);
      blocks[LSTM::y_c].push_back(states.c);
    }

    Slots outputs(blocks.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!is_read(i)) continue;
      const OutputSlot matrix = add_concat(builder_, blocks[i], block_axis());
      outputs[i] = add_reshape(builder_, matrix, builder_.shape({layer_.id(), i}));
    }
    return outputs;
  }

 private:
  int64_t block_axis() const { return size_.batch_major ? 1 : 0; }
  DType dtype() const { return builder_.type(layer_.source(LSTM::x)).dtype; }

  Slots zero_outputs() {
    Slots outputs(layer_.output_count());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_read(i)) outputs[i] = add_zeros(builder_, builder_.type({layer_.id(), i}));
    }
    return outputs;
  }

  Slots blocks_of(OutputSlot tensor, int64_t count, int64_t width) {
    Shape matrix{size_.batch, width};
    matrix[block_axis()] *= count;
    return add_even_split(builder_, add_reshape(builder_, tensor, matrix), block_axis(), count);
  }

  Slots initial_states(size_t input) {
    if (layer_.source(input)) return blocks_of(layer_.source(input), size_.directions(), size_.hidden);
    Slots zeros(size_.directions(), add_zeros(builder_, {dtype(), {size_.batch, size_.hidden}}));
    return zeros;
  }

  // `count` tensors of `shape`, which lie one after another in an input; absent ones if it is absent.
  Slots parts_of(size_t input, int64_t count, Shape shape) {
    if (!layer_.source(input)) return Slots(count);
    shape[0] *= count;
    return add_even_split(builder_, add_reshape(builder_, layer_.source(input), shape), 0, count);
  }

  std::vector<Cell> make_cells() {
    const int64_t directions = size_.directions();
    const int64_t rows = 4 * size_.hidden;
    const Slots w = parts_of(LSTM::w, directions, {rows, size_.input});
    const Slots r = parts_of(LSTM::r, directions, {rows, size_.hidden});
    const Slots biases = parts_of(LSTM::bias, 2 * directions, {rows});
    const Slots peepholes = parts_of(LSTM::peepholes, directions, {3 * size_.hidden});

    std::vector<Cell> cells;
    for (int64_t d = 0; d < directions; ++d) {
      Cell cell{.gates = {ops::GateOrder::iofc, op_.step(d)}, .peepholes = peepholes[d]};
      Slots columns{w[d], r[d]};
      if (biases[0] && size_of(dtype()) > 2) {
        cell.bias = builder_.add(ops::add, {biases[2 * d], biases[2 * d + 1]});
      } else if (biases[0]) {
        // Their sum would be rounded to 16 bits, so one of the two joins the product.
        columns.push_back(add_reshape(builder_, biases[2 * d], {rows, 1}));
        cell.bias = biases[2 * d + 1];
        cell.ones =
            builder_.constant(Tensor::of_reals({dtype(), {size_.batch, 1}}, std::vector<double>(size_.batch, 1)));
      }
      cell.weights = add_concat(builder_, columns, 1);
      cells.push_back(cell);
    }
    return cells;
  }
};

class DynamicLowering : SequenceLowering {
 public:
  using SequenceLowering::SequenceLowering;

  Slots run() {
    const std::vector<Slots> inputs = inputs_by_direction();
    std::array<Slots, 3> parts;
    for (int64_t d = 0; d < size_.directions(); ++d) {
      const Slots outputs = run_direction(d, inputs[d]);
      for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(outputs[i]);
    }

    Slots outputs(parts.size());
    if (is_read(LSTM::y)) outputs[LSTM::y] = swapped(add_concat(builder_, parts[LSTM::y], 2), {1, 2, 0, 3});
    for (const size_t state : {LSTM::y_h, LSTM::y_c}) {
      if (is_read(state)) outputs[state] = swapped(add_concat(builder_, parts[state], 1), {1, 0, 2});
    }
    return outputs;
  }

 private:
  // Between the layer's own layout and batch-major.
  OutputSlot swapped(OutputSlot tensor, Permutation perm) {
    return size_.batch_major ? tensor : builder_.add(ops::Transpose{std::move(perm)}, {tensor});
  }

  std::vector<Slots> inputs_by_direction() {
    Slots shared = layer_.sources();
    shared[LSTM::x] = swapped(shared[LSTM::x], {1, 0, 2});
    std::vector<Slots> inputs(size_.directions(), shared);
    for (const size_t input : {LSTM::w, LSTM::r, LSTM::bias, LSTM::initial_h, LSTM::initial_c, LSTM::peepholes}) {
      if (!shared[input]) continue;
      const bool is_state = input == LSTM::initial_h || input == LSTM::initial_c;
      const OutputSlot whole = is_state ? swapped(shared[input], {1, 0, 2}) : shared[input];
      const Slots parts = add_even_split(builder_, whole, is_state ? 1 : 0, size_.directions());
      for (size_t d = 0; d < parts.size(); ++d) inputs[d][input] = parts[d];
    }
    return inputs;
  }

  Slots run_direction(int64_t d, Slots inputs) {
    LSTM forward = op_;
    forward.direction = ops::Direction::forward;
    forward.batch_major = true;
    if (!op_.functions.activations.empty()) {
      const ops::LstmStep step = op_.step(d);
      forward.functions = ops::GateFunctions::of(std::array{step.gate, step.candidate, step.output}, step.clip);
    }
    if (!size_.runs_backwards(d)) return builder_.add_multi(forward, inputs);

    const ops::ReverseSequence reverse{.batch_axis = 0, .time_axis = 1};
    const OutputSlot lengths = wide_lengths();
    inputs[LSTM::x] = builder_.add(reverse, {inputs[LSTM::x], lengths});
    Slots outputs = builder_.add_multi(forward, inputs);
    if (is_read(LSTM::y)) outputs[LSTM::y] = builder_.add(reverse, {outputs[LSTM::y], lengths});
    return outputs;
  }

  OutputSlot wide_lengths() {
    const OutputSlot lengths = layer_.source(LSTM::lengths);
    const std::optional<Tensor>& value = builder_.graph().tensor(lengths).value;
    return value ? builder_.constant(ops::WidenLengths::apply(*value))
                 : builder_.add(ops::WidenLengths{size_.steps}, {lengths});
  }
};

Slots lowered_outputs(GraphBuilder& builder, const Layer& layer) {
  if (const auto* cell = layer.op.as<ops::LSTMCell>()) return lower_cell(builder, layer, *cell);
  const LSTM& op = *layer.op.as<LSTM>();
  return layer.source(LSTM::lengths) ? DynamicLowering(builder, layer, op).run()
                                     : StaticLowering(builder, layer, op).run();
}

}  // namespace

bool can_lower(const Operator& op) { return op.is<LSTM>() || op.is<ops::LSTMCell>(); }

void lower_lstm(Graph& graph, LayerId id) {
  const Layer& layer = graph.layer(id);
  GraphBuilder builder(graph, layer);
  const auto first_part = static_cast<LayerId>(graph.id_limit());
  const Slots outputs = lowered_outputs(builder, layer);
  for (LayerId part = first_part; part < graph.id_limit(); ++part) graph.layer(part).name = layer.name;
  replace_layer(graph, id, outputs);
}

}  // namespace assay
