// A work-item for each row along one axis.

// Of a row in a tensor that has `extent` elements on the axis.
int row_start(Rows rows, int row, int extent) { return row / rows.step * rows.step * extent + row % rows.step; }

// A NaN ranks above every number.
bool exceeds(Value a, Value b) { return a > b || (is_nan(a) && !is_nan(b)); }

// Whether element i of the row comes before element j. Of equal ones, the lower index does.
bool precedes(global const Stored* row, int step, bool falls, int i, int j) {
  const Value a = load(row, i * step);
  const Value b = load(row, j * step);
  return exceeds(a, b) ? falls : exceeds(b, a) ? !falls : i < j;
}

int find_extreme(global const Stored* row, Rows rows, bool is_maximum, bool takes_last) {
  int index = 0;
  Value best = load(row, 0);
  for (int i = 1; i < rows.extent; ++i) {
    const Value value = load(row, i * rows.step);
    const Value upper = is_maximum ? value : best;
    const Value lower = is_maximum ? best : value;
    if (takes_last ? exceeds(lower, upper) : !exceeds(upper, lower)) continue;
    index = i;
    best = value;
  }
  return index;
}

kernel void arg_extreme(global const Stored* x, Rows rows, global long* y, int is_maximum, int takes_last) {
  const int id = get_global_id(0);
  if (id < rows.count) y[id] = find_extreme(x + row_start(rows, id, rows.extent), rows, is_maximum, takes_last);
}

kernel void hardmax(global const Stored* x, Rows rows, global Stored* y) {
  const int id = get_global_id(0);
  if (id >= rows.count) return;
  const int first = row_start(rows, id, rows.extent);
  const int peak = find_extreme(x + first, rows, true, false);
  for (int i = 0; i < rows.extent; ++i) store(y, first + i * rows.step, i == peak);
}

// Puts `index` at `place` or below, in a heap whose root comes last in the order.
void sift_down(global int* heap, int size, int place, int index, global const Stored* row, int step, bool falls) {
  for (int child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    if (child + 1 < size && precedes(row, step, falls, heap[child], heap[child + 1])) ++child;
    if (!precedes(row, step, falls, index, heap[child])) break;
    heap[place] = heap[child];
  }
  heap[place] = index;
}

// `heaps` has room for k indices of each row.
kernel void top_k(global const Stored* x, Rows rows, global Stored* values, global long* indices, int k, int falls,
                  global int* heaps) {
  const int id = get_global_id(0);
  if (id >= rows.count) return;
  global const Stored* row = x + row_start(rows, id, rows.extent);
  global int* heap = heaps + id * k;
  for (int i = k - 1; i >= 0; --i) sift_down(heap, k, i, i, row, rows.step, falls);
  for (int i = k; i < rows.extent; ++i) {
    if (precedes(row, rows.step, falls, i, heap[0])) sift_down(heap, k, 0, i, row, rows.step, falls);
  }
  for (int last = k - 1; last >= 0; --last) {
    const int at = row_start(rows, id, k) + last * rows.step;
    if (values) values[at] = row[heap[0] * rows.step];
    if (indices) indices[at] = heap[0];
    sift_down(heap, last, 0, heap[last], row, rows.step, falls);
  }
}

kernel void accumulate(global const Stored* x, Rows rows, global Stored* y, int exclusive, int reverse,
                       int multiplies) {
  const int id = get_global_id(0);
  if (id >= rows.count) return;
  const int first = row_start(rows, id, rows.extent);
  Value total = multiplies ? 1 : 0;
  for (int i = 0; i < rows.extent; ++i) {
    const int at = first + (reverse ? rows.extent - 1 - i : i) * rows.step;
    const Wrapping element = load(x, at);
    const Value next = multiplies ? (Wrapping)total * element : (Wrapping)total + element;
    store(y, at, exclusive ? total : next);
    total = next;
  }
}
