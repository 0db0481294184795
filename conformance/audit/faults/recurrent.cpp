#include <algorithm>

#include "conformance/audit/emulation/number.h"
#include "conformance/audit/faults/families.h"
#include "engine/ops/gru.h"
#include "engine/ops/lstm.h"
#include "engine/tensor/half.h"
// After the number type, which its templates must see.
#include "backends/reference/kernels/lstm.h"

namespace assay::audit {
namespace {

using ops::Direction;
using ops::LSTM;
using ops::SequenceSizes;

SequenceSizes sizes_at(const Site& site) {
  const auto* lstm = site.node.op.as<LSTM>();
  return lstm != nullptr ? lstm->sizes(site.node.inputs) : site.op<ops::Recurrence>().sizes(site.node.inputs);
}

int64_t length_of(const Launch& launch, int64_t item) {
  return launch.site.node.inputs.has(LSTM::lengths) ? launch.inputs[LSTM::lengths].integer(item)
                                                    : sizes_at(launch.site).steps;
}

bool goes_backwards(const Site& site) { return sizes_at(site).direction != Direction::forward; }
bool goes_both_ways(const Site& site) { return sizes_at(site).direction == Direction::bidirectional; }

// The ports of the initial states that the layer has.
std::vector<size_t> given_states(const Launch& launch) {
  std::vector<size_t> ports{LSTM::initial_h, LSTM::initial_c};
  std::erase_if(ports, [&](size_t port) { return !launch.site.node.inputs.has(port); });
  return ports;
}

// Calls visit(output, the offset of one of its rows, step or -1, direction, item) for the outputs that are asked for.
void for_each_row(const Launch& launch, const std::function<void(size_t, int64_t, int64_t, int64_t, int64_t)>& visit) {
  const SequenceSizes size = sizes_at(launch.site);
  const Node& node = launch.site.node;
  for_each_index({size.directions(), size.batch}, [&](const Ints& index, int64_t /*position*/) {
    const int64_t d = index[0];
    const int64_t b = index[1];
    for (int64_t t = 0; node.has_output(LSTM::y) && t < size.steps; ++t)
      visit(LSTM::y, size.y_offset(t, d, b), t, d, b);
    for (const size_t state : {LSTM::y_h, LSTM::y_c}) {
      if (node.has_output(state)) visit(state, size.state_offset(d, b), -1, d, b);
    }
  });
}

Tensors read_as_time_major(Launch& launch) {
  const SequenceSizes size = sizes_at(launch.site);
  launch.inputs[LSTM::x] = launch.inputs[LSTM::x].reshaped({size.steps, size.batch, size.input});
  for (const size_t port : given_states(launch)) {
    launch.inputs[port] = launch.inputs[port].reshaped({size.directions(), size.batch, size.hidden});
  }
  return launch.fitted(ignoring({"layout"})(launch));
}

Tensors clip_the_cell(Launch& launch) {
  using reference::Emulated;
  const LSTM& op = launch.site.op<LSTM>();
  const SequenceSizes size = sizes_at(launch.site);
  reference::Call call(launch.site.node, launch.inputs);
  reference::Emulation numbers({}, call);
  const std::span<const Emulated> peepholes = numbers.read(LSTM::peepholes);
  const size_t count = peepholes.size() / size.directions();
  reference::SequenceRun<Emulated> sequence(call, numbers, size, 4, 2);
  sequence.run([&](int64_t d, std::span<const Emulated> x, auto& states) {
    ops::LstmStep step = op.step(d);
    const double bound = std::exchange(step.clip, std::nullopt).value();
    const reference::LstmStepper<Emulated> stepper(call, step, ops::GateOrder::iofc, size.hidden,
                                                   peepholes.subspan(d * count, count));
    const std::vector<Emulated> h = states[0];
    for (int64_t unit = 0; unit < size.hidden; ++unit) {
      const auto next =
          stepper.advance([&](int64_t row) { return sequence.gate_input(d, row, x, h); }, unit, states[1][unit]);
      states[0][unit] = next.h;
      states[1][unit] = reference::clamped(next.c, -bound, bound);
    }
  });
  return call.outputs;
}

// The backward direction reads step `read(t, length, steps)` in place of t, and with `moves_y` writes there too.
FaultyKernel misreading_backwards(int64_t (*read)(int64_t, int64_t, int64_t), bool moves_y) {
  return [=](Launch& launch) {
    const SequenceSizes size = sizes_at(launch.site);
    Tensors outputs = launch.right();
    const Tensor x = launch.inputs[LSTM::x];
    for (int64_t b = 0; b < size.batch; ++b) {
      const int64_t length = length_of(launch, b);
      for (int64_t t = 0; t < length; ++t) {
        copy_elements(launch.inputs[LSTM::x], size.x_offset(t, b), x, size.x_offset(read(t, length, size.steps), b),
                      size.input);
      }
    }
    const Tensors misread = launch.right();
    for_each_row(launch, [&](size_t output, int64_t row, int64_t t, int64_t d, int64_t b) {
      const int64_t length = length_of(launch, b);
      const int64_t from = moves_y && t >= 0 && t < length ? size.y_offset(read(t, length, size.steps), d, b) : row;
      if (size.runs_backwards(d)) copy_elements(outputs[output], row, misread[output], from, size.hidden);
    });
    return outputs;
  };
}

int64_t mirrored(int64_t t, int64_t length, int64_t /*steps*/) { return length - 1 - t; }
int64_t from_padded_end(int64_t t, int64_t length, int64_t steps) { return t + steps - length; }

Tensors share_first_state(Launch& launch) {
  const SequenceSizes size = sizes_at(launch.site);
  for (const size_t port : given_states(launch)) {
    Tensor& state = launch.inputs[port];
    for (int64_t b = 0; b < size.batch; ++b) {
      copy_elements(state, size.state_offset(1, b), state, size.state_offset(0, b), size.hidden);
    }
  }
  return launch.right();
}

Tensors repeat_first_sequence(Launch& launch) {
  const SequenceSizes size = sizes_at(launch.site);
  Tensors outputs = launch.right();
  for_each_row(launch, [&](size_t output, int64_t row, int64_t t, int64_t d, int64_t b) {
    const int64_t first = t < 0 ? size.state_offset(d, 0) : size.y_offset(t, d, 0);
    if (b > 0) copy_elements(outputs[output], row, outputs[output], first, size.hidden);
  });
  return outputs;
}

// Leaves the rows of Y untouched for which `is_skipped(t, the item's length, the longest length)` holds.
FaultyKernel skipping_rows(bool (*is_skipped)(int64_t, int64_t, int64_t)) {
  return [=](Launch& launch) {
    Tensors outputs = launch.right();
    if (!launch.site.node.has_output(LSTM::y)) return outputs;
    const Tensor before = launch.unwritten(LSTM::y);
    const int64_t longest = std::ranges::max(launch.inputs[LSTM::lengths].integers());
    const int64_t hidden = sizes_at(launch.site).hidden;
    for_each_row(launch, [&](size_t output, int64_t row, int64_t t, int64_t /*d*/, int64_t b) {
      if (t >= 0 && is_skipped(t, length_of(launch, b), longest))
        copy_elements(outputs[output], row, before, row, hidden);
    });
    return outputs;
  };
}

Tensors continue_from_last_run(Launch& launch) {
  Tensors& last = launch.remains.last_outputs[launch.site.layer.id()];
  if (!last.empty()) launch.inputs[LSTM::initial_h] = last[LSTM::y_h];
  return last = launch.as(launch.site.node.op);
}

Tensors fill_one_direction(Launch& launch) {
  for (const size_t port : {LSTM::w, LSTM::r, LSTM::bias}) {
    const std::span<std::byte> bytes = launch.inputs[port].mutable_bytes();
    std::ranges::fill(bytes.subspan(bytes.size() / 2), std::byte{0});
  }
  return launch.right();
}

Tensors round_lengths(Launch& launch) {
  Tensor& lengths = launch.inputs[LSTM::lengths];
  for (int64_t b = 0; b < lengths.size(); ++b) {
    const auto rounded = static_cast<int64_t>(decode_f16(encode_f16(lengths.real(b))));
    lengths.set_integer(b, std::min(rounded, sizes_at(launch.site).steps));
  }
  return launch.right();
}

// Reads ONNX's iofc as ifoc.
Tensors swap_gates(Launch& launch) {
  const SequenceSizes size = sizes_at(launch.site);
  for (const size_t port : {LSTM::w, LSTM::r, LSTM::bias}) {
    const auto blocks = static_cast<size_t>(size.directions() * (port == LSTM::bias ? 8 : 4));
    const std::span<std::byte> bytes = launch.inputs[port].mutable_bytes();
    const size_t block = bytes.size() / blocks;
    for (size_t first = 0; first < blocks; first += 4) {
      std::ranges::swap_ranges(bytes.subspan((first + 1) * block, block), bytes.subspan((first + 2) * block, block));
    }
  }
  return launch.right();
}

Tensors return_h_for_c(Launch& launch) {
  Tensors outputs = launch.as(launch.site.node.op);
  outputs[LSTM::y_c] = outputs[LSTM::y_h];
  return outputs;
}

void add_recurrent_traps(Faults& all) {
  const auto trap = [&](const Strings& ops, Fault fault) {
    fault.family = Family::trap;
    plant(all, ops, std::move(fault));
  };
  const auto is_dynamic_pair = [](const Site& site) {
    return goes_both_ways(site) && site.node.inputs.has(LSTM::lengths);
  };
  trap({"LSTM"}, {.kind = "second-weights-unfilled", .applies = is_dynamic_pair, .run = fill_one_direction});
  trap(
      {"LSTM"},
      {.kind = "second-direction-unreversed", .applies = is_dynamic_pair, .run = misreading_backwards(mirrored, true)});
  trap({"LSTM"},
       {.kind = "lengths-rounded",
        .applies = [](const Site& site) { return site.dtype() == DType::f16 && site.node.inputs.has(LSTM::lengths); },
        .run = round_lengths,
        .needs_size = true});
  trap({"LSTM", "LSTMCell"},
       {.kind = "gate-options-lost", .run = ignoring({"clip", "activations", "activation_alpha", "activation_beta"})});
  trap({"LSTM"}, {.kind = "gate-order-confused", .run = swap_gates});
  trap({"LSTM"},
       {.kind = "output-slots-confused",
        .applies = [](const Site& site) { return !site.node.has_output(LSTM::y_h) && site.node.has_output(LSTM::y_c); },
        .run = return_h_for_c});
}

}  // namespace

void add_recurrent_faults(Faults& all) {
  const Strings both{"LSTM", "GRU"};
  const Applies has_lengths = has("sequence_lens");
  plant(all, both, {.kind = "rnn-layout-ignored", .applies = has("layout"), .run = read_as_time_major});
  plant(all, both,
        {"rnn-option-ignored", "", "activations", has("activations"),
         ignoring({"activations", "activation_alpha", "activation_beta"})});
  plant(all, both, {"rnn-option-ignored", "", "clip", has("clip"), ignoring({"clip"})});
  all.push_back({"rnn-option-ignored", "LSTM", "input_forget", has("input_forget"), ignoring({"input_forget"})});
  all.push_back({"rnn-clip-misplaced", "LSTM", "", has("clip"), clip_the_cell});
  plant(all, both, {"rnn-backward-wrong", "", "forwards", goes_backwards, misreading_backwards(mirrored, true)});
  plant(all, both,
        {"rnn-backward-wrong", "", "padded-end", goes_backwards, misreading_backwards(from_padded_end, false)});
  plant(all, both, {.kind = "rnn-state-slice", .applies = goes_both_ways, .run = share_first_state});
  plant(all, both, {.kind = "first-batch-only", .run = repeat_first_sequence});
  plant(all, both,
        {.kind = "rnn-tail-unwritten",
         .applies = has_lengths,
         .run = skipping_rows([](int64_t t, int64_t /*length*/, int64_t longest) { return t >= longest; })});
  plant(all, both,
        {.kind = "zero-length-skipped",
         .applies = has_lengths,
         .run =
             skipping_rows([](int64_t /*t*/, int64_t length, int64_t longest) { return length == 0 && longest > 0; })});
  plant(all, both,
        {.kind = "stale-state-second-run",
         .applies = [](const Site& site) { return !site.node.inputs.has(LSTM::initial_h); },
         .run = continue_from_last_run});
  add_recurrent_traps(all);
}

}  // namespace assay::audit
