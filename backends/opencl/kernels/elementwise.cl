kernel void unary(global const Stored* x, global Stored* y, int count, Activation activation) {
  const int id = get_global_id(0);
  if (id < count) store(y, id, activate(activation, load(x, id)));
}

#ifdef IS_FLOAT

Value combine_rarely(int function, Value a, Value b) {
  const Value rest = fmod(a, b);
  if (function == REMAINDER) return rest;
  return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

kernel void classify(global const Stored* x, global uchar* y, int count, int finds) {
  const int id = get_global_id(0);
  if (id >= count) return;
  const Value value = load(x, id);
  const int found = isnan(value) ? FINDS_NAN : !isinf(value) ? 0 : value < 0 ? FINDS_MINUS_INFINITY : FINDS_INFINITY;
  y[id] = (found & finds) != 0;
}

#else

Value combine_rarely(int function, Value a, Value b) {
  // OpenCL would take the count modulo the width.
  const bool shifts_all_out = (ulong)b >= BITS;
  switch (function) {
    case SHIFT_LEFT: return shifts_all_out ? 0 : (Wrapping)a << b;
    case SHIFT_RIGHT: return shifts_all_out ? (a < 0 ? -1 : 0) : a >> b;
    case BITS_AND: return a & b;
    case BITS_OR: return a | b;
    case BITS_XOR: return a ^ b;
  }
  const Value rest = (Wrapping)a - (Wrapping)divide(a, b) * (Wrapping)b;
  return function == MODULO && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

#endif

Value combine(int function, Value a, Value b) {
  switch (function) {
    case ADD: return (Wrapping)a + (Wrapping)b;
    case SUBTRACT: return (Wrapping)a - (Wrapping)b;
    case MULTIPLY: return (Wrapping)a * (Wrapping)b;
    case DIVIDE: return divide(a, b);
    case LARGER: return larger(a, b);
    case SMALLER: return smaller(a, b);
    case PRELU: return a < 0 ? (Value)((Wrapping)a * (Wrapping)b) : a;
    default: return combine_rarely(function, a, b);
  }
}

// In all of these, the walk gives the offsets of the inputs.
kernel void binary(global const Stored* a, global const Stored* b, global Stored* y, Walk walk, int function) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  store(y, id, combine(function, load(a, at.x), load(b, at.y)));
}

// Takes one more input into a running result, which is not rounded on the way. The last launch has `y`.
kernel void fold(global const Stored* x, global Value* running, global Stored* y, Walk walk, int function, int is_first,
                 int divisor) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const Value term = load(x, walk_to(&walk, id).x);
  const Value result = is_first ? term : combine(function, running[id], term);
  if (y) {
    store(y, id, divisor == 1 ? result : divide(result, divisor));
  } else {
    running[id] = result;
  }
}

kernel void compare(global const Stored* a, global const Stored* b, global uchar* y, Walk walk, int accepted) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  const Value left = load(a, at.x);
  const Value right = load(b, at.y);
  y[id] = ((left < right ? IS_BELOW : left > right ? IS_ABOVE : left == right ? IS_EQUAL : 0) & accepted) != 0;
}

kernel void where(global const uchar* condition, global const Stored* a, global const Stored* b, global Stored* y,
                  Walk walk) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  y[id] = condition[at.x] ? a[at.y] : b[at.z];
}

kernel void clip(global const Stored* x, global const Stored* low, global const Stored* high, global Stored* y,
                 int count) {
  const int id = get_global_id(0);
  if (id >= count) return;
  Value value = load(x, id);
  value = larger(value, low ? load(low, 0) : LOWEST_FINITE);
  value = smaller(value, high ? load(high, 0) : HIGHEST_FINITE);
  store(y, id, value);
}
