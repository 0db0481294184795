#include "conformance/oracle/budget.h"

#include <algorithm>
#include <cfloat>

#include "conformance/oracle/rounding.h"
#include "engine/tensor/half.h"

namespace assay::reference {
namespace {

bool are_exact(const Budget& a, const Budget& b) { return a.tolerance == 0 && b.tolerance == 0; }
bool are_finite(const Budget& a, const Budget& b) { return std::isfinite(a.value) && std::isfinite(b.value); }
bool may_be_zero(const Budget& x) { return x.tolerance > 0 && std::abs(x.value) <= x.tolerance; }

bool is_normal_number(double value) {
  const double smallest = std::max(precision().tiny, precision().flushes_below);
  return value == 0 ||
         (std::abs(value) >= smallest && std::abs(value) <= precision().highest && has_exact_mantissa(value));
}

// In 16-bit arithmetic, an attribute or a count is rounded on its way into an operation.
bool needs_rounding(const Budget& x) {
  return x.tolerance == 0 && assumed().is_16_bit() && std::isfinite(x.value) && !has_exact_mantissa(x.value);
}

bool has_set(const Budget& a, const Budget& b) { return a.is_set() || b.is_set(); }

// Whether an infinity or a NaN goes in, and the other operand's budget cannot change the class of the result.
bool is_special_product(const Budget& a, const Budget& b) {
  return !are_finite(a, b) && !has_set(a, b) && !may_be_zero(a) && !may_be_zero(b);
}

// Of a result for which a NaN may have had to be compared with something.
Budget after_comparison(const Budget& result) {
  return may_be_nan(result) && takes_alternative(Convention::max_nan) ? anything(result.value) : result;
}

// For x that is no set.
double lower_bound_of(const Budget& x) { return std::max(x.least, x.value - x.tolerance); }

// Notes that the result's exact value is at least `least`, which rounding may lower but not make negative.
Budget with_least(Budget result, double least, double unit = precision().unit, double tiny = precision().tiny) {
  if (least >= 0) result.least = std::max(0.0, least * (1 - 4 * unit) - tiny);
  return result;
}

// x with a further error, in a type that overflows past `highest`.
Budget with_error(const Budget& x, RoundingError error, double highest = precision().highest) {
  if (!x.is_set()) {
    if (!std::isfinite(x.value)) return x;
    const double magnitude = std::abs(x.value) + x.tolerance;
    const Budget result = with_local_error(depending_on(x.value, 1, x), error.relative * magnitude + error.absolute,
                                           ErrorKind::arithmetic);
    if (!result.is_set() && magnitude <= highest) return result;
  }
  return budget_of(rounded_set(x.possible(), error, std::min(highest, precision().highest)), x.value);
}

Budget as_operand(const Budget& x) { return needs_rounding(x) ? with_error(x, {0, precision().unit}) : x; }

double quotient_error() { return quotient_roundings * precision().function_scale * precision().unit; }

struct Format {
  double unit;
  double subnormal_step;  // Half of it, which is what rounding costs there.
  double highest;
};

Format format_of(DType dtype) {
  if (dtype == DType::f16) return {0x1p-11, 0x1p-25, 65504};
  return dtype == DType::bf16 ? Format{0x1p-8, FLT_MIN, 0x1.fep127} : Format{0x1p-24, FLT_MIN, FLT_MAX};
}

double rounded(double value, DType dtype) {
  if (dtype == DType::f16) return decode_f16(encode_f16(value));
  return dtype == DType::bf16 ? decode_bf16(encode_bf16(value)) : static_cast<float>(value);
}

// What storing x may cost a backend that has no f16 subnormals.
double flush_error(const Budget& x, DType dtype) {
  if (dtype != DType::f16 || assumed().grade == reports::Grade::standard) return 0;
  const ValueSet subnormals = x.possible().restricted_to(-0x1p-14, 0x1p-14);
  return subnormals.intervals().empty() ? 0 : std::max(-subnormals.lowest(), subnormals.highest());
}

Budget with_storage_error(const Budget& x, DType dtype) {
  const Format format = format_of(dtype);
  const Budget result =
      with_error(x, {std::max(format.subnormal_step, flush_error(x, dtype)), format.unit}, format.highest);
  if (x.may_overflow_up || x.may_overflow_down) {
    ValueSet results = result.possible();
    if (x.may_overflow_up) results.has_plus_infinity = true;
    if (x.may_overflow_down) results.has_minus_infinity = true;
    if (x.may_overflow_up && x.may_overflow_down) results.has_nan = true;
    return Budget::among(results, x.value);
  }
  if (!is_never_negative(x)) return result;
  return result.is_set() ? not_negative(result)
                         : with_least(result, x.is_set() ? 0 : lower_bound_of(x), format.unit, format.subnormal_step);
}

// Whether x is a set of single numbers that the type holds, such as the two candidates of a rounding.
bool are_held_exactly(const ValueSet& x, DType dtype) {
  return std::ranges::all_of(x.intervals(), [&](ValueSet::Interval part) {
    return part.low == part.high && rounded(part.low, dtype) == part.low;
  });
}

}  // namespace

template <>
Budget undefined() {
  return anything(0);
}

Budget Budget::input(double value, DType dtype) {
  const double smallest_normal = dtype == DType::f16 ? 0x1p-14 : dtype == DType::f64 ? DBL_MIN : FLT_MIN;
  if (std::abs(value) < smallest_normal) {
    Budget tiny = flushable(value, smallest_normal);
    tiny.is_tiny_input = true;
    return tiny;
  }
  // An f64 parameter of a narrower layer is rounded on its way in.
  if (dtype == DType::f64 && !assumed().is_f64() && std::isfinite(value) && !is_normal_number(value))
    return with_storage_error(Budget(value), DType::f32);
  return Budget(value);
}

Budget Budget::among(const ValueSet& results, double value) {
  Budget result(value);
  result.tolerance = infinity;
  result.set = results;
  return result;
}

ValueSet Budget::possible() const {
  if (is_set()) return set;
  if (tolerance != 0 && !is_tiny_input) return ValueSet::between(lower_bound_of(*this), value + tolerance);
  ValueSet results = ValueSet::of(value);
  if (is_tiny_input && tolerance != 0) results.add(0.0);
  return results;
}

Bounds bounds_of(const Budget& x) {
  if (may_be_nan(x)) return {};
  return x.is_set() ? Bounds{x.set.lowest(), x.set.highest()} : Bounds{lower_bound_of(x), x.value + x.tolerance};
}

Budget either(const Budget& a, const Budget& b) {
  ValueSet results = a.possible();
  results.add(b.possible());
  return budget_of(results, a.value);
}

Budget not_negative(const Budget& x) {
  if (x.is_set()) return budget_of(maximum_of_sets(x.set, ValueSet::of(0)), x.value);
  Budget result = x;
  result.least = std::max(x.least, 0.0);
  return result;
}

Budget known_within(const Budget& x, Bounds bounds) {
  if (!x.is_set()) return bounds.low >= 0 ? not_negative(x) : x;
  ValueSet results = x.set.restricted_to(bounds.low, bounds.high);
  results.has_nan = false;
  return budget_of(results, x.value);
}

Budget operator-(const Budget& a) {
  return a.is_set() ? Budget::among(a.set.negated(), -a.value) : depending_on(-a.value, -1, a);
}
Budget operator-(const Budget& a, const Budget& b) { return a + -b; }

Budget operator+(const Budget& a, const Budget& b) {
  if (needs_rounding(a) || needs_rounding(b)) return as_operand(a) + as_operand(b);
  const double value = a.value + b.value;
  const auto as_set = [&] { return budget_of(sum_of_sets(a.possible(), b.possible()), value); };
  if (has_set(a, b)) return as_set();
  if (!are_finite(a, b)) return Budget(value);
  if (are_exact(a, b) && is_normal_number(value) && value - a.value == b.value && value - b.value == a.value) {
    return Budget(value);
  }
  // A sum errs by no more than its smaller operand; the reference's own rounding comes on top of that.
  const double smaller = std::min(std::abs(a.value) + a.tolerance, std::abs(b.value) + b.tolerance);
  const double local = std::min(precision().unit * (std::abs(value) + a.tolerance + b.tolerance),
                                smaller + DBL_EPSILON * std::abs(value));
  const Budget sum = with_local_error(depending_on(value, 1, a, 1, b), local + precision().tiny, ErrorKind::arithmetic);
  return sum.is_set() ? as_set() : with_least(sum, lower_bound_of(a) + lower_bound_of(b));
}

Budget operator*(const Budget& a, const Budget& b) {
  if (needs_rounding(a) || needs_rounding(b)) return as_operand(a) * as_operand(b);
  const double value = a.value * b.value;
  const bool is_square = &a == &b;
  const auto as_set = [&] {
    const ValueSet left = is_square ? magnitudes_of(a.possible()) : a.possible();
    return budget_of(product_of_sets(left, is_square ? left : b.possible()), value);
  };
  if (is_special_product(a, b)) return Budget(value);
  if (has_set(a, b) || !are_finite(a, b)) return as_set();
  if (are_exact(a, b) && is_normal_number(value) && std::fma(a.value, b.value, -value) == 0) return Budget(value);
  const Budget partial = depending_on(value, b.value, a, a.value, b);
  const double local = precision().unit * (std::abs(value) + partial.tolerance) + a.tolerance * b.tolerance;
  const Budget product = with_local_error(partial, local + precision().tiny, ErrorKind::arithmetic);
  if (product.is_set()) return as_set();
  return is_square || (is_never_negative(a) && is_never_negative(b)) ? with_least(product, 0) : product;
}

Budget operator/(const Budget& a, const Budget& b) {
  if (needs_rounding(a) || needs_rounding(b)) return as_operand(a) / as_operand(b);
  const double value = a.value / b.value;
  const auto as_set = [&] { return budget_of(quotient_of_sets(a.possible(), b.possible()), value); };
  if (has_set(a, b) || (!is_certain(b) && !(b.tolerance < std::abs(b.value) / 2))) return as_set();
  // A computed zero may have either sign.
  if (b.value == 0 && (may_be_zero(a) || !b.is_tiny_input)) return as_set();
  if (!are_finite(a, b) || b.value == 0) return Budget(value);
  if (std::abs(b.value) > 1 / precision().tiny) return as_set();
  int exponent = 0;
  if (are_exact(a, b) && is_normal_number(value) && std::abs(std::frexp(b.value, &exponent)) == 0.5)
    return Budget(value);
  const double nearest_divisor = b.value - std::copysign(b.tolerance, b.value);
  const Budget quotient =
      with_local_error(depending_on(value, 1 / nearest_divisor, a, -value / nearest_divisor, b),
                       quotient_error() * std::abs(value) + precision().tiny, ErrorKind::arithmetic);
  if (quotient.is_set()) return as_set();
  return is_never_negative(a) && b.value > 0 ? with_least(quotient, 0) : quotient;
}

Budget divided(const Budget& a, const Budget& b) {
  const Budget quotient = a / b;
  return is_certain(quotient) && quotient.value != 0 ? with_error(quotient, {0, quotient_error()}) : quotient;
}

Budget abs(const Budget& x) {
  if (x.is_set()) return budget_of(magnitudes_of(x.set), std::abs(x.value));
  return not_negative(std::signbit(x.value) ? -x : x);
}

Budget relu(const Budget& x) {
  if (x.is_set() || is_nan(x)) return maximum(x, Budget());
  if (x.value >= 0) return with_least(depending_on(x.value, 1, x), 0);
  const double reach = x.value + x.tolerance;
  return reach > 0 ? with_least(depending_on(0, reach / x.tolerance, x), 0) : Budget();
}

Truth greater(const Budget& a, const Budget& b) {
  if ((is_nan(a) && !a.is_set()) || (is_nan(b) && !b.is_set())) return Truth::no;
  if (has_set(a, b)) {
    const ValueSet left = a.possible();
    const ValueSet right = b.possible();
    if (!left.has_nan && !right.has_nan && left.lowest() > right.highest()) return Truth::yes;
    // Two ends past the largest double cannot be compared.
    const bool is_below =
        left.highest() < right.lowest() || (left.highest() == right.lowest() && std::isfinite(left.highest()));
    return is_below ? Truth::no : Truth::unknown;
  }
  const bool is_certain = are_exact(a, b) || std::abs(a.value - b.value) > a.tolerance + b.tolerance;
  return is_certain ? greater(a.value, b.value) : Truth::unknown;
}

Truth equal(const Budget& a, const Budget& b) {
  if (are_exact(a, b)) return equal(a.value, b.value);
  if (!has_set(a, b)) return greater(a, b) == Truth::unknown ? Truth::unknown : Truth::no;
  const ValueSet right = b.possible();
  const ValueSet common = a.possible().restricted_to(right.lowest(), right.highest());
  return common.lowest() > common.highest() ? Truth::no : Truth::unknown;
}

Budget maximum(const Budget& a, const Budget& b) {
  const double value = maximum(a.value, b.value);
  const Truth a_wins = greater(a, b);
  if (has_set(a, b)) {
    if (a_wins == Truth::yes) return a;
    if (greater(b, a) == Truth::yes) return b;
    return after_comparison(budget_of(maximum_of_sets(a.possible(), b.possible()), value));
  }
  if (std::isnan(value)) return after_comparison(Budget(value));
  const bool follows_a = a_wins == Truth::unknown ? a.tolerance > b.tolerance : a_wins == Truth::yes;
  Budget result = depending_on(value, 1, follows_a ? a : b);
  result.least = std::max(lower_bound_of(a), lower_bound_of(b));
  return result;
}

Budget minimum(const Budget& a, const Budget& b) {
  Budget result = -maximum(-a, -b);
  if (!has_set(a, b) && !is_nan(result)) result.least = std::min(lower_bound_of(a), lower_bound_of(b));
  return result;
}

Budget stored(const Budget& x, DType dtype) {
  dtype = storage_of(dtype);
  if (!is_narrower_than_arithmetic(dtype)) return x;
  const bool is_held = x.is_set() ? are_held_exactly(x.set, dtype)
                                  : !std::isfinite(x.value) || (is_certain(x) && rounded(x.value, dtype) == x.value);
  return is_held && flush_error(x, dtype) == 0 ? x : with_storage_error(x, dtype);
}

Budget rounded_once(const Budget& x) {
  return x.is_set() && are_held_exactly(x.set, DType::f32) ? x : with_error(x, {0, precision().unit});
}

Budget give_or_take(const Budget& x, double radius) {
  return std::isfinite(radius) ? with_error(x, {radius, 0}) : anything(x.value);
}

template <>
bool may_use_other_formulas<Budget>() {
  return assumed().grade == reports::Grade::approximate;
}

Budget less_accurate(const Budget& usual, const Budget& other) {
  // Another formula has no right to an infinity or a NaN.
  if (!other.possible().is_finite() || !usual.possible().is_finite()) return usual;
  if (has_set(usual, other)) return either(usual, other);
  return other.tolerance > usual.tolerance ? refined(other, usual.value) : usual;
}

// Winograd's F(6x6, 3x3), the least accurate transform in use, errs by up to about 2,000 roundings of f32. In 16 bits
// only F(2x2, 3x3) is of use, with up to 16 roundings. It has no factor but 1/2, so exact sums stay exact.
Budget transformed(const Budget& x, double size) {
  const bool is_16_bit = assumed().is_16_bit();
  const double wide_error = 2048 * (is_16_bit ? 0x1p-24 : precision().unit);
  const double radius = size * (wide_error + (is_16_bit && !is_certain(x) ? 16 * precision().unit : 0));
  Budget result = with_error(x, {radius, 0});
  result.may_overflow_up = x.may_overflow_up;
  result.may_overflow_down = x.may_overflow_down;
  // Few elements come near the largest error. This tells a transform from TF32, whose errors are not much larger.
  if (!is_16_bit && assumed().product_error == 0 && assumed().f32_storage == DType::f32)
    result.typical_error = x.typical_error + static_cast<float>(radius / 4);
  return result;
}

Budget rounded_from(const Budget& x, DType dtype) {
  dtype = storage_of(dtype);
  if (!x.is_set() && std::isinf(x.value) && is_narrower_than_arithmetic(dtype)) {
    ValueSet overflowed = ValueSet::between(format_of(dtype).highest, infinity);
    overflowed.has_plus_infinity = true;
    return Budget::among(x.value > 0 ? overflowed : overflowed.negated(), x.value);
  }
  return is_narrower_than_arithmetic(dtype) ? with_storage_error(x, dtype) : x;
}

}  // namespace assay::reference
