#include "conformance/oracle/budget_sum.h"

#include <algorithm>
#include <tuple>

#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

// From this many terms on, the worst case is far enough from a typical error for the latter to be worth checking.
constexpr int64_t long_sum = 64;

bool is_power_of_two(double factor) {
  int exponent = 0;
  return std::abs(std::frexp(factor, &exponent)) == 0.5;
}

// Of the finite values. The set has some.
ExtendedInterval hull_of(const ValueSet& x) {
  return ExtendedInterval::of({x.intervals().front().low, x.intervals().back().high});
}

ExtendedInterval hull_of(const Budget& x) {
  if (x.is_set()) return hull_of(x.set);
  return {std::max(x.least, x.value - x.tolerance), x.value + x.tolerance};
}

bool is_always_finite(const Budget& x) { return x.is_set() ? x.set.is_finite() : std::isfinite(x.value); }
bool may_be_finite(const Budget& x) { return x.is_set() ? !x.set.intervals().empty() : std::isfinite(x.value); }

}  // namespace

void UnusualTerms::add(const Budget& a, const Budget& b) {
  any = true;
  value += a.value * b.value;
  if (specials.is_everything()) return;
  if (!is_always_finite(a) || !is_always_finite(b)) {
    const ValueSet term = (a * b).possible();
    if (term.is_everything()) {
      specials = term;
      return;
    }
    specials.has_nan = specials.has_nan || term.has_nan;
    specials.has_plus_infinity = specials.has_plus_infinity || term.has_plus_infinity;
    specials.has_minus_infinity = specials.has_minus_infinity || term.has_minus_infinity;
    if (!may_be_finite(a) || !may_be_finite(b)) {
      has_finite_total = false;
      may_total_plus_infinity = may_total_plus_infinity && term.has_plus_infinity;
      may_total_minus_infinity = may_total_minus_infinity && term.has_minus_infinity;
      return;
    }
  }
  const ExtendedInterval x = hull_of(a);
  const ExtendedInterval y = hull_of(b);
  const auto [least, most] = std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
  low.add(&a == &b ? std::max<Extended>(least, 0) : least);
  high.add(most);
}

void UnusualTerms::scale(double factor) {
  value *= factor;
  relative_error += precision().unit;
  if (factor == 0) {
    // A backend may skip the terms, or multiply an infinity by 0.
    const bool may_give_nan = !specials.is_finite();
    *this = {.any = any, .value = value};
    specials.has_nan = may_give_nan;
    return;
  }
  for (Extended* part : {&low.positive, &low.negative, &high.positive, &high.negative}) *part *= std::abs(factor);
  if (factor > 0) return;
  std::swap(low.positive, high.negative);
  std::swap(low.negative, high.positive);
  std::swap(may_total_plus_infinity, may_total_minus_infinity);
  specials = specials.negated();
}

const Budget Sum<Budget>::one_(1);

double Sum<Budget>::unusual_size() { return assumed().is_f64() ? 0x1p980 : 0x1p128; }

void Sum<Budget>::inherit(const Budget& a, const Budget& b) {
  inherited_ += std::abs(b.value) * a.tolerance + std::abs(a.value) * b.tolerance;
  extra_ += a.tolerance * b.tolerance;
  if (a.tolerance != 0) {
    for (size_t j = 0; j < Budget::lane_count; ++j) lanes_[j] += b.value * a.lanes[j];
  }
  if (b.tolerance != 0) {
    for (size_t j = 0; j < Budget::lane_count; ++j) lanes_[j] += a.value * b.lanes[j];
  }
}

Factors<Budget>::Factors(BudgetView matrices, int64_t rows, int64_t columns)
    : source(matrices), row_count(rows), column_count(columns), values(matrices.size()) {
  if (values.empty()) return;
  summaries.resize(values.size() / rows);
  // A few columns at a time, so that both the reads and the writes stay in the cache.
  constexpr int64_t band = 16;
  for (int64_t matrix = 0; matrix < std::ssize(summaries); matrix += columns) {
    for (int64_t first = 0; first < columns; first += band) {
      for (int64_t k = 0; k < rows; ++k) {
        for (int64_t n = first; n < std::min(first + band, columns); ++n) {
          const auto [value, tolerance] = source.brief(matrix * rows + k * columns + n);
          values[(matrix + n) * rows + k] = value;
          Summary& summary = summaries[matrix + n];
          summary.is_finite &= std::abs(value) + tolerance < infinity;
          summary.is_whole = summary.is_whole && std::trunc(value) == value;
          summary.is_never_negative &= value >= tolerance;
          summary.has_zero |= value == 0;
          if (tolerance > summary.relative_tolerance * std::abs(value)) {
            const double share = std::clamp(tolerance / std::abs(value), 0x1p-100, 0x1p100);
            summary.relative_tolerance = static_cast<float>(share * (1 + 0x1p-20));
          }
        }
      }
    }
  }
}

