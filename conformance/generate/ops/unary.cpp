#include "engine/ops/unary.h"

#include "conformance/generate/domains.h"
#include "conformance/generate/ops/families.h"
#include "engine/op/low_bit_history.h"
#include "engine/ops/swish.h"

namespace assay {
namespace {

using UnaryFunction = ops::Unary::Function;

// Ties, and numbers so large that they have no fraction.
Values step_values(LayerBuilder& s) {
  if (s.is_in_graph()) return Values::normal(3);
  const std::array styles{Values::normal(3), Values::halves(6),
                          Values::magnitudes(1e-3, s.dtype == DType::f16 ? 6e4 : 1e10)};
  return styles.at(s.draw.weighted({35, 40, 25}));
}

Values integer_values(LayerBuilder& s, UnaryFunction function) {
  // The lowest value has no opposite.
  const int64_t most = highest_integer(s.dtype);
  const bool negates = function == UnaryFunction::neg || function == UnaryFunction::abs;
  if (function == UnaryFunction::shrink) return Values::whole(-9, 9);
  return negates && is_signed_integer(s.dtype) ? Values::whole(-most, most) : Values::anything();
}

Values real_values(LayerBuilder& s, UnaryFunction function) {
  const bool is_wide = !s.is_in_graph() && s.draw.percent(25);
  switch (function) {
    case UnaryFunction::floor:
    case UnaryFunction::ceil:
    case UnaryFunction::round:
    case UnaryFunction::sign:
    case UnaryFunction::shrink:
    case UnaryFunction::thresholded_relu: return step_values(s);
    // Near 0, where exp(x) - 1 loses every digit.
    case UnaryFunction::expm1:
      if (!s.is_in_graph() && s.draw.percent(40)) return Values::magnitudes(s.dtype == DType::f16 ? 1e-4 : 1e-20, 0.5);
      [[fallthrough]];
    case UnaryFunction::exp:
    case UnaryFunction::sinh:
    case UnaryFunction::cosh:
      s.overflow_sizes = overflow_sizes(Growth::exponential, s.dtype);
      return is_wide ? Values::magnitudes(1e-3, s.dtype == DType::f16 ? 11 : 88) : Values::normal(2);
    // A naive exponential overflows past 12 in f16, and past 89 in f32.
    default: return is_wide ? Values::magnitudes(1e-3, 300) : s.numbers();
  }
}

OutputSlot argument(LayerBuilder& s, UnaryFunction function) {
  const Shape shape = s.extents(s.rank(0, 6));
  if (!is_float(s.dtype)) return s.data(shape, integer_values(s, function));
  switch (function) {
    case UnaryFunction::log1p:
      // Near 0, where log(1 + x) loses every digit.
      if (!s.is_in_graph() && s.draw.percent(50))
        return s.data(shape, Values::magnitudes(s.dtype == DType::f16 ? 1e-4 : 1e-20, 0.99));
      [[fallthrough]];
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

void unary(LayerBuilder& s, ops::Unary op) {
  const OutputSlot x = argument(s, op.function);
  if (op.parameter_count() > 0 && s.draw.percent(65)) op.alpha = s.draw.one_of({0.1F, 0.25F, 0.5F, 1.5F, 2.0F});
  if (op.parameter_count() > 1 && s.draw.percent(65))
    op.beta = is_float(s.dtype) ? s.draw.one_of({0.3F, 0.75F, 2.0F}) : 1;
  // max(x, alpha * x) is right only for slopes between 0 and 1.
  if (op.function == UnaryFunction::leaky_relu && s.draw.percent(15)) op.alpha = -op.alpha;
  if (op.function == UnaryFunction::gelu && s.draw.percent(50)) op.approximation = ops::Unary::Approximation::tanh;
  s.emit(op, {x});
}

void classify(LayerBuilder& s, ops::Classify op) {
  const OutputSlot x = s.data(s.extents(s.rank(0, 6)), s.bits());
  if (op.function == ops::Classify::Function::is_inf) {
    op.detect_negative = s.draw.percent(70);
    op.detect_positive = s.draw.percent(70);
  }
  s.emit(op, {x});
}

Values castable_values(LayerBuilder& s, DType to) {
  if (!is_float(s.dtype) && to == DType::f8e8m0) return Values::whole(0, highest_integer(s.dtype));
  if (!is_float(s.dtype)) return s.draw.percent(70) ? Values::anything() : Values::whole(-9, 9);
  if (is_low_bit(to) && is_float(to)) {
    if (!is_low_bit(s.dtype) && s.draw.percent(80)) return Values::around(to);
    // A negative number has no defined f8e8m0.
    return to == DType::f8e8m0 ? Values::positive(1e-3, 1e3) : s.bits();
  }
  if (is_float(to) || to == DType::boolean) return is_low_bit(s.dtype) ? s.bits() : step_values(s);
  // Out of range, the result is undefined.
  const double reach = s.draw.percent(60) ? 9 : s.dtype == DType::f16 ? 6e4 : 1e30;
  // A low-bit float may round up by half.
  const double most =
      std::min(reach, (is_low_bit(s.dtype) ? 0.66 : 0.99) * (static_cast<double>(highest_integer(to)) + 1));
  return Values::uniform(is_signed_integer(to) ? -most : 0, most);
}

void cast(LayerBuilder& s, ops::Cast op) {
  // Another layer's output may be negative.
  const DTypeSet targets = s.is_in_graph() ? dtypes::floats | dtypes::indices : dtypes::all;
  const bool narrows = s.takes_newest_form(is_float(s.dtype) && !is_low_bit(s.dtype) ? 45 : 15);
  const DTypeSet narrow_targets =
      op.schema().input(0).dtypes & (s.draw.percent(30) ? dtypes::float8s : dtypes::low_bit);
  const DType to = s.draw.one_of((narrows ? narrow_targets : s.draw.percent(40) ? dtypes::floats : targets).members());
  if (is_float(to) && bits_of(to) == 8) op.saturate = s.draw.percent(55);
  if (to == DType::f8e8m0) op.round_mode = static_cast<ops::Cast::RoundMode>(s.draw.between(0, 2));
  const Shape shape = s.extents(s.rank(0, 6));
  const OutputSlot x = s.data(shape, castable_values(s, to));
  if (dtypes::floats.contains(to)) s.overflow_sizes = overflow_sizes(Growth::sum, to);
  if (op.function == ops::Cast::Function::cast_like) {
    return s.emit(op, {x, s.parameter({to, Shape(s.draw.index(3), 2)}, Values::normal())});
  }
  op.to = to;
  s.emit(op, {x});
}

void bit_cast(LayerBuilder& s) {
  std::vector<DType> targets = movable_dtypes.members();
  // The bits of a computed value are not known, and most bytes are no bool.
  std::erase_if(targets, [&](DType to) {
    return to != s.dtype && (s.is_in_graph() || to == DType::boolean || bits_of(to) != bits_of(s.dtype));
  });
  const ops::BitCast op{s.draw.one_of(targets)};
  s.emit(op, {s.data(s.extents(s.rank(0, 6)), s.bits())});
}

void standard_swish(LayerBuilder& s) {
  const OutputSlot x = argument(s, UnaryFunction::sigmoid);
  s.emit(ops::Swish{s.draw.percent(65) ? s.draw.one_of({0.25F, 0.5F, 1.702F, 2.0F, -1.0F}) : 1}, {x});
}

}  // namespace

Generators unary_generators() {
  Generators all;
  add_family(all, unary, 60);
  add_family(all, classify, 60);
  add_family(all, cast, 300);
  for (Generator& generator : all) {
    if (generator.op == "IsNaN" || generator.op == "IsInf") generator.dtypes = dtypes::floats | dtypes::float8s;
    if (generator.op.starts_with("Cast")) generator.dtypes = generator.op == "Cast" ? dtypes::any : movable_dtypes;
  }
  all.push_back(
      {.op = "BitCast", .add_layer = bit_cast, .dtypes = movable_dtypes, .default_cases = 50, .fills_graphs = false});
  all.push_back({.op = "Swish",
                 .add_layer = standard_swish,
                 .default_cases = 60,
                 .has_special_cases = true,
                 .fills_graphs = false});
  return all;
}

}  // namespace assay
