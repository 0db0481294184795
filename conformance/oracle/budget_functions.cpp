// Elementary functions and steps on Budget. docs/bounds.md gives the reason for each allowance.
#include <algorithm>
#include <optional>

#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

// A function's own error, in units of one rounding: `absolute` + `relative` * the largest magnitude it may return.
struct Allowance {
  double absolute = 0;
  double relative = 0;
};

// How far f strays from `value` over x's interval, and the slope that says so. The far end decides, also around an
// extremum. Not finite if the interval leaves f's domain.
struct Spread {
  double reach = 0;
  double slope = 0;

  template <class F>
  static Spread of(F f, const Budget& x, double value) {
    if (x.tolerance == 0) return {};
    const double radius = std::max(x.tolerance, 1e-9 * std::abs(x.value) + 1e-300);
    const double below = f(x.value - radius);
    const double above = f(x.value + radius);
    const double reach = maximum(std::abs(above - value), std::abs(below - value));
    return {reach, std::copysign(reach, above - below) / radius};
  }
};

double function_unit() { return precision().function_scale * precision().unit; }

bool is_nearly_linear(double reach, double value) { return reach <= std::max(1.0, std::abs(value)) / 4; }

Budget with_allowance(const Budget& partial, double reach, Allowance allowance, ErrorKind kind) {
  const double units = allowance.absolute + allowance.relative * (std::abs(partial.value) + reach);
  return with_local_error(partial, units * function_unit() + precision().tiny, kind);
}

RoundingError error_of(Allowance allowance) {
  return {allowance.absolute * function_unit() + precision().tiny, allowance.relative * function_unit()};
}

// Of the finite values that x may take.
double largest_magnitude(const Budget& x) {
  if (!x.is_set()) return std::abs(x.value);
  const std::span<const ValueSet::Interval> parts = x.set.intervals();
  return parts.empty() ? 0 : std::max(std::abs(parts.front().low), std::abs(parts.back().high));
}

// f(x) as a value with a tolerance. None where x is a set, f bends too much over x's budget, or it may overflow.
std::optional<Budget> linearised(double (*f)(double), const Budget& x, ErrorKind kind, Allowance allowance) {
  const double value = f(x.value);
  if (x.is_set()) return std::nullopt;
  if (!std::isfinite(value)) {
    const bool overflows = kind == ErrorKind::exp && std::isfinite(x.value);
    return is_certain(x) && !overflows ? std::optional(Budget(value)) : std::nullopt;
  }
  const Spread spread = Spread::of(f, x, value);
  if (!is_nearly_linear(spread.reach, value)) return std::nullopt;
  const Budget result = with_allowance(depending_on(value, spread.slope, x), spread.reach, allowance, kind);
  return result.is_set() ? std::nullopt : std::optional(result);
}

// f must suit image_of().
Budget smooth(double (*f)(double), const Budget& x, ErrorKind kind, Allowance allowance) {
  if (const std::optional<Budget> result = linearised(f, x, kind, allowance)) return *result;
  return budget_of(image_of(f, x.possible(), error_of(allowance)), f(x.value));
}

// Over a wider interval its ends say nothing about its middle.
std::optional<Budget> periodic(double (*f)(double), const Budget& x, Allowance allowance) {
  return x.tolerance > 0.25 ? std::nullopt : linearised(f, x, ErrorKind::circular, allowance);
}

// For an f that never decreases.
Budget step(double (*f)(double), const Budget& x) {
  const double value = f(x.value);
  if (is_certain(x) || (!x.is_set() && f(x.value - x.tolerance) == f(x.value + x.tolerance))) return Budget(value);
  return budget_of(image_of_step(f, x.possible()), value);
}

// It is built as a power of two times a factor below 2, and that power may be flushed when the result is still normal.
Allowance exponential(const Budget& x) { return {precision().tiny / function_unit(), 8 + 2 * largest_magnitude(x)}; }
// Both exponentials err, and their sum is at most 1 + the result.
Allowance hyperbolic(const Budget& x) { return {exponential(x).relative + 2, exponential(x).relative + 2}; }
Allowance circular(const Budget& x) { return {8 + 2 * largest_magnitude(x), 0}; }

Budget wave(double (*f)(double), const Budget& x) {
  if (const std::optional<Budget> result = periodic(f, x, circular(x))) return *result;
  return budget_of(image_of_wave(f, x.possible(), error_of(circular(x))), f(x.value));
}