void Factors<Budget>::Summary::add(const Summary& other) {
  relative_tolerance = std::max(relative_tolerance, other.relative_tolerance);
  is_finite = is_finite && other.is_finite;
  is_whole = is_whole && other.is_whole;
  is_never_negative = is_never_negative && other.is_never_negative;
  has_zero = has_zero || other.has_zero;
}

int64_t Factors<Budget>::source_position(int64_t item) const {
  const int64_t column = item / row_count;
  return (column / column_count * row_count + item % row_count) * column_count + column % column_count;
}

void add_products(Sum<Budget>& sum, std::span<const Budget> a, const Factors<Budget>& b, int64_t b_first) {
  if (a.empty()) return;
  const Factors<Budget>::Summary& column = b.summary_at(b_first);
  if (column.is_finite && column.relative_tolerance == 0 && sum.try_exact_factors(a, b.values.data() + b_first)) return;
  const int64_t first = b.source_position(b_first);
  for (int64_t k = 0; k < std::ssize(a); ++k) sum.add(a[k], b.source[first + k * b.column_count]);
}

// As add() for each term, with the sums in registers. It adds nothing if a term is unusual.
bool Sum<Budget>::try_exact_factors(std::span<const Budget> a, const double* b) {
  double value = value_;
  double magnitude = magnitude_;
  double inherited = inherited_;
  Budget::Lanes lanes = lanes_;
  int64_t count = 0;
  for (int64_t k = 0; k < std::ssize(a); ++k) {
    const Budget& x = a[k];
    value += x.value * b[k];
    magnitude += std::abs(x.value * b[k]);
    count += static_cast<int64_t>(std::abs(x.value * b[k]) + x.tolerance != 0);
    if (x.tolerance == 0) continue;
    if (x.is_set()) return false;
    inherited += std::abs(b[k]) * x.tolerance;
#pragma GCC unroll 16
    for (size_t j = 0; j < Budget::lane_count; ++j) lanes[j] += b[k] * x.lanes[j];
  }
  if (!(magnitude < unusual_size_)) return false;

  value_ = value;
  magnitude_ = magnitude;
  inherited_ = inherited;
  lanes_ = lanes;
  count_ += count;
  for (int64_t k = 0; is_never_negative_ && k < std::ssize(a); ++k)
    is_never_negative_ = b[k] >= 0 && is_never_negative(a[k]);
  for (int64_t k = 0; all_whole_ && k < std::ssize(a); ++k) all_whole_ = is_whole(a[k].value) && is_whole(b[k]);
  return true;
}

void Sum<Budget>::scale(double factor) {
  if (factor == 1) return;
  // The sum may overflow before a small factor is applied.
  if (const ValueSet infinities = overflows(); !infinities.is_finite()) {
    unusual_.any = true;
    unusual_.specials.add(infinities);
  }
  note_16_bit_overflow();
  if (factor < 0) std::swap(may_overflow_up_, may_overflow_down_);
  unusual_.scale(factor);
  is_never_negative_ = is_never_negative_ && factor > 0;
  value_ *= factor;
  part_start_ *= factor;
  for (double& lane : lanes_) lane *= factor;
  for (double* size : {&magnitude_, &inherited_, &extra_}) *size *= std::abs(factor);
  // The factor may be applied to each term, or to one of its operands.
  if (!is_power_of_two(factor)) extra_ += precision().unit * magnitude_;
  all_whole_ = all_whole_ && is_whole(factor);
}

void Sum<Budget>::end_part(DType dtype) {
  dtype = storage_of(dtype);
  // The part is stored, and so may be a sum of some parts.
  const double unit = dtype == DType::f16 ? 0x1p-11 : dtype == DType::bf16 ? 0x1p-8 : 0;
  if (unit != 0) extra_ += 2 * unit * std::abs(value_ - part_start_) + (dtype == DType::f16 ? 0x1p-24 : 0);
  part_start_ = value_;
  unusual_.relative_error = std::max(unusual_.relative_error, 2 * unit);
}

// Of the products and additions. No partial sum, in any order, is larger than `peak`.
double Sum<Budget>::own_error(double peak) const {
  const Precision& p = precision();
  const auto terms = static_cast<double>(count_);
  const double worst = p.unit * (magnitude_ + inherited_ + (terms - 1) * peak) * (1 + terms * p.unit) + terms * p.tiny;
  if (!assumed().is_16_bit()) return worst;
  // An operand such as a weight of a Resize is rounded first, and a term may be flushed.
  const double worst_16 = worst + p.unit * magnitude_ + std::min(magnitude_, terms * p.flushes_below);
  if (!assumed().has_typical_sums) return worst_16;
  // Partial sums stay near the total, give or take 2 * magnitude / sqrt(terms), and their errors add up at random.
  return std::min(worst_16, p.unit * (3 * magnitude_ + std::sqrt(terms) * std::abs(value_)));
}

