#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

// From this many terms on, the worst case is far enough from a typical error for the latter to be worth checking.
constexpr int64_t long_sum = 64;

bool is_power_of_two(double factor) {
  int exponent = 0;
  return std::abs(std::frexp(factor, &exponent)) == 0.5;
}

}  // namespace

const Budget Sum<Budget>::one_(1);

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

void add_products(Sum<Budget>& sum, Strided<Budget> a, const Factors<Budget>& b, int64_t b_first) {
  if (b.are_exact && sum.try_exact_factors(a, b.values.data() + b_first)) return;
  for (int64_t k = 0; k < a.count; ++k) sum.add(a.first[k * a.step], *b.items[b_first + k]);
}

// As add() for each term, with the sums in registers. It adds nothing if a term is not finite.
bool Sum<Budget>::try_exact_factors(Strided<Budget> a, const double* b) {
  double value = value_;
  double magnitude = magnitude_;
  double inherited = inherited_;
  Budget::Lanes lanes = lanes_;
  for (int64_t k = 0; k < a.count; ++k) {
    const Budget& x = a.first[k * a.step];
    value += x.value * b[k];
    magnitude += std::abs(x.value * b[k]);
    if (x.tolerance == 0) continue;
    inherited += std::abs(b[k]) * x.tolerance;
#pragma GCC unroll 16
    for (size_t j = 0; j < Budget::lane_count; ++j) lanes[j] += b[k] * x.lanes[j];
  }
  if (!std::isfinite(magnitude)) return false;

  value_ = value;
  magnitude_ = magnitude;
  inherited_ = inherited;
  lanes_ = lanes;
  count_ += a.count;
  for (int64_t k = 0; all_whole_ && k < a.count; ++k)
    all_whole_ = is_whole(a.first[k * a.step].value) && is_whole(b[k]);
  return true;
}

void Sum<Budget>::scale(double factor) {
  if (factor == 1) return;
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
}

Budget Sum<Budget>::total() const {
  if (!std::isfinite(inherited_)) return lost(value_);
  if (has_special_ || count_ == 0) return Budget(value_);
  const Precision& p = precision();
  const double extra = extra_ + assumed().product_error * (magnitude_ + inherited_);
  if (all_whole_ && assumed().exact_sums && inherited_ + extra == 0 && magnitude_ <= p.exact_integers) {
    return Budget(value_);
  }

  // No partial sum, in any order, is larger than this.
  const double peak = (magnitude_ + std::abs(value_)) / 2 + inherited_;
  if (!(peak < p.highest)) return lost(value_);
  const auto terms = static_cast<double>(count_);
  const double local = p.unit * (magnitude_ + inherited_ + (terms - 1) * peak) * (1 + terms * p.unit) + terms * p.tiny;

  Budget partial(value_);
  partial.tolerance = inherited_;
  partial.lanes = lanes_;
  const bool is_full_precision = assumed().product_error == 0 && assumed().f32_storage == DType::f32;
  if (count_ >= long_sum && is_full_precision) partial.typical_error = p.unit * peak * std::sqrt(terms);
  return with_local_error(partial, local + extra, ErrorKind::arithmetic);
}

Budget Sum<Budget>::mean(int64_t count) const {
  // Each term may be multiplied by the reciprocal, in place of one division at the end.
  Sum scaled_terms = *this;
  if (!is_power_of_two(static_cast<double>(count))) scaled_terms.extra_ += precision().unit * magnitude_;
  return scaled_terms.total() / Budget(static_cast<double>(count));
}

}  // namespace assay::reference
