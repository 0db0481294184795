// What the kernels of recurrent layers share. They run once for each step, with a team for each hidden unit of every
// direction and batch item.

Value clipped(const Cell* cell, Value x) { return bounded(x, -cell->clip, cell->clip); }

// Unlike the operator of that name, a recurrent layer's ThresholdedRelu passes an input equal to alpha.
Value activate_gate(Activation activation, Value x) {
  return activation.kind == THRESHOLDED_RELU && x == activation.alpha ? x : activate(activation, x);
}

int row_at(RowSteps steps, int time, int direction, int item) {
  return time * steps.time + direction * steps.direction + item * steps.item;
}

typedef struct {
  bool exists;
  bool is_running;  // False past its item's length, where Y is zero.
  int index;
  int direction;
  int length;
  int x_row;
  int first_state;  // Of its item's row in a state.
  int y;
} Unit;

Unit unit_at(const Sequence* sequence, global const int* lengths, int hidden, int direction, int item, int index,
             int step) {
  Unit unit;
  unit.exists = direction < sequence->directions && item < sequence->batch && index < hidden;
  unit.index = index;
  unit.direction = unit.exists ? direction : 0;
  unit.length = lengths && unit.exists ? lengths[item] : sequence->steps;
  unit.is_running = unit.exists && step < unit.length;
  const int time = unit.is_running && (sequence->reverse || unit.direction == 1) ? unit.length - 1 - step : step;
  unit.x_row = row_at(sequence->x, time, 0, item);
  unit.first_state = row_at(sequence->state, 0, unit.direction, item) * hidden;
  unit.y = row_at(sequence->y, time, unit.direction, item) * hidden + unit.index;
  return unit;
}

Unit unit_of(const Sequence* sequence, global const int* lengths, int hidden, Team team, int step) {
  // The items vary fastest, so that neighbouring teams read the same weights.
  const int row = team.index / sequence->batch;
  return unit_at(sequence, lengths, hidden, row / hidden, team.index % sequence->batch, row % hidden, step);
}