void Sum<Budget>::note_16_bit_overflow() {
  if (!assumed().is_16_bit()) return;
  const double highest = highest_float(assumed().type) * (1 - 0x1p-7);
  may_overflow_up_ = may_overflow_up_ || (magnitude_ + value_) / 2 + inherited_ > highest;
  may_overflow_down_ = may_overflow_down_ || (magnitude_ - value_) / 2 + inherited_ > highest;
}

Budget Sum<Budget>::usual_total(double local_error) const {
  Budget partial(value_);
  partial.tolerance = inherited_;
  partial.lanes = lanes_;
  return with_local_error(partial, local_error, ErrorKind::arithmetic);
}

ValueSet Sum<Budget>::overflows() const {
  const Extended margin =
      1 + static_cast<Extended>(count_ + 1) * precision().unit + unusual_.relative_error + assumed().product_error;
  const auto overflows_with = [&](Extended usual, Extended unusual) {
    return (usual + inherited_ + extra_ + unusual) * margin > precision().highest;
  };
  ValueSet infinities;
  infinities.has_plus_infinity = overflows_with((magnitude_ + value_) / 2, unusual_.high.positive);
  infinities.has_minus_infinity = overflows_with((magnitude_ - value_) / 2, unusual_.low.negative);
  if (is_never_negative_) infinities.has_minus_infinity = false;
  return infinities;
}

ValueSet Sum<Budget>::possible_totals() const {
  if (unusual_.specials.is_everything() || !std::isfinite(inherited_ + extra_)) return ValueSet::everything();
  ValueSet totals = overflows();
  totals.add(unusual_.specials);
  totals.has_nan = totals.has_nan || (totals.has_plus_infinity && totals.has_minus_infinity);
  totals.has_plus_infinity = totals.has_plus_infinity && unusual_.may_total_plus_infinity;
  totals.has_minus_infinity = totals.has_minus_infinity && unusual_.may_total_minus_infinity;
  if (!unusual_.has_finite_total) return totals;

  // In any order, each term is off by at most this share of itself.
  const auto terms = static_cast<double>(count_);
  const double rounding = terms * precision().unit;
  const double share = std::min(0.5, rounding * (1 + rounding) + unusual_.relative_error + assumed().product_error);
  const Budget usual = usual_total(extra_);
  const double error =
      std::min(usual.tolerance, inherited_ + extra_) + share * (magnitude_ + inherited_) + terms * precision().tiny;
  const auto& [low, high] = std::tie(unusual_.low, unusual_.high);
  const auto least = static_cast<double>(low.positive * (1 - share) - low.negative * (1 + share) + value_ - error);
  const auto most = static_cast<double>(high.positive * (1 + share) - high.negative * (1 - share) + value_ + error);
  totals.add(ValueSet::Interval{is_never_negative_ ? std::max(least, 0.0) : least, most});
  return totals;
}

Budget Sum<Budget>::total() const {
  const auto as_set = [&] { return budget_of(possible_totals(), value_ + unusual_.value); };
  if (unusual_.any) return as_set();
  if (count_ == 0) return Budget(value_);
  const Precision& p = precision();
  const double extra = extra_ + assumed().product_error * (magnitude_ + inherited_);
  const double peak = (magnitude_ + std::abs(value_)) / 2 + inherited_;
  if (all_whole_ && assumed().exact_sums && inherited_ + extra == 0 && peak <= p.exact_integers) return Budget(value_);
  const auto terms = static_cast<double>(count_);
  const double local = own_error(peak);
  if (!(peak + local < p.highest)) return as_set();

  Budget result = usual_total(local + extra);
  if (result.is_set()) return as_set();
  if (is_never_negative_) result.least = 0;
  if (assumed().is_16_bit()) {
    Sum watched = *this;
    watched.note_16_bit_overflow();
    result.may_overflow_up = watched.may_overflow_up_;
    result.may_overflow_down = watched.may_overflow_down_;
    return result;
  }
  const bool is_full_precision = assumed().product_error == 0 && assumed().f32_storage == DType::f32;
  if (count_ >= long_sum && is_full_precision)
    result.typical_error = static_cast<float>(p.unit * peak * std::sqrt(terms));
  return result;
}

Budget Sum<Budget>::mean(int64_t count) const {
  // Each term may be multiplied by the reciprocal, in place of one division at the end.
  Sum scaled_terms = *this;
  if (!is_power_of_two(static_cast<double>(count))) scaled_terms.extra_ += precision().unit * magnitude_;
  scaled_terms.unusual_.relative_error += precision().unit;
  return scaled_terms.total() / Budget(static_cast<double>(count));
}

}  // namespace assay::reference
