#include "engine/ops/unary.h"

#include "conformance/generators/domains.h"
#include "conformance/generators/ops/families.h"

namespace assay {
namespace {

using UnaryFunction = ops::Unary::Function;

// Ties, and numbers so large that they have no fraction.
Values step_values(Sketch& s) {
  if (s.is_in_graph()) return Values::normal(3);
  const std::array styles{Values::normal(3), Values::halves(6),
                          Values::magnitudes(1e-3, s.dtype == DType::f16 ? 6e4 : 1e10)};
  return styles.at(s.draw.weighted({35, 40, 25}));
}

Values integer_values(Sketch& s, UnaryFunction function) {
  // The lowest value has no opposite.
  const int64_t most = highest_integer(s.dtype);
  const bool negates = function == UnaryFunction::neg || function == UnaryFunction::abs;
  if (function == UnaryFunction::shrink) return Values::whole(-9, 9);
  return negates && is_signed_integer(s.dtype) ? Values::whole(-most, most) : Values::anything();
}

Values real_values(Sketch& s, UnaryFunction function) {
  const bool is_wide = !s.is_in_graph() && s.draw.percent(25);
  switch (function) {
    case UnaryFunction::floor:
    case UnaryFunction::ceil:
    case UnaryFunction::round:
    case UnaryFunction::sign:
    case UnaryFunction::shrink:
    case UnaryFunction::thresholded_relu: return step_values(s);
    case UnaryFunction::exp:
    case UnaryFunction::sinh:
    case UnaryFunction::cosh:
      return is_wide ? Values::magnitudes(1e-3, s.dtype == DType::f16 ? 11 : 88) : Values::normal(2);
    // A naive exponential overflows past 12 in f16, and past 89 in f32.
    default: return is_wide ? Values::magnitudes(1e-3, 300) : s.numbers();
  }
}

OutputSlot argument(Sketch& s, UnaryFunction function) {
  const Shape shape = s.extents(s.rank(0, 6));
  if (!is_float(s.dtype)) return s.data(shape, integer_values(s, function));
  switch (function) {
    case UnaryFunction::log:
    case UnaryFunction::sqrt: return data_in(Domain::positive, s, shape);
    case UnaryFunction::reciprocal: return data_in(Domain::nonzero, s, shape);
    case UnaryFunction::acosh: return data_in(Domain::above_one, s, shape);
    case UnaryFunction::asin:
    case UnaryFunction::acos:
    case UnaryFunction::atanh: return data_in(Domain::within_one, s, shape);
    default: return s.data(shape, real_values(s, function));
  }
}

void unary(Sketch& s, ops::Unary op) {
  const OutputSlot x = argument(s, op.function);
  if (op.parameter_count() > 0 && s.draw.percent(65)) op.alpha = s.draw.one_of({0.1F, 0.25F, 0.5F, 1.5F, 2.0F});
  if (op.parameter_count() > 1 && s.draw.percent(65))
    op.beta = is_float(s.dtype) ? s.draw.one_of({0.3F, 0.75F, 2.0F}) : 1;
  // max(x, alpha * x) is right only for slopes between 0 and 1.
  if (op.function == UnaryFunction::leaky_relu && s.draw.percent(15)) op.alpha = -op.alpha;
  if (op.function == UnaryFunction::gelu && s.draw.percent(50)) op.approximation = ops::Unary::Approximation::tanh;
  s.emit(op, {x});
}

void classify(Sketch& s, ops::Classify op) {
  const OutputSlot x = s.data(s.extents(s.rank(0, 6)), s.bits());
  if (op.function == ops::Classify::Function::is_inf) {
    op.detect_negative = s.draw.percent(70);
    op.detect_positive = s.draw.percent(70);
  }
  s.emit(op, {x});
}

Values castable_values(Sketch& s, DType to) {
  if (!is_float(s.dtype)) return s.draw.percent(70) ? Values::anything() : Values::whole(-9, 9);
  if (is_float(to) || to == DType::boolean) return step_values(s);
  // Out of range, the result is undefined.
  const double most = s.draw.percent(60) ? 9
                                         : 0.99 * std::min(static_cast<double>(highest_integer(to)),
                                                           s.dtype == DType::f16 ? 6e4 : 1e30);
  return Values::uniform(is_signed_integer(to) ? -most : 0, most);
}

void cast(Sketch& s, ops::Cast op) {
  // Another layer's output may be negative.
  const DTypeSet targets = s.is_in_graph() ? dtypes::floats | dtypes::indices : dtypes::all;
  const DType to = s.draw.one_of((s.draw.percent(40) ? dtypes::floats : targets).members());
  const Shape shape = s.extents(s.rank(0, 6));
  const OutputSlot x = s.data(shape, castable_values(s, to));
  if (op.function == ops::Cast::Function::cast_like) {
    return s.emit(op, {x, s.parameter({to, Shape(s.draw.index(3), 2)}, Values::normal())});
  }
  op.to = to;
  s.emit(op, {x});
}

}  // namespace

Generators unary_generators() {
  Generators all;
  add_family(all, unary, 60);
  add_family(all, classify, 60);
  add_family(all, cast, 200);
  return all;
}

}  // namespace assay
