// GRU and RNN. The halves of each gate's input stay apart, since a GRU's reset may scale one of them.
enum { FROM_X, FROM_H, HALVES };

// One lane's share of a vector's product with a row of weights.
Value lane_product(global const Stored* weights, int row, global const Stored* vector, int first, int count, Team team,
                   int lanes) {
  Value sum = 0;
  for (int i = team.lane; i < count; i += lanes) sum += load(vector, first + i) * load(weights, row * count + i);
  return sum;
}

// `projected` and `carried_h` are as in lstm_step. With `reset_h`, a step takes two runs, since every candidate reads
// all of r*h: the first run only fills that buffer.
kernel void gru_step(global const Stored* x, global const Stored* w, global const Stored* r, global const Stored* bias,
                     global const int* lengths, global const Stored* initial_h, global const Stored* projected,
                     global Stored* carried_h, global Stored* reset_h, global Stored* y, global Stored* y_h, int gates,
                     Sequence sequence, Cell first_cell, Cell second_cell, int run) {
  local Value parts[GRU_GATES][HALVES][GROUP_SIZE];
  const int hidden = first_cell.hidden;
  const int units = sequence.directions * sequence.batch * hidden;
  const int step = reset_h ? run / 2 : run;
  const bool only_resets = reset_h && run % 2 == 0;
  const Team team = team_of(sequence.lanes);
  const Unit unit = unit_of(&sequence, lengths, hidden, team, step);
  global const Stored* h = step > 0 ? carried_h + step % 2 * units : initial_h;

  for (int g = 0; g < gates; ++g) {
    const bool is_needed = unit.is_running && (!reset_h || only_resets == (g == RESET_GATE));
    const int row = (unit.direction * gates + g) * hidden + unit.index;
    global const Stored* state = reset_h && g == NEW_GATE ? reset_h : h;
    parts[g][FROM_X][team.first + team.lane] = lane_product(
        w, row, x, unit.x_row * sequence.input, is_needed && !projected ? sequence.input : 0, team, sequence.lanes);
    parts[g][FROM_H][team.first + team.lane] =
        lane_product(r, row, state, unit.first_state, is_needed && state ? hidden : 0, team, sequence.lanes);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!unit.exists || team.lane != 0) return;

  const int state = unit.first_state + unit.index;
  Value next = 0;
  if (unit.is_running) {
    Value inputs[GRU_GATES][HALVES];
    for (int i = 0; i < gates * HALVES; ++i) {
      const int g = i / HALVES;
      const int side = i % HALVES;
      Value sum = bias ? load(bias, ((unit.direction * HALVES + side) * gates + g) * hidden + unit.index) : 0;
      for (int lane = 0; lane < sequence.lanes; ++lane) sum += parts[g][side][team.first + lane];
      if (projected && side == FROM_X) {
        sum += load(projected, ((unit.x_row * sequence.directions + unit.direction) * gates + g) * hidden + unit.index);
      }
      inputs[g][side] = sum;
    }
    const Cell cell = unit.direction == 0 ? first_cell : second_cell;
    const Value first = clipped(&cell, inputs[0][FROM_X] + inputs[0][FROM_H]);
    next = activate_gate(gates == 1 ? cell.candidate : cell.gate, first);
    if (gates > 1) {
      const Value previous = h ? load(h, state) : 0;
      const Value reset =
          activate_gate(cell.gate, clipped(&cell, inputs[RESET_GATE][FROM_X] + inputs[RESET_GATE][FROM_H]));
      if (only_resets) store(reset_h, state, reset * previous);
      const Value input = inputs[NEW_GATE][FROM_X] + (reset_h ? 1 : reset) * inputs[NEW_GATE][FROM_H];
      next = (1 - next) * activate_gate(cell.candidate, clipped(&cell, input)) + next * previous;
    }
  }
  if (only_resets) return;

  if (y) store(y, unit.y, next);
  if (step + 1 < unit.length) store(carried_h, (step + 1) % 2 * units + state, next);
  if (y_h && step == max(unit.length - 1, 0)) store(y_h, state, next);
}
