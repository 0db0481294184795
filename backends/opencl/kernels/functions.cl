// The functions of one element that are no activation of a recurrent or fused layer.

#ifdef IS_FLOAT

#ifdef TYPE_f64
#define REAL(number) number
#else
#define REAL(number) number##f
#endif

Value function_of(int kind, Value alpha, Value beta, Value x) {
  switch (kind) {
    case F_ABS: return fabs(x);
    case F_NEG: return -x;
    case F_SIGN: return x > 0 ? 1 : x < 0 ? -1 : x;
    case F_FLOOR: return floor(x);
    case F_CEIL: return ceil(x);
    case F_ROUND: return rint(x);
    case F_EXP: return exp(x);
    case F_LOG: return log(x);
    case F_SQRT: return sqrt(x);
    case F_RECIPROCAL: return 1 / x;
    case F_ERF: return erf(x);
    case F_SIN: return sin(x);
    case F_COS: return cos(x);
    case F_TAN: return tan(x);
    case F_ASIN: return asin(x);
    case F_ACOS: return acos(x);
    case F_ATAN: return atan(x);
    case F_SINH: return sinh(x);
    case F_COSH: return cosh(x);
    case F_ASINH: return asinh(x);
    case F_ACOSH: return acosh(x);
    case F_ATANH: return atanh(x);
    case F_LOG1P: return log1p(x);
    case F_EXPM1: return expm1(x);
    case F_SELU: return beta * apply_function(ELU, alpha, 0, x);
    case F_CELU: return x < 0 ? alpha * expm1(x / alpha) : x;
    case F_SHRINK: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
    case F_HARD_SWISH: return x * bounded(x / 6 + 0.5f, 0, 1);
    case F_MISH: return x * apply_function(TANH, 0, 0, apply_function(SOFTPLUS, 0, 0, x));
    case F_GELU: return 0.5f * x * (1 + erf(x * REAL(0.70710678118654752)));
    default: {
      const Value cubic = REAL(0.79788456080286536) * (x + REAL(0.044715) * x * x * x);
      return 0.5f * x * (1 + apply_function(TANH, 0, 0, cubic));
    }
  }
}

#else

Value function_of(int kind, float alpha, float beta, Value x) {
  const Wrapping bias = convert_long_sat(beta);
  switch (kind) {
    case F_ABS: return magnitude(x);
    case F_NEG: return -(Wrapping)x;
    case F_SIGN: return (x > 0) - (x < 0);
    case F_NOT: return !x;
    case F_BITWISE_NOT: return ~x;
    default: return (float)x < -alpha ? (Wrapping)x + bias : (float)x > alpha ? (Wrapping)x - bias : 0;
  }
}

#endif

kernel void evaluate(global const Stored* x, global Stored* y, int count, Activation function) {
  const int id = get_global_id(0);
  if (id < count) store(y, id, function_of(function.kind, function.alpha, function.beta, load(x, id)));
}
