// Elementary functions and steps on Budget. docs/oracle.md gives the reason for each allowance.
#include <algorithm>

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

bool is_nearly_linear(double reach, double value) { return reach <= std::max(1.0, std::abs(value)) / 4; }

Budget with_allowance(const Budget& partial, double reach, Allowance allowance, ErrorKind kind) {
  const double units = allowance.absolute + allowance.relative * (std::abs(partial.value) + reach);
  return with_local_error(partial, units * precision().unit + precision().tiny, kind);
}

Budget smooth(double (*f)(double), const Budget& x, ErrorKind kind, Allowance allowance) {
  const double value = f(x.value);
  if (x.is_lost()) return lost(value);
  if (!std::isfinite(value)) return x.tolerance == 0 ? Budget(value) : lost(value);
  const Spread spread = Spread::of(f, x, value);
  if (!is_nearly_linear(spread.reach, value)) return lost(value);
  return with_allowance(depending_on(value, spread.slope, x), spread.reach, allowance, kind);
}

// Over a wider interval its ends say nothing about its middle.
Budget periodic(double (*f)(double), const Budget& x, Allowance allowance) {
  return x.tolerance > 0.25 ? lost(f(x.value)) : smooth(f, x, ErrorKind::circular, allowance);
}

// For an f that never decreases.
Budget step(double (*f)(double), const Budget& x) {
  const double value = f(x.value);
  if (x.is_lost()) return lost(value);
  if (x.tolerance == 0) return Budget(value);
  const double reach = std::max(f(x.value + x.tolerance) - value, value - f(x.value - x.tolerance));
  return with_local_error(Budget(value), reach, ErrorKind::step);
}

// It is built as a power of two times a factor below 2, and that power may be flushed when the result is still normal.
Allowance exponential(const Budget& x) { return {precision().tiny / precision().unit, 8 + 2 * std::abs(x.value)}; }
// Both exponentials err, and their sum is at most 1 + the result.
Allowance hyperbolic(const Budget& x) { return {exponential(x).relative + 2, exponential(x).relative + 2}; }
Allowance circular(const Budget& x) { return {8 + 2 * std::abs(x.value), 0}; }
constexpr Allowance inverse_circular{8, 10};
constexpr Allowance inverse_hyperbolic{16, 16};

}  // namespace

Budget exp(const Budget& x) {
  if (is_certain(x) && std::isinf(x.value)) return Budget(exp(x.value));
  return smooth(std::exp, x, ErrorKind::exp, exponential(x));
}

Budget sqrt(const Budget& x) { return smooth(std::sqrt, x, ErrorKind::sqrt, {0, 4}); }
Budget root_of_squares(const Budget& x) { return smooth(root_of_squares, x, ErrorKind::sqrt, {0, 4}); }

// Runtimes use rational approximations for these, with no relative accuracy in the tails.
Budget tanh(const Budget& x) { return smooth(std::tanh, x, ErrorKind::tanh, {16}); }
Budget erf(const Budget& x) { return smooth(std::erf, x, ErrorKind::erf, {16}); }
Budget sigmoid(const Budget& x) { return smooth(sigmoid, x, ErrorKind::sigmoid, {8}); }
Budget softplus(const Budget& x) { return smooth(softplus, x, ErrorKind::softplus, {8, 8}); }
Budget log(const Budget& x) { return smooth(std::log, x, ErrorKind::log, {8, 8}); }

Budget sin(const Budget& x) { return periodic(std::sin, x, circular(x)); }
Budget cos(const Budget& x) { return periodic(std::cos, x, circular(x)); }
Budget tan(const Budget& x) {
  const double quotient = 2 * circular(x).absolute;
  return periodic(std::tan, x, {quotient, quotient * std::abs(tan(x.value))});
}
Budget asin(const Budget& x) { return smooth(std::asin, x, ErrorKind::circular, inverse_circular); }
Budget acos(const Budget& x) { return smooth(std::acos, x, ErrorKind::circular, inverse_circular); }
Budget atan(const Budget& x) { return smooth(std::atan, x, ErrorKind::circular, inverse_circular); }

Budget sinh(const Budget& x) { return smooth(std::sinh, x, ErrorKind::exp, hyperbolic(x)); }
Budget cosh(const Budget& x) { return smooth(std::cosh, x, ErrorKind::exp, hyperbolic(x)); }
Budget asinh(const Budget& x) { return smooth(std::asinh, x, ErrorKind::log, inverse_hyperbolic); }
Budget acosh(const Budget& x) { return smooth(std::acosh, x, ErrorKind::log, inverse_hyperbolic); }
Budget atanh(const Budget& x) { return smooth(std::atanh, x, ErrorKind::log, inverse_hyperbolic); }

Budget pow(const Budget& x, const Budget& y) {
  const double value = pow(x.value, y.value);
  if (x.is_lost() || y.is_lost()) return lost(value);
  const bool is_root_at_edge =
      std::signbit(x.value) && (x.value == 0 || std::isinf(x.value)) && trunc(y.value) != y.value;
  if (is_root_at_edge && takes_alternative(Convention::pow_root)) return lost(value);
  const bool is_special = !std::isfinite(value) || !std::isfinite(x.value) || !std::isfinite(y.value);
  if (is_special) return is_certain(x) && is_certain(y) ? Budget(value) : lost(value);
  // At 0 to the power of 0 it jumps, and below that it has a pole.
  const bool meets_pole = std::abs(x.value) <= x.tolerance && y.value <= y.tolerance;
  if (meets_pole && !(is_certain(y) && y.value == 0)) return lost(value);

  const Spread by_x = Spread::of([&](double base) { return pow(base, y.value); }, x, value);
  const Spread by_y = Spread::of([&](double exponent) { return pow(x.value, exponent); }, y, value);
  // The two relative changes multiply.
  const double both = value == 0 ? 0 : by_x.reach * (by_y.reach / std::abs(value));
  const double reach = by_x.reach + by_y.reach + both;
  if (!is_nearly_linear(reach, value)) return lost(value);

  // As exp(y * log(x)).
  const double logarithm = x.value == 0 ? 0 : std::abs(log(std::abs(x.value)));
  const double relative = 32 + std::abs(y.value) * (8 + 11 * logarithm);
  return with_allowance(depending_on(value, by_x.slope, x, by_y.slope, y), reach, {both / precision().unit, relative},
                        ErrorKind::pow);
}

Budget fmod(const Budget& a, const Budget& b) {
  const double value = fmod(a.value, b.value);
  if (a.is_lost() || b.is_lost()) return lost(value);
  if (is_certain(a) && is_certain(b)) return std::isnan(value) ? Budget(value) : flushable(value, precision().tiny);
  // Between two jumps it is a - n * b, with no rounding.
  const double n = trunc(a.value / b.value);
  const Budget partial = depending_on(value, 1, a, -n, b);
  const bool stays_above = n == 0 || std::abs(value) > partial.tolerance;
  const bool stays_below = std::abs(value) + partial.tolerance < std::abs(b.value) - b.tolerance;
  return stays_above && stays_below ? with_local_error(partial, precision().tiny, ErrorKind::arithmetic) : lost(value);
}

Budget floor(const Budget& x) { return step(std::floor, x); }
Budget ceil(const Budget& x) { return step(std::ceil, x); }
Budget trunc(const Budget& x) { return step(std::trunc, x); }
Budget round_half_even(const Budget& x) { return step(round_half_even, x); }
Budget sign(const Budget& x) { return is_nan(x) ? maximum(x, x) : step(sign, x); }

}  // namespace assay::reference
