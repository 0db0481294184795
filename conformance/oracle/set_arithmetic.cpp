#include "conformance/oracle/set_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

// Part of a set over which an operation is monotone: an interval, or an infinity with both ends equal.
using Piece = ExtendedInterval;
using Pieces = std::vector<Piece>;

enum class Cuts { none, at_zero, at_zero_and_one };

bool is_infinite(Piece piece) { return std::isinf(piece.low); }

void append_cut(Pieces& pieces, Piece whole, Cuts cuts) {
  const auto append_between = [&](Extended low, Extended high) {
    if (whole.high >= low && whole.low <= high)
      pieces.push_back({std::max(whole.low, low), std::min(whole.high, high)});
  };
  const bool cuts_at_one = cuts == Cuts::at_zero_and_one;
  const Extended inner_end = cuts_at_one ? 1 : LDBL_MAX;
  append_between(-inner_end, -DBL_TRUE_MIN);
  append_between(DBL_TRUE_MIN, inner_end);
  if (cuts_at_one) {
    append_between(-LDBL_MAX, -1 - DBL_EPSILON);
    append_between(1 + DBL_EPSILON, LDBL_MAX);
  }
  // The sign of a computed zero is not known.
  if (whole.low <= 0 && whole.high >= 0) pieces.insert(pieces.end(), {{-0.0L, -0.0L}, {0, 0}});
}

Pieces pieces_of(const ValueSet& set, Cuts cuts) {
  Pieces pieces;
  pieces.reserve(8);
  for (const ValueSet::Interval interval : set.intervals()) {
    cuts == Cuts::none ? pieces.push_back(Piece::of(interval)) : append_cut(pieces, Piece::of(interval), cuts);
  }
  if (set.has_plus_infinity) pieces.push_back({infinity, infinity});
  if (set.has_minus_infinity) pieces.push_back({-infinity, -infinity});
  return pieces;
}

// Adds all that lies between an operation's results at the ends of its operands' pieces. From finite operands an
// infinite result stands for a huge finite one, which may overflow.
void add_span(ValueSet& set, std::initializer_list<Extended> results, bool has_infinite_operand, RoundingError error) {
  Piece span{infinity, -infinity};
  for (const Extended result : results) {
    if (std::isnan(result) || (has_infinite_operand && std::isinf(result))) {
      set.add(static_cast<double>(result));
    } else {
      const Extended finite = std::clamp(result, -LDBL_MAX, LDBL_MAX);
      span = {std::min(span.low, finite), std::max(span.high, finite)};
    }
  }
  if (span.low <= span.high) add_rounded(set, span, error, precision().highest);
}

// Whether f32, or a 16-bit arithmetic, holds x with no danger of flushing or overflow.
bool is_plain_f32(Extended x) {
  return x == 0 || (std::abs(x) >= FLT_MIN && std::abs(x) < FLT_MAX && static_cast<float>(x) == x &&
                    has_exact_mantissa(static_cast<double>(x)));
}

template <class F>
ValueSet combine_pieces(F f, const ValueSet& a, const ValueSet& b, Cuts cuts, RoundingError error,
                        bool is_correctly_rounded) {
  ValueSet result;
  result.has_nan = a.has_nan || b.has_nan;
  const Pieces right = pieces_of(b, cuts);
  for (const Piece x : pieces_of(a, cuts)) {
    for (const Piece y : right) {
      const Extended first = f(x.low, y.low);
      const bool is_exact = is_correctly_rounded && x.low == x.high && y.low == y.high && is_plain_f32(first);
      add_span(result, {first, f(x.low, y.high), f(x.high, y.low), f(x.high, y.high)}, is_infinite(x) || is_infinite(y),
               is_exact ? RoundingError{} : error);
    }
  }
  return result;
}

RoundingError roundings(double count) { return {precision().tiny, count * precision().unit}; }

