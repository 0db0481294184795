#ifdef IS_FLOAT

// Not inlined: a kernel may call it many times, and each copy of these functions takes long to compile.
__attribute__((noinline)) Value apply_function(int kind, Value alpha, Value beta, Value x) {
  switch (kind) {
    case SIGMOID: return 1 / (1 + exp(-x));
    case TANH: return tanh(x);
    case AFFINE: return alpha * x + beta;
    case LEAKY_RELU: return x < 0 ? alpha * x : x;
    case THRESHOLDED_RELU: return x > alpha ? x : 0;
    case SCALED_TANH: return alpha * tanh(beta * x);
    case HARD_SIGMOID: return bounded(alpha * x + beta, 0, 1);
    case ELU: return x < 0 ? alpha * expm1(x) : x;
    case SOFTSIGN: return x / (1 + fabs(x));
    case SOFTPLUS: return larger(x, 0) + log1p(exp(-fabs(x)));
    default: return bounded(x, alpha, beta);
  }
}

#endif

// Integers take only RELU.
Value activate(Activation activation, Value x) {
  if (activation.kind == RELU) return larger(x, 0);
#ifdef IS_FLOAT
  if (activation.kind != NO_ACTIVATION) return apply_function(activation.kind, activation.alpha, activation.beta, x);
#endif
  return x;
}