// As exp(y * log(x)).
double power_roundings(double base, double exponent) {
  const double logarithm = base == 0 || !std::isfinite(base) ? 0 : std::abs(log(std::abs(base)));
  return 32 + std::abs(exponent) * (8 + 11 * logarithm);
}

std::optional<Budget> linearised_power(const Budget& x, const Budget& y, double value) {
  if (x.is_set() || y.is_set()) return std::nullopt;
  if (!std::isfinite(value) || !std::isfinite(x.value) || !std::isfinite(y.value)) {
    return is_certain(x) && is_certain(y) ? std::optional(Budget(value)) : std::nullopt;
  }
  // At 0 to the power of 0 it jumps, and below that it has a pole.
  const bool meets_pole = std::abs(x.value) <= x.tolerance && y.value <= y.tolerance;
  if (meets_pole && !(is_certain(y) && y.value == 0)) return std::nullopt;

  const Spread by_x = Spread::of([&](double base) { return pow(base, y.value); }, x, value);
  const Spread by_y = Spread::of([&](double exponent) { return pow(x.value, exponent); }, y, value);
  // The two relative changes multiply.
  const double both = value == 0 ? 0 : by_x.reach * (by_y.reach / std::abs(value));
  const double reach = by_x.reach + by_y.reach + both;
  if (!is_nearly_linear(reach, value)) return std::nullopt;

  const Budget result = with_allowance(depending_on(value, by_x.slope, x, by_y.slope, y), reach,
                                       {both / function_unit(), power_roundings(x.value, y.value)}, ErrorKind::pow);
  if (result.is_set()) return std::nullopt;
  const bool is_even_power = is_certain(y) && fmod(y.value, 2) == 0;
  return is_even_power || (is_never_negative(x) && x.value > 0) ? not_negative(result) : result;
}

constexpr Allowance inverse_circular{8, 10};
constexpr Allowance inverse_hyperbolic{16, 16};

// For an f that is infinitely steep where its domain ends. Its formula in other functions first rounds x * x or
// 2x / (1 - x), which near that end is the same as moving x by up to 14 roundings.
Budget steep(double (*f)(double), const Budget& x, ErrorKind kind, Allowance allowance) {
  const auto of = [&](const Budget& argument) { return smooth(f, argument, kind, allowance); };
  return or_formula(of(x), [&] { return of(give_or_take(x, function_unit() * largest_magnitude(x))); });
}

// As half the sum or difference of two exponentials, one of which may overflow just before the result does.
Budget from_exponentials(double (*f)(double), const Budget& x) {
  const Budget result = smooth(f, x, ErrorKind::exp, hyperbolic(x));
  const bool may_overflow =
      may_use_other_formulas<Budget>() && !x.is_set() && std::isfinite(x.value) && !exp(abs(x)).possible().is_finite();
  return may_overflow ? either(result, Budget(std::copysign(infinity, result.value))) : result;
}

}  // namespace

Budget exp(const Budget& x) {
  if (is_certain(x) && std::isinf(x.value)) return Budget(exp(x.value));
  return not_negative(smooth(std::exp, x, ErrorKind::exp, exponential(x)));
}

Budget sqrt(const Budget& x) {
  Budget root = smooth(std::sqrt, x, ErrorKind::sqrt, {0, root_roundings});
  if (!root.is_set()) root.least = std::sqrt(std::max(0.0, bounds_of(x).low)) * (1 - root_roundings * function_unit());
  return root;
}
Budget root_of_squares(const Budget& x) { return smooth(root_of_squares, x, ErrorKind::sqrt, {0, root_roundings}); }

// Runtimes use rational approximations for these, with no relative accuracy in the tails.
Budget tanh(const Budget& x) { return smooth(std::tanh, x, ErrorKind::tanh, {16}); }
Budget erf(const Budget& x) { return smooth(std::erf, x, ErrorKind::erf, {16}); }
Budget sigmoid(const Budget& x) { return smooth(sigmoid, x, ErrorKind::sigmoid, {8}); }
Budget softplus(const Budget& x) { return smooth(softplus, x, ErrorKind::softplus, {8, 8}); }
Budget log(const Budget& x) { return smooth(std::log, x, ErrorKind::log, {8, 8}); }

