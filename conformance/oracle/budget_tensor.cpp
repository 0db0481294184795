#include "conformance/oracle/budget_tensor.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "conformance/case/random.h"
#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

uint32_t upper_half_rounded_up(double tolerance) {
  return static_cast<uint32_t>((std::bit_cast<uint64_t>(tolerance) + UINT32_MAX) >> 32);
}

// For an exponent of a normal double.
double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

int random_sign(uint64_t bits, size_t lane) { return static_cast<int>(bits >> lane & 1) * 2 - 1; }

// Beside a narrow tolerance, a lower bound says no more than its sign does.
bool has_telling_least(const Budget& x) {
  return x.least != 0 && x.least > x.value - x.tolerance && x.tolerance > std::abs(x.value) / 64;
}

template <class T>
void set_optional(std::vector<T>& entries, size_t count, int64_t position, T entry, T absent) {
  if (entries.empty() && entry == absent) return;
  entries.resize(count, absent);
  entries[position] = entry;
}

// An f64 result of an earlier layer is rounded on its way into one that may compute in f32.
Budget narrowed(const Budget& x) {
  if (x.tolerance == 0) return Budget::input(x.value, DType::f64);
  if (x.is_set()) return give_or_take(rounded_once(x), precision().tiny);
  return give_or_take(x, precision().unit * (std::abs(x.value) + x.tolerance) + precision().tiny);
}

}  // namespace

BudgetTensor::BudgetTensor(size_t count, Lanes lanes)
    : elements_(count), keeps_lanes_(lanes == Lanes::keep), noise_key_(begin_tensor()) {}

BudgetTensor::BudgetTensor(size_t count, const Budget& each)
    : BudgetTensor(count, assumed().keeps_lanes ? Lanes::keep : Lanes::drop) {
  if (each.tolerance == 0 && std::bit_cast<uint64_t>(each.value) == 0) return;
  for (int64_t i = 0; i < std::ssize(elements_); ++i) set(i, each);
}

bool BudgetTensor::is_exact() const {
  return std::ranges::all_of(elements_, [](const Packed& element) { return element.tolerance == 0; });
}

size_t BudgetTensor::set_count() const {
  return sets_.empty() ? 0 : std::ranges::count_if(elements_, [](const Packed& element) { return element.is_set; });
}

Budget BudgetTensor::without_lanes(int64_t position) const {
  const Packed& packed = elements_[position];
  Budget budget(packed.value);
  budget.tolerance = brief(position).tolerance;
  if (packed.is_set) {
    budget.set = sets_[packed.tolerance - 1];
    return budget;
  }
  if (packed.is_never_negative) budget.least = 0;
  if (!leasts_.empty()) budget.least = std::max(budget.least, leasts_[position]);
  if (!typical_errors_.empty()) budget.typical_error = typical_errors_[position];
  budget.is_tiny_input = packed.is_tiny_input;
  budget.may_overflow_up = packed.may_overflow_up;
  budget.may_overflow_down = packed.may_overflow_down;
  return budget;
}

Budget BudgetTensor::operator[](int64_t position) const {
  Budget budget = without_lanes(position);
  const Packed& packed = elements_[position];
  if (packed.has_lanes) {
    const double step = power_of_two(packed.lane_exponent);
    const PackedLanes& lanes = lanes_[position];
    for (size_t j = 0; j < Budget::lane_count; ++j) budget.lanes[j] = step * lanes[j];
  } else if (packed.tolerance != 0 && !packed.is_set) {
    // Its error then counts in full, and cancels against no other.
    const uint64_t bits = mix(noise_key_, position);
    for (size_t j = 0; j < Budget::lane_count; ++j) budget.lanes[j] = budget.tolerance * random_sign(bits, j);
  }
  return budget;
}

