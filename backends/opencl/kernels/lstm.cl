typedef struct {
  Value h;
  Value c;
} State;

// One hidden unit's step. Its peepholes start at `first`, in the order input, output, forget.
State advance(const Cell* cell, const Value* gates, Value c, global const Stored* peepholes, int first) {
  Value input = gates[INPUT_GATE];
  Value forget = gates[FORGET_GATE];
  Value output = gates[OUTPUT_GATE];
  if (peepholes) {
    input += load(peepholes, first) * c;
    forget += load(peepholes, first + 2 * cell->hidden) * c;
  }
  input = activate_gate(cell->gate, clipped(cell, input));
  forget = cell->input_forget ? 1 - input : activate_gate(cell->gate, clipped(cell, forget));

  State next;
  next.c = forget * c + input * activate_gate(cell->candidate, clipped(cell, gates[CANDIDATE_GATE]));
  if (peepholes) output += load(peepholes, first + cell->hidden) * next.c;
  next.h = activate_gate(cell->gate, clipped(cell, output)) * activate_gate(cell->output, next.c);
  return next;
}

kernel void lstm_gates(global const Stored* inputs, global const Stored* c, global const Stored* peepholes,
                       global Stored* states, Cell cell, int count) {
  const int id = get_global_id(0);
  if (id >= count) return;
  const int item = id / cell.hidden;
  const int unit = id % cell.hidden;
  Value gates[GATES];
  for (int g = 0; g < GATES; ++g) gates[g] = load(inputs, (item * GATES + cell.blocks[g]) * cell.hidden + unit);

  const State next = advance(&cell, gates, load(c, id), peepholes, unit);
  store(states, 2 * item * cell.hidden + unit, next.h);
  store(states, (2 * item + 1) * cell.hidden + unit, next.c);
}

// Those of a step of every direction and batch item. `projected`, if there is one, already holds every row of x times
// w. The states rest in `carried_h` and `carried_c` between steps. The first has two halves that take turns, since
// every unit reads all of h.
#define STEP_PARAMETERS                                                                                     \
  global const Stored *x, global const Stored *w, global const Stored *r, global const Stored *bias,        \
      global const int *lengths, global const Stored *initial_h, global const Stored *initial_c,            \
      global const Stored *peepholes, global const Stored *projected, global Stored *carried_h,             \
      global Value *carried_c, global Stored *y, global Stored *y_h, global Stored *y_c, Sequence sequence, \
      Cell first_cell, Cell second_cell, int step
#define STEP_ARGUMENTS                                                                                             \
  x, w, r, bias, lengths, initial_h, initial_c, peepholes, projected, carried_h, carried_c, y, y_h, y_c, sequence, \
      first_cell, second_cell, step

int carried_half(const Sequence* sequence, int hidden, int step) {
  return step % 2 * sequence->directions * sequence->batch * hidden;
}

int row_of_gate(const Cell* cell, int direction, int gate, int index) {
  const int block = gate == 0   ? cell->blocks[0]
                    : gate == 1 ? cell->blocks[1]
                    : gate == 2 ? cell->blocks[2]
                                : cell->blocks[3];
  return (direction * GATES + block) * cell->hidden + index;
}

// The rest of a unit's step, once `gates` holds its products.
__attribute__((always_inline)) void finish_step(STEP_PARAMETERS, Unit unit, Value* gates) {
  const int hidden = first_cell.hidden;
  const int state = unit.first_state + unit.index;
  State next = {0, 0};
  if (unit.is_running) {
    const Value c = step > 0 ? carried_c[state] : initial_c ? load(initial_c, state) : 0;
    UNROLLED_ON_GPU for (int g = 0; g < GATES; ++g) {
      const int row = row_of_gate(&first_cell, unit.direction, g, unit.index);
      const int first_bias = row + unit.direction * (sequence.biases - 1) * GATES * hidden;
      const Value from_x = projected ? load(projected, unit.x_row * sequence.directions * GATES * hidden + row) : 0;
      const Value w_bias = sequence.biases > 0 ? load(bias, first_bias) : 0;
      const Value r_bias = sequence.biases > 1 ? load(bias, first_bias + GATES * hidden) : 0;
      gates[g] = gates[g] + from_x + w_bias + r_bias;
    }
    const Cell cell = unit.direction == 0 ? first_cell : second_cell;
    next = advance(&cell, gates, c, peepholes, unit.direction * 3 * hidden + unit.index);
  }

  if (y) store(y, unit.y, next.h);
  if (step + 1 < unit.length) {
    store(carried_h, carried_half(&sequence, hidden, step + 1) + state, next.h);
    carried_c[state] = next.c;
  }
  if (step == max(unit.length - 1, 0)) {
    if (y_h) store(y_h, state, next.h);
    if (y_c) store(y_c, state, next.c);
  }
}

// Adds one lane's share of a vector's products with the four gates' rows of weights.
void add_products(Value* gates, const int* rows, global const Stored* weights, int first_weight, int row_step,
                  global const Stored* vector, int first, int count, int lane, int lanes) {
#ifdef IS_GPU
#pragma unroll 4
#endif
  for (int i = lane; i < count; i += lanes) {
    const Value value = load(vector, first + i);
    UNROLLED for (int g = 0; g < GATES; ++g) gates[g] += value * load(weights, first_weight + rows[g] * row_step + i);
  }
}

// A team for each hidden unit.
kernel void lstm_step(STEP_PARAMETERS) {
  local Wrapping4 parts[GROUP_SIZE];
  const int hidden = first_cell.hidden;
  const Team team = team_of(sequence.lanes);
  const Unit unit = unit_of(&sequence, lengths, hidden, team, step);

  int rows[GATES];
  Value gates[GATES] = {0, 0, 0, 0};
  UNROLLED for (int g = 0; g < GATES; ++g) rows[g] = row_of_gate(&first_cell, unit.direction, g, unit.index);
  if (unit.is_running && !projected) {
    add_products(gates, rows, w, 0, sequence.w_row_step, x, unit.x_row * sequence.input, sequence.input, team.lane,
                 sequence.lanes);
  }
  if (unit.is_running && (step > 0 || initial_h)) {
    add_products(gates, rows, r, sequence.r_first, sequence.r_row_step, step > 0 ? carried_h : initial_h,
                 carried_half(&sequence, hidden, step) + unit.first_state, hidden, team.lane, sequence.lanes);
  }
  parts[team.first + team.lane] = (Wrapping4)(gates[0], gates[1], gates[2], gates[3]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!unit.exists || team.lane != 0) return;

  Wrapping4 sums = 0;
  for (int lane = 0; lane < sequence.lanes; ++lane) sums += parts[team.first + lane];
  unpack(sums, gates);
  finish_step(STEP_ARGUMENTS, unit, gates);
}