Budget sin(const Budget& x) { return wave(std::sin, x); }
Budget cos(const Budget& x) { return wave(std::cos, x); }
Budget tan(const Budget& x) {
  const double quotient = 2 * circular(x).absolute;
  // Near a pole the cosine's error is a large share of it, and the quotient's no longer grows in proportion.
  const bool is_near_pole = !(quotient * function_unit() * (1 + std::abs(tan(x.value))) < 0.125);
  const auto result = periodic(std::tan, x, {quotient, quotient * std::abs(tan(x.value))});
  if (result && !is_near_pole) return *result;
  return budget_of(image_of_tangent(x.possible(), quotient * function_unit()), tan(x.value));
}
Budget asin(const Budget& x) { return steep(std::asin, x, ErrorKind::circular, inverse_circular); }
Budget acos(const Budget& x) { return steep(std::acos, x, ErrorKind::circular, inverse_circular); }
Budget atan(const Budget& x) { return smooth(std::atan, x, ErrorKind::circular, inverse_circular); }

Budget sinh(const Budget& x) { return from_exponentials(std::sinh, x); }
Budget cosh(const Budget& x) { return from_exponentials(std::cosh, x); }
Budget asinh(const Budget& x) { return smooth(std::asinh, x, ErrorKind::log, inverse_hyperbolic); }
Budget acosh(const Budget& x) { return steep(std::acosh, x, ErrorKind::log, inverse_hyperbolic); }
Budget atanh(const Budget& x) { return steep(std::atanh, x, ErrorKind::log, inverse_hyperbolic); }

// ONNX asks these two to keep small results, so neither has an absolute allowance.
// Kahan's log(u) * x / (u - 1), with u = 1 + x: 8 units for the logarithm, 6 for the division and 2 for the rest.
Budget log1p(const Budget& x) { return smooth(std::log1p, x, ErrorKind::log, {0, 16}); }
// A polynomial below ln(2) / 2, and exp(x) - 1 from there on. At that point the subtraction magnifies exp's 8.7 units
// by 3.4, and rounds once more. Further out only exp's own error is left, which grows by 2 units with each unit of x.
Budget expm1(const Budget& x) {
  const double growth = greater(x, Budget()) == Truth::no ? 0 : 2 * largest_magnitude(x);
  return smooth(std::expm1, x, ErrorKind::exp, {0, 31 + growth});
}

Budget pow(const Budget& x, const Budget& y) {
  const double value = pow(x.value, y.value);
  const ValueSet bases = x.possible();
  const bool is_at_edge =
      is_certain(x) ? std::signbit(x.value) && (x.value == 0 || std::isinf(x.value)) : bases.has_minus_infinity;
  if (is_at_edge && trunc(y.value) != y.value && takes_alternative(Convention::pow_root)) return anything(value);
  if (const std::optional<Budget> result = linearised_power(x, y, value)) return *result;

  // No base has a larger logarithm than the smallest normal number.
  const double base = is_certain(x) ? x.value : precision().tiny;
  return budget_of(power_of_sets(bases, y.possible(), error_of({0, power_roundings(base, largest_magnitude(y))})),
                   value);
}

Budget fmod(const Budget& a, const Budget& b) {
  const double value = fmod(a.value, b.value);
  if (is_certain(a) && is_certain(b)) return std::isnan(value) ? Budget(value) : flushable(value, precision().tiny);
  if (!a.is_set() && !b.is_set()) {
    // Between two jumps it is a - n * b, with no rounding.
    const double n = trunc(a.value / b.value);
    const Budget partial = depending_on(value, 1, a, -n, b);
    const bool stays_above = n == 0 || std::abs(value) > partial.tolerance;
    const bool stays_below = std::abs(value) + partial.tolerance < std::abs(b.value) - b.tolerance;
    if (stays_above && stays_below) return with_local_error(partial, precision().tiny, ErrorKind::arithmetic);
  }
  return budget_of(remainder_of_sets(a.possible(), b.possible()), value);
}

Budget floor(const Budget& x) { return step(std::floor, x); }
Budget ceil(const Budget& x) { return step(std::ceil, x); }
Budget trunc(const Budget& x) { return step(std::trunc, x); }
Budget round_half_even(const Budget& x) { return step(round_half_even, x); }
Budget sign(const Budget& x) {
  return may_be_nan(x) && takes_alternative(Convention::max_nan) ? anything(sign(x.value)) : step(sign, x);
}

}  // namespace assay::reference