// Of two pieces that are not negative, with the divisor above 0.
ValueSet remainders_of(Piece a, Piece b) {
  constexpr int most_quotients = 3;
  const Extended first = std::floor(a.low / b.high);
  const Extended last = std::floor(a.high / b.low);
  const Extended bound = std::min(a.high, b.high);
  // The quotient times the divisor must be all but exact here.
  const RoundingError error{precision().tiny + 0x1p-60 * static_cast<double>(std::min<Extended>(a.high, DBL_MAX))};
  ValueSet result;
  if (!(last - first < most_quotients && last < 0x1p40)) {
    add_rounded(result, {0, bound}, {}, infinity);
    return result;
  }
  for (auto n = static_cast<int64_t>(first); n <= static_cast<int64_t>(last); ++n) {
    const Piece rest{std::max<Extended>(0, a.low - n * b.high), std::min(bound, a.high - n * b.low)};
    add_rounded(result, {std::min(rest.low, rest.high), std::max(rest.low, rest.high)}, error, infinity);
  }
  return result;
}

Piece magnitude_of(Piece piece) { return piece.high < 0 ? Piece{-piece.high, -piece.low} : piece; }

// Of the operand of a function that has no limit at the infinities.
ValueSet nan_unless_finite(const ValueSet& x) {
  ValueSet result;
  result.has_nan = !x.is_finite();
  return result;
}

}  // namespace

ExtendedInterval ExtendedInterval::of(ValueSet::Interval interval) {
  constexpr Extended past_double = Extended{DBL_MAX} * (1 + DBL_EPSILON);
  return {std::clamp<Extended>(interval.low, -LDBL_MAX, past_double),
          std::clamp<Extended>(interval.high, -past_double, LDBL_MAX)};
}

void add_rounded(ValueSet& set, ExtendedInterval exact, RoundingError error, double highest) {
  // Allowances that grow with the argument pass these limits only where the result is 0 or far past overflow.
  const Extended relative = std::min(error.relative, 0.5);
  const Extended absolute = error.relative > 0.5 ? std::min(error.absolute, 1.0) : error.absolute;
  const Extended low = exact.low * (exact.low < 0 ? 1 + relative : 1 - relative) - absolute;
  const Extended high = exact.high * (exact.high > 0 ? 1 + relative : 1 - relative) + absolute;
  // Rounding and flushing to zero never change a sign. A result of 0 may be a positive one that a double cannot hold.
  const bool keeps_sign = absolute <= 2 * FLT_MIN;
  const bool is_positive = keeps_sign && exact.low >= 0;
  const bool is_negative = keeps_sign && exact.low < 0 && exact.high <= 0;
  set.add(ValueSet::Interval{static_cast<double>(is_positive ? std::max<Extended>(low, 0) : low),
                             static_cast<double>(is_negative ? std::min<Extended>(high, 0) : high)});
  if (high > highest) set.has_plus_infinity = true;
  if (low < -highest) set.has_minus_infinity = true;
}

ValueSet rounded_set(const ValueSet& x, RoundingError error, double highest) {
  ValueSet result = x;
  for (const ValueSet::Interval interval : x.intervals()) add_rounded(result, Piece::of(interval), error, highest);
  return result;
}

ValueSet sum_of_sets(const ValueSet& a, const ValueSet& b) {
  if (a.is_everything() && b.is_finite()) return a;
  return combine_pieces(std::plus(), a, b, Cuts::none, roundings(1), true);
}

ValueSet product_of_sets(const ValueSet& a, const ValueSet& b) {
  if (a.is_everything()) return a;
  // An infinity times 0 is a NaN, so then a zero inside an interval matters.
  const Cuts cuts = a.is_finite() && b.is_finite() ? Cuts::none : Cuts::at_zero;
  return combine_pieces(std::multiplies(), a, b, cuts, roundings(1), true);
}

ValueSet quotient_of_sets(const ValueSet& a, const ValueSet& b) {
  if (a.is_everything()) return a;
  // The reciprocal of a huge divisor is subnormal: it has two bits fewer, or is flushed to zero.
  const bool may_vanish = std::max(-b.lowest(), b.highest()) > 1 / precision().tiny;
  ValueSet result =
      combine_pieces(std::divides(), a, b, Cuts::at_zero,
                     roundings(quotient_roundings * precision().function_scale + (may_vanish ? 4 : 0)), false);
  if (may_vanish) result.add(product_of_sets(a, ValueSet::of(0)));
  return result;
}

ValueSet maximum_of_sets(const ValueSet& a, const ValueSet& b) {
  const auto is_only_nan = [](const ValueSet& x) { return x.lowest() > x.highest(); };
  if (is_only_nan(a) || is_only_nan(b)) return ValueSet::of(undefined<double>());
  ValueSet result = a.restricted_to(b.lowest(), infinity);
  result.add(b.restricted_to(a.lowest(), infinity));
  return result;
}

