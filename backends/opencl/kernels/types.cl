// A program's element type. Tensors hold `Stored`, kernels compute in `Value`, and sums and products are taken in
// `Wrapping`, which is unsigned for integers because signed overflow is undefined.

// The 16-bit floats are only stored, so no device needs cl_khr_fp16.
float load_f16(global const ushort* tensor, int at) { return vload_half(at, (global const half*)tensor); }
void store_f16(global ushort* tensor, int at, float value) { vstore_half_rte(value, at, (global half*)tensor); }

float load_bf16(global const ushort* tensor, int at) { return as_float((uint)tensor[at] << 16); }
void store_bf16(global ushort* tensor, int at, float value) {
  const uint bits = as_uint(value);
  const uint to_nearest_even = bits + 0x7FFF + (bits >> 16 & 1);
  const uint quiet_nan = bits | 0x400000;
  tensor[at] = (isnan(value) ? quiet_nan : to_nearest_even) >> 16;
}

#if defined(TYPE_f16) || defined(TYPE_bf16)
typedef ushort Stored;
typedef float Value;
#elif defined(TYPE_f32)
typedef float Stored;
typedef float Value;
#elif defined(TYPE_f64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Stored;
typedef double Value;
#else
typedef INTEGER Stored;
typedef INTEGER Value;
#endif

#if defined(TYPE_f16)
#define load load_f16
#define store store_f16
#elif defined(TYPE_bf16)
#define load load_bf16
#define store store_bf16
#else
Value load(global const Stored* tensor, int at) { return tensor[at]; }
void store(global Stored* tensor, int at, Value value) { tensor[at] = value; }
#endif

#ifdef IS_FLOAT

typedef Value Wrapping;
#ifdef TYPE_f64
typedef double4 Wrapping4;
#else
typedef float4 Wrapping4;
#endif
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#if defined(TYPE_f16)
#define HIGHEST_FINITE 65504.0f
#elif defined(TYPE_bf16)
#define HIGHEST_FINITE 0x1.fep127f
#elif defined(TYPE_f32)
#define HIGHEST_FINITE FLT_MAX
#else
#define HIGHEST_FINITE DBL_MAX
#endif
#define LOWEST_FINITE (-HIGHEST_FINITE)

bool is_nan(Value x) { return isnan(x); }
Value divide(Value a, Value b) { return a / b; }

#else

#if BITS == 64
typedef ulong Wrapping;
typedef ulong4 Wrapping4;
#else
typedef uint Wrapping;
typedef uint4 Wrapping4;
#endif
#define LOWEST ((Value)((Wrapping)IS_SIGNED << (BITS - 1)))
#define HIGHEST ((Value)~LOWEST)
#define LOWEST_FINITE LOWEST
#define HIGHEST_FINITE HIGHEST

bool is_nan(Value x) { return false; }

// The hardware may trap on a divisor of 0, and on the lowest value divided by -1.
Value divide(Value a, Value b) {
  if (b == 0) return 0;
  if (IS_SIGNED && b == (Value)-1) return -(Wrapping)a;
  return a / b;
}

#endif

void unpack(Wrapping4 four, Wrapping* to) {
  to[0] = four.x;
  to[1] = four.y;
  to[2] = four.z;
  to[3] = four.w;
}

// Unlike fmax and fmin, these keep a NaN.
Value larger(Value a, Value b) { return a > b || is_nan(a) ? a : b; }
Value smaller(Value a, Value b) { return a < b || is_nan(a) ? a : b; }
Value magnitude(Value x) { return x < 0 ? (Value) - (Wrapping)x : x; }
Value bounded(Value x, Value low, Value high) { return smaller(larger(x, low), high); }
