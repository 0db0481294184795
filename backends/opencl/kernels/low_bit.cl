// Conversions in which some type is a low-bit one.

bool is_whole(const Format* f) { return f->kind == PLAIN ? !is_real(f->type) : f->kind <= SMALL_SIGNED; }

long load_whole(const Format* f, global const uchar* tensor, int at) {
  if (f->kind == PLAIN) return load_integer(f->type, tensor, at);
  const int sign = f->kind == SMALL_SIGNED ? 1 << (f->bits - 1) : 0;
  return (tensor[at] ^ sign) - sign;
}

void store_whole(const Format* f, global uchar* tensor, int at, long whole) {
  if (f->kind == PLAIN) {
    store_integer(f->type, tensor, at, whole);
  } else {
    tensor[at] = whole & ((1 << f->bits) - 1);
  }
}

float decode(const Format* f, int pattern) {
  if (f->kind == ONLY_EXPONENT) return pattern == 0xFF ? NAN : as_float(pattern == 0 ? 1 << 22 : pattern << 23);
  const int sign = 1 << (f->bits - 1);
  const int rest = pattern & (sign - 1);
  const int one = 1 << f->mantissa_bits;
  float size = ldexp((float)(rest < one ? rest : rest % one + one), max(rest / one, 1) - f->bias - f->mantissa_bits);
  if (rest > f->highest_pattern) size = rest % one == 0 ? INFINITY : NAN;
  if (f->kind == NAN_FOR_MINUS_ZERO && pattern == sign) size = NAN;
  return pattern & sign ? -size : size;
}

int encode_exponent(const Format* f, Value x) {
  if (isnan(x)) return 0xFF;
  if (x > 0x1p127f) return f->saturates ? 0xFE : 0xFF;
  if (x * 2 < FLT_MIN) return f->saturates ? 0 : 0xFF;
  int exponent;
  const Value fraction = frexp(x, &exponent);
  const bool goes_up = f->rounding == ROUND_NEAREST ? fraction >= 0.75f : f->rounding == ROUND_UP && fraction > 0.5f;
  return exponent - 1 + goes_up + f->bias;
}

int encode(const Format* f, Value x) {
  if (f->kind == ONLY_EXPONENT) return encode_exponent(f, x);
  const int top = 1 << (f->bits - 1);
  const int sign = signbit(x) ? top : 0;
  const int nan = f->kind == NAN_FOR_MINUS_ZERO ? top : f->kind == ONLY_FINITE ? 0 : sign | (top - 1);
  if (isnan(x)) return nan;
  // Every format ends below this bound. A significand that rounds up carries into the exponent.
  const Value size = fmin(fabs(x), (Value)0x1p20f);
  const int exponent = ilogb(fmax(size, ldexp((Value)1, 1 - f->bias)));
  const int pattern =
      ((exponent + f->bias - 1) << f->mantissa_bits) + (int)rint(ldexp(size, f->mantissa_bits - exponent));
  if (pattern <= f->highest_pattern) return pattern == 0 && f->kind == NAN_FOR_MINUS_ZERO ? 0 : sign | pattern;
  if (f->saturates || f->kind == ONLY_FINITE) return sign | f->highest_pattern;
  return f->kind == WITH_INFINITY ? sign | (f->highest_pattern + 1) : nan;
}

// An absent zero point is 0.
Value load_any(const Format* f, global const uchar* tensor, int at) {
  if (!tensor) return 0;
  if (f->kind == PLAIN) return load_real(f->type, tensor, at);
  return is_whole(f) ? (Value)load_whole(f, tensor, at) : (Value)decode(f, tensor[at]);
}

void store_any(const Format* f, global uchar* tensor, int at, Value value) {
  if (f->kind == PLAIN) {
    store_real(f->type, tensor, at, value);
  } else if (is_whole(f)) {
    // Out of range the result is undefined. As the reference, this gives 0.
    const long whole = convert_long_sat(value);
    const long lowest = f->kind == SMALL_SIGNED ? -(1 << (f->bits - 1)) : 0;
    store_whole(f, tensor, at, whole >= lowest && whole < lowest + (1 << f->bits) ? whole : 0);
  } else {
    tensor[at] = encode(f, value);
  }
}

kernel void cast_low_bit(global const uchar* x, global uchar* y, int count, Format from, Format to) {
  const int id = get_global_id(0);
  if (id >= count) return;
  if (is_whole(&from) && is_whole(&to)) {
    store_whole(&to, y, id, load_whole(&from, x, id));
  } else {
    store_any(&to, y, id, load_any(&from, x, id));
  }
}

kernel void quantize_low_bit(global const uchar* x, global const uchar* scale, global const uchar* zero_point,
                             global uchar* y, Scaling scaling, Format from, Format scales, Format to) {
  const int id = get_global_id(0);
  if (id >= scaling.walk.count) return;
  const int at = scale_index(&scaling, id);
  const Value steps = load_any(&from, x, id) / load_any(&scales, scale, at);
  const Value shift = load_any(&to, zero_point, at);
  if (is_whole(&to)) {
    const bool is_signed = to.kind == PLAIN ? to.type <= I64 : to.kind == SMALL_SIGNED;
    const int low = is_signed ? -(1 << (to.bits - 1)) : 0;
    store_whole(&to, y, id, clamp(convert_int_sat(rint(steps) + shift), low, low + (1 << to.bits) - 1));
  } else {
    store_any(&to, y, id, steps + shift);
  }
}

kernel void dequantize_low_bit(global const uchar* x, global const uchar* scale, global const uchar* zero_point,
                               global uchar* y, Scaling scaling, Format from, Format scales, Format to) {
  const int id = get_global_id(0);
  if (id >= scaling.walk.count) return;
  const int at = scale_index(&scaling, id);
  store_any(&to, y, id, (load_any(&from, x, id) - load_any(&from, zero_point, at)) * load_any(&scales, scale, at));
}