void BudgetTensor::set(int64_t position, const Budget& budget) {
  const uint64_t random_bits = end_element(noise_key_, position);
  Packed& packed = elements_[position] = {.value = budget.value};
  if (budget.is_set()) {
    if (sets_.empty() || sets_.back() != budget.set) sets_.push_back(budget.set);
    packed.tolerance = sets_.size();
    packed.is_set = true;
    return;
  }
  packed.tolerance = upper_half_rounded_up(budget.tolerance);
  packed.is_never_negative = budget.least >= 0;
  packed.is_tiny_input = budget.is_tiny_input;
  packed.may_overflow_up = budget.may_overflow_up;
  packed.may_overflow_down = budget.may_overflow_down;
  set_optional(leasts_, size(), position, has_telling_least(budget) ? budget.least : -infinity, -infinity);
  if (!keeps_lanes_) {
    set_optional(typical_errors_, size(), position, budget.typical_error, 0.0F);
  } else if (budget.tolerance != 0) {
    pack_lanes(position, budget.lanes, random_bits);
  }
}

void BudgetTensor::set_brief(int64_t position, Brief brief) {
  elements_[position] = {.value = brief.value, .tolerance = upper_half_rounded_up(brief.tolerance)};
}

// A lane keeps 7 bits. An error that is below their last could vanish, and later be all that is left when the large
// ones cancel. So each lane moves by one step at random, which stands for whatever was lost.
void BudgetTensor::pack_lanes(int64_t position, const Budget::Lanes& lanes, uint64_t random_bits) {
  double largest = 0;
  for (const double lane : lanes) largest = std::max(largest, std::abs(lane));
  if (!(largest > 0x1p-1000 && largest < 0x1p1000)) return;
  const int exponent = std::ilogb(largest * (1 + 0x1p-5)) - 6;
  const double scale = power_of_two(-exponent);
  lanes_.resize(size());
  PackedLanes& packed = lanes_[position];
  for (size_t j = 0; j < Budget::lane_count; ++j) {
    packed[j] = static_cast<int8_t>(static_cast<int>(lanes[j] * scale + 128.5) - 128 + random_sign(random_bits, j));
  }
  elements_[position].lane_exponent = static_cast<int16_t>(exponent);
  elements_[position].has_lanes = true;
}

void BudgetTensor::copy(int64_t position, const BudgetTensor& source, int64_t from) {
  const Packed& packed = source.elements_[from];
  if (packed.is_set) return set(position, source.without_lanes(from));
  elements_[position] = packed;
  elements_[position].has_lanes = packed.has_lanes && keeps_lanes_;
  set_optional(leasts_, size(), position, source.leasts_.empty() ? -infinity : source.leasts_[from], -infinity);
  if (!elements_[position].has_lanes) return;
  lanes_.resize(size());
  lanes_[position] = source.lanes_[from];
}

void BudgetTensor::drop_lanes() {
  if (!std::exchange(keeps_lanes_, false)) return;
  for (Packed& element : elements_) element.has_lanes = false;
  lanes_ = std::vector<PackedLanes>();
}

BudgetView::BudgetView(const Tensor& values, const BudgetTensor& budgets)
    : values_(&values),
      budgets_(budgets.empty() ? nullptr : &budgets),
      is_narrowed_(values.dtype() == DType::f64 && !assumed().is_f64()),
      count_(values.size()) {}

BudgetView::BudgetView(const BudgetTensor& budgets) : budgets_(&budgets), count_(std::ssize(budgets)) {}

BudgetView BudgetView::subspan(int64_t first, int64_t count) const {
  BudgetView part = *this;
  part.first_ += first;
  part.count_ = count;
  return part;
}

Budget BudgetView::operator[](int64_t position) const {
  if (budgets_ == nullptr) return Budget::input(values_->real(first_ + position), values_->dtype());
  return is_narrowed_ ? narrowed((*budgets_)[first_ + position]) : (*budgets_)[first_ + position];
}

Brief BudgetView::brief(int64_t position) const {
  if (!is_narrowed_) {
    if (budgets_ != nullptr) return budgets_->brief(first_ + position);
    // No type flushes a number of this size.
    if (const double value = values_->real(first_ + position); std::abs(value) >= 0x1p-14 || value == 0)
      return {value, 0};
  }
  const Budget budget = (*this)[position];
  return {budget.value, budget.tolerance};
}

}  // namespace assay::reference