ValueSet remainder_of_sets(const ValueSet& a, const ValueSet& b) {
  ValueSet result;
  result.has_nan = !a.is_finite() || b.has_nan || b.contains(0);
  const Pieces divisors = pieces_of(b, Cuts::at_zero);
  for (const Piece x : pieces_of(a, Cuts::at_zero)) {
    for (const Piece y : divisors) {
      if (is_infinite(x) || y.low == 0) continue;
      const ValueSet rests =
          remainders_of(magnitude_of(x), is_infinite(y) ? Piece{LDBL_MAX, LDBL_MAX} : magnitude_of(y));
      result.add(x.high < 0 ? rests.negated() : rests);
    }
  }
  return result;
}

ValueSet power_of_sets(const ValueSet& x, const ValueSet& y, RoundingError error) {
  const auto power = [](Extended base, Extended exponent) { return std::pow(base, exponent); };
  ValueSet result = combine_pieces(power, x, y, Cuts::at_zero_and_one, error, false);
  // A negative base gives a number of either sign wherever the exponent passes through a whole number.
  const bool exponent_varies = std::ranges::any_of(y.intervals(), [](auto part) { return part.low < part.high; });
  if (x.lowest() < 0 && exponent_varies) {
    const ValueSet sizes = combine_pieces(power, x.restricted_to(-infinity, 0).negated(), y.whole_numbers(),
                                          Cuts::at_zero_and_one, error, false);
    result.add(sizes);
    result.add(sizes.negated());
    result.has_nan = true;
  }
  if ((x.has_nan && y.contains(0)) || (y.has_nan && x.contains(1))) result.add(1.0);
  return result;
}

ValueSet magnitudes_of(const ValueSet& x) {
  ValueSet result = x.restricted_to(0, infinity);
  result.add(x.negated().restricted_to(0, infinity));
  return result;
}

ValueSet image_of(double (*f)(double), const ValueSet& x, RoundingError error) {
  ValueSet result;
  result.has_nan = x.has_nan;
  for (const Piece piece : pieces_of(x, Cuts::at_zero_and_one)) {
    const bool is_infinity = is_infinite(piece);
    const auto low = static_cast<double>(is_infinity ? piece.low : std::min<Extended>(piece.low, DBL_MAX));
    const auto high = static_cast<double>(is_infinity ? piece.high : std::max<Extended>(piece.high, -DBL_MAX));
    add_span(result, {f(low), f(high)}, is_infinity, error);
  }
  return result;
}

ValueSet image_of_wave(double (*f)(double), const ValueSet& x, RoundingError error) {
  ValueSet result = nan_unless_finite(x);
  for (const auto [low, high] : x.intervals()) {
    // The slope is at most 1.
    const double radius = (high - low) / 2;
    const double middle = radius < 2 ? f(low + radius) : 0;
    const double reach = radius < 2 ? radius : 1;
    add_rounded(result, {std::max(middle - reach, -1.0), std::min(middle + reach, 1.0)},
                {std::min(error.absolute, 2.0)}, infinity);
  }
  return result;
}

ValueSet image_of_tangent(const ValueSet& x, double shift) {
  ValueSet result = nan_unless_finite(x);
  for (const auto [low, high] : x.intervals()) {
    const Piece ends{std::tan(low - shift), std::tan(high + shift)};
    const bool meets_pole = !(high - low + 2 * shift < std::numbers::pi && ends.low <= ends.high);
    add_rounded(result, meets_pole ? Piece{-LDBL_MAX, LDBL_MAX} : ends, roundings(4), precision().highest);
  }
  return result;
}

ValueSet image_of_step(double (*f)(double), const ValueSet& x) {
  ValueSet steps;
  for (const auto [low, high] : x.intervals()) steps.add(ValueSet::Interval{f(low), f(high)});
  ValueSet result = steps.whole_numbers();
  result.has_nan = x.has_nan;
  if (x.has_plus_infinity) result.add(f(infinity));
  if (x.has_minus_infinity) result.add(f(-infinity));
  return result;
}

}  // namespace assay::reference
