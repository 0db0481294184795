#include "conformance/oracle/value_set.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/reference/number.h"
#include "engine/base/text.h"

namespace assay::reference {

ValueSet ValueSet::of(double value) {
  ValueSet set;
  set.add(value);
  return set;
}

ValueSet ValueSet::between(double low, double high) {
  ValueSet set;
  set.add(Interval{low, high});
  return set;
}

ValueSet ValueSet::everything() {
  ValueSet set = between(-infinity, infinity);
  set.has_plus_infinity = set.has_minus_infinity = set.has_nan = true;
  return set;
}

bool ValueSet::is_everything() const {
  return has_nan && has_plus_infinity && has_minus_infinity && count_ == 1 && intervals_[0].low == -infinity &&
         intervals_[0].high == infinity;
}

bool ValueSet::contains(double value) const {
  if (std::isnan(value)) return has_nan;
  if (std::isinf(value)) return value > 0 ? has_plus_infinity : has_minus_infinity;
  return std::ranges::any_of(intervals(), [&](Interval part) { return part.low <= value && value <= part.high; });
}

double ValueSet::lowest() const { return has_minus_infinity ? -infinity : count_ > 0 ? intervals_[0].low : infinity; }

double ValueSet::highest() const {
  return has_plus_infinity ? infinity : count_ > 0 ? intervals_[count_ - 1].high : -infinity;
}

void ValueSet::add(Interval interval) {
  std::array<Interval, capacity + 1> merged{};
  size_t count = 0;
  size_t next = 0;
  for (; next < count_ && intervals_[next].high < interval.low; ++next) merged[count++] = intervals_[next];
  for (; next < count_ && intervals_[next].low <= interval.high; ++next) {
    interval = {std::min(interval.low, intervals_[next].low), std::max(interval.high, intervals_[next].high)};
  }
  merged[count++] = interval;
  for (; next < count_; ++next) merged[count++] = intervals_[next];

  if (count > capacity) {
    const auto gap_after = [&](size_t i) { return merged[i + 1].low - merged[i].high; };
    size_t closest = 0;
    for (size_t i = 1; i < capacity; ++i) closest = gap_after(i) < gap_after(closest) ? i : closest;
    merged[closest].high = merged[closest + 1].high;
    for (size_t i = closest + 1; i < capacity; ++i) merged[i] = merged[i + 1];
    count = capacity;
  }
  std::copy_n(merged.begin(), count, intervals_.begin());
  count_ = static_cast<uint8_t>(count);
}

void ValueSet::add(double value) {
  if (std::isfinite(value)) return add(Interval{value, value});
  (std::isnan(value) ? has_nan : value > 0 ? has_plus_infinity : has_minus_infinity) = true;
}

void ValueSet::add(const ValueSet& other) {
  for (const Interval part : other.intervals()) add(part);
  has_plus_infinity = has_plus_infinity || other.has_plus_infinity;
  has_minus_infinity = has_minus_infinity || other.has_minus_infinity;
  has_nan = has_nan || other.has_nan;
}

ValueSet ValueSet::negated() const {
  ValueSet result = *this;
  std::swap(result.has_plus_infinity, result.has_minus_infinity);
  for (size_t i = 0; i < count_; ++i) result.intervals_[count_ - 1 - i] = {-intervals_[i].high, -intervals_[i].low};
  return result;
}

ValueSet ValueSet::restricted_to(double low, double high) const {
  ValueSet result;
  for (const Interval part : intervals()) {
    if (part.high >= low && part.low <= high) result.add(Interval{std::max(part.low, low), std::min(part.high, high)});
  }
  result.has_plus_infinity = has_plus_infinity && high == infinity;
  result.has_minus_infinity = has_minus_infinity && low == -infinity;
  result.has_nan = has_nan;
  return result;
}

ValueSet ValueSet::whole_numbers() const {
  ValueSet result;
  for (const Interval part : intervals()) {
    const Interval whole{std::ceil(part.low), std::floor(part.high)};
    const double steps = whole.high - whole.low;
    if (steps < capacity) {
      for (int step = 0; step <= static_cast<int>(steps); ++step) result.add(whole.low + step);
    } else {
      result.add(whole);
    }
  }
  return result;
}

std::string ValueSet::describe() const {
  std::vector<std::string> parts;
  if (has_minus_infinity) parts.emplace_back("-inf");
  for (const auto [low, high] : intervals()) {
    parts.push_back(low == high ? text("{:.9g}", low) : text("{:.9g} to {:.9g}", low, high));
  }
  if (has_plus_infinity) parts.emplace_back("inf");
  if (has_nan) parts.emplace_back("nan");
  return join(parts, " or ");
}

}  // namespace assay::reference
