#include "engine/ops/lstm.h"

#include <algorithm>
#include <limits>

#include "backends/opencl/ops/activation.h"
#include "backends/opencl/ops/planners.h"
#include "backends/opencl/ops/product.h"
#include "engine/ops/gru.h"

namespace assay::opencl {
namespace {

Cell cell_of(const ops::LstmStep& step, ops::GateOrder order, int64_t hidden, DType dtype) {
  const ops::GateBlocks blocks = ops::GateBlocks::of(order);
  return {.hidden = narrow(hidden),
          .blocks = {narrow(blocks.forget), narrow(blocks.input), narrow(blocks.candidate), narrow(blocks.output)},
          .gate = activation_of(step.gate, dtype),
          .candidate = activation_of(step.candidate, dtype),
          .output = activation_of(step.output, dtype),
          .clip = step.clip.value_or(std::numeric_limits<float>::infinity()),
          .input_forget = step.input_forget};
}

// With W and R apart, and no bias.
Sequence sequence_of(const ops::SequenceSizes& size, const DeviceTraits& device) {
  ops::SequenceSizes rows = size;
  rows.input = rows.hidden = 1;
  const int64_t units = size.directions() * size.batch * size.hidden;
  return {.steps = narrow(size.steps),
          .batch = narrow(size.batch),
          .input = narrow(size.input),
          .directions = narrow(size.directions()),
          .reverse = size.runs_backwards(0),
          .x = {narrow(rows.x_offset(1, 0)), 0, narrow(rows.x_offset(0, 1))},
          .y = {narrow(rows.y_offset(1, 0, 0)), narrow(rows.y_offset(0, 1, 0)), narrow(rows.y_offset(0, 0, 1))},
          .state = {0, narrow(rows.state_offset(1, 0)), narrow(rows.state_offset(0, 1))},
          .w_row_step = narrow(size.input),
          .r_row_step = narrow(size.hidden),
          .lanes = team_lanes(narrow(units), size.hidden, true, device)};
}

Program program_of(std::string_view file, DType dtype) {
  Program program{{"sequence.cl", file}, dtype};
  if (file == "lstm.cl") program.files.emplace_back("lstm_tiled.cl");
  return program;
}

Launch step_launch(const std::string& cell, std::vector<Argument> buffers, const Sequence& sequence, const Cell& first,
                   const Cell& second, DType dtype) {
  Launch launch{program_of(cell == "lstm" ? "lstm.cl" : "gru.cl", dtype), cell + "_step", std::move(buffers)};
  launch.arguments.insert(launch.arguments.end(), {value(sequence), value(first), value(second), repetition()});
  launch.items = int64_t{sequence.directions} * sequence.batch * first.hidden * sequence.lanes;
  // A sequence without steps still has final states to write.
  launch.repetitions = std::max(sequence.steps, 1);
  return launch;
}

// X times W needs no state, so one tiled product can do it for every step. Returns its buffer, if that pays.
Argument project_inputs(Schedule& schedule, const ops::SequenceSizes& size, int64_t blocks, DType dtype,
                        const DeviceTraits& device) {
  const int64_t rows = size.steps * size.batch;
  const int64_t gates = size.directions() * blocks * size.hidden;
  // A 16-bit result would round the gates' inputs.
  if (size_of(dtype) < 4 || !is_worth_tiling(rows, gates, size.input)) return no_buffer();

  Argument projected = schedule.scratch(narrow(rows * gates) * size_of(dtype));
  schedule.launches.push_back(
      times_transpose(rows, gates, size.input, {input(ops::LSTM::x), input(ops::LSTM::w), projected}, dtype, device));
  schedule.implementation = product_name(schedule.launches.back()) + "+" + schedule.implementation;
  return projected;
}

// Turns the last launch, of lstm_step, into one of lstm_step_tiled.
void tile_steps(Schedule& schedule, const ops::SequenceSizes& size, const DeviceTraits& device) {
  const Walk tiles = Route{{{size.directions(), {1, 0, 0}},
                            {ceil_div(size.hidden, TILE_UNITS), {0, 0, TILE_UNITS}},
                            {ceil_div(size.batch, TILE_ITEMS), {0, TILE_ITEMS, 0}}}}
                         .walk();
  Launch& launch = schedule.launches.back();
  launch.entry += "_tiled";
  launch.arguments.push_back(value(tiles));
  launch.group_size = device.wide_group();
  launch.items = tiles.count * launch.group_size;
  schedule.implementation += "_tiled";
}

Schedule plan_lstm(const ops::LSTM& op, const Node& node, const DeviceTraits& device) {
  const DType dtype = node.inputs.dtype(op.x);
  const ops::SequenceSizes size = op.sizes(node.inputs);
  Sequence sequence = sequence_of(size, device);
  sequence.biases = node.inputs.has(op.bias) ? 2 : 0;
  const auto cell = [&](int64_t d) { return cell_of(op.step(d), ops::GateOrder::iofc, size.hidden, dtype); };

  Schedule schedule{"lstm_step"};
  const size_t units = element_count(size.state_shape());
  const Argument projected = project_inputs(schedule, size, GATES, dtype, device);
  const Argument carried_h = schedule.scratch(2 * units * size_of(dtype));
  const Argument carried_c = schedule.scratch(units * std::max(size_of(dtype), sizeof(float)));
  schedule.launches.push_back(step_launch("lstm",
                                          {input(op.x), input(op.w), input(op.r), input(op.bias), input(op.lengths),
                                           input(op.initial_h), input(op.initial_c), input(op.peepholes), projected,
                                           carried_h, carried_c, output(op.y), output(op.y_h), output(op.y_c)},
                                          sequence, cell(0), cell(size.directions() - 1), dtype));
  const bool fills_tiles = size.batch >= TILE_ITEMS / 4 && size.hidden >= TILE_UNITS;
  if (device.can_tile() && fills_tiles && projected.kind != Argument::Kind::none) tile_steps(schedule, size, device);
  return schedule;
}

Schedule plan_recurrence(const ops::Recurrence& op, const Node& node, const DeviceTraits& device) {
  const DType dtype = node.inputs.dtype(op.x);
  const ops::SequenceSizes size = op.sizes(node.inputs);
  const auto cell = [&](int64_t d) {
    const auto [gate, candidate] = op.step(d);
    return cell_of({gate, candidate, candidate, op.functions.clip}, ops::GateOrder::fico, size.hidden, dtype);
  };

  Schedule schedule{"gru_step"};
  const size_t state_size = element_count(size.state_shape()) * size_of(dtype);
  const bool resets_first = op.is_gated() && !op.linear_before_reset;
  const Argument projected = project_inputs(schedule, size, op.gates(), dtype, device);
  schedule.launches.push_back(step_launch(
      "gru",
      {input(op.x), input(op.w), input(op.r), input(op.bias), input(op.lengths), input(op.initial_h), projected,
       schedule.scratch(2 * state_size), resets_first ? schedule.scratch(state_size) : no_buffer(), output(op.y),
       output(op.y_h), value(narrow(op.gates()))},
      sequence_of(size, device), cell(0), cell(size.directions() - 1), dtype));
  if (resets_first) schedule.launches.back().repetitions *= 2;
  return schedule;
}

// A sequence of one step, whose W and R share their rows.
Schedule plan_cell(const ops::LSTMCell& op, const Node& node, const DeviceTraits& device) {
  const TensorType& x = node.inputs.type(op.x);
  const int64_t hidden = node.inputs.shape(op.h)[1];
  Sequence sequence = sequence_of({1, x.shape[0], x.shape[1], hidden, ops::Direction::forward, false}, device);
  sequence.w_row_step = sequence.r_row_step = narrow(x.shape[1] + hidden);
  sequence.r_first = sequence.input;
  sequence.biases = node.inputs.has(op.bias) ? 1 : 0;

  const Cell cell = cell_of(op.step(), op.gate_order, hidden, x.dtype);
  const Argument none = no_buffer();
  return only(step_launch("lstm",
                          {input(op.x), input(op.weights), input(op.weights), input(op.bias), none, input(op.h),
                           input(op.c), none, none, none, none, none, output(op.next_h), output(op.next_c)},
                          sequence, cell, cell, x.dtype));
}

Schedule plan_gates(const ops::LSTMGates& op, const Node& node, const DeviceTraits&) {
  const TensorType& c = node.inputs.type(op.c);
  const Cell cell = cell_of(op.step, op.gate_order, c.shape[1], c.dtype);
  return only({program_of("lstm.cl", c.dtype),
               "lstm_gates",
               {input(op.gates), input(op.c), input(op.peepholes), output(), value(cell), value(narrow(c.size()))},
               c.size()});
}

}  // namespace

void add_lstm(Planners& planners) {
  planners.add(plan_lstm);
  planners.add(plan_recurrence);
  planners.add(plan_cell);
  planners.add(plan_gates);
}

}  // namespace assay::opencl
