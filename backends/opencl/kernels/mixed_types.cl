// Operators between two element types of any kind. Integers travel as long, so none passes through a float.

bool is_real(int type) { return type <= F64; }

long load_integer(int type, global const void* tensor, int at) {
  switch (type) {
    case I8: return ((global const char*)tensor)[at];
    case I16: return ((global const short*)tensor)[at];
    case I32: return ((global const int*)tensor)[at];
    case U16: return ((global const ushort*)tensor)[at];
    case U32: return ((global const uint*)tensor)[at];
    case I64:
    case U64: return ((global const long*)tensor)[at];
    default: return ((global const uchar*)tensor)[at];
  }
}

void store_integer(int type, global void* tensor, int at, ulong bits) {
  switch (type) {
    case I8:
    case U8: ((global uchar*)tensor)[at] = bits; break;
    case I16:
    case U16: ((global ushort*)tensor)[at] = bits; break;
    case I32:
    case U32: ((global uint*)tensor)[at] = bits; break;
    case BOOLEAN: ((global uchar*)tensor)[at] = bits != 0; break;
    default: ((global ulong*)tensor)[at] = bits; break;
  }
}

Value load_real(int type, global const void* tensor, int at) {
  if (is_real(type)) return load_as(type, tensor, at);
  const long integer = load_integer(type, tensor, at);
  return type == U64 ? (Value)(ulong)integer : (Value)integer;
}

void store_real(int type, global void* tensor, int at, Value value) {
  if (is_real(type)) {
    store_as(type, tensor, at, value);
  } else {
    store_integer(type, tensor, at,
                  type == BOOLEAN ? value != 0
                  : type == U64   ? convert_ulong_sat(value)
                                  : (ulong)convert_long_sat(value));
  }
}

kernel void cast(global const uchar* x, global uchar* y, int count, int from, int to) {
  const int id = get_global_id(0);
  if (id >= count) return;
  if (is_real(from) || is_real(to)) {
    store_real(to, y, id, load_real(from, x, id));
  } else {
    store_integer(to, y, id, load_integer(from, x, id));
  }
}

// The walk gives the offsets of the base and the exponent.
kernel void power(global const uchar* x, global const uchar* e, global uchar* y, Walk walk, int type,
                  int exponent_type) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  const Value exponent = load_real(exponent_type, e, at.y);
  if (is_real(type) || exponent != trunc(exponent)) {
    store_real(type, y, id, pow(load_real(type, x, at.x), exponent));
    return;
  }
  // A negative power is defined only for 1 and -1, which do not mind its sign.
  const long whole = is_real(exponent_type) ? convert_long_sat(exponent) : load_integer(exponent_type, e, at.y);
  ulong base = load_integer(type, x, at.x);
  ulong result = 1;
  for (ulong bits = abs(whole); bits != 0; bits >>= 1, base *= base) {
    if (bits & 1) result *= base;
  }
  store_integer(type, y, id, result);
}
