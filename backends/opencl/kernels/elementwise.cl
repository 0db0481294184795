kernel void unary(global const Stored* x, global Stored* y, int count, Activation activation) {
  const int id = get_global_id(0);
  if (id < count) store(y, id, activate(activation, load(x, id)));
}

Value combine(int function, Value a, Value b) {
  switch (function) {
    case ADD: return (Wrapping)a + (Wrapping)b;
    case SUBTRACT: return (Wrapping)a - (Wrapping)b;
    case MULTIPLY: return (Wrapping)a * (Wrapping)b;
    default: return divide(a, b);
  }
}

// The walk gives the offsets of a and b.
kernel void binary(global const Stored* a, global const Stored* b, global Stored* y, Walk walk, int function) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  store(y, id, combine(function, load(a, at.x), load(b, at.y)));
}

kernel void clip(global const Stored* x, global const Stored* low, global const Stored* high, global Stored* y,
                 int count) {
  const int id = get_global_id(0);
  if (id >= count) return;
  Value value = load(x, id);
  if (low) value = larger(value, load(low, 0));
  if (high) value = smaller(value, load(high, 0));
  store(y, id, value);
}
