#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace assay::reference {

// The results that a right backend may give for one element: a few closed intervals of finite numbers, and perhaps
// an infinity or a NaN. For example {3} and {4} for a rounding that is too close to call, or [3.3e38, 3.5e38] and +inf
// for a sum that may overflow.
//
// The intervals are not cut off at the largest number of the tensor's type, since a backend may carry a value to the
// next layer in a wider type. An infinite end stands for finite numbers that a double cannot hold.
class ValueSet {
 public:
  struct Interval {
    double low;
    double high;

    bool operator==(const Interval&) const = default;
  };

  bool has_plus_infinity = false;
  bool has_minus_infinity = false;
  bool has_nan = false;

  static ValueSet of(double value);
  static ValueSet between(double low, double high);
  static ValueSet everything();

  // In rising order, and apart from each other.
  std::span<const Interval> intervals() const { return {intervals_.data(), count_}; }
  bool is_finite() const { return !has_plus_infinity && !has_minus_infinity && !has_nan; }
  bool is_everything() const;
  bool contains(double value) const;
  // These two count the infinities, but not the NaN.
  double lowest() const;
  double highest() const;

  // When there are too many intervals, the two that lie closest are joined.
  void add(Interval interval);
  // One number, an infinity or a NaN.
  void add(double value);
  void add(const ValueSet& other);

  ValueSet negated() const;
  // What lies between the bounds, which may be infinite. A NaN stays.
  ValueSet restricted_to(double low, double high) const;
  // The whole numbers in the intervals. Where there are many, also what lies between them.
  ValueSet whole_numbers() const;

  bool operator==(const ValueSet&) const = default;

  // "3 or 4", "0.25 to 0.75 or inf"
  std::string describe() const;

 private:
  static constexpr size_t capacity = 7;

  uint8_t count_ = 0;
  std::array<Interval, capacity> intervals_{};
};

}  // namespace assay::reference
