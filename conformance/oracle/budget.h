#pragma once

#include <array>
#include <cstdint>

#include "backends/reference/number.h"

// The number type of the oracle. Each operation's own error is bounded in the worst case. Inherited error travels in
// signed noise lanes that follow the real Jacobian, so it cancels, adds up or decays as it does in a backend.
// docs/oracle.md derives every bound.
namespace assay::reference {

class Call;

struct Budget {
  static constexpr size_t lane_count = 16;
  using Lanes = std::array<double, lane_count>;

  double value = 0;
  double tolerance = 0;  // Infinite if the value is lost: any result is then accepted.
  // For a long dot product, the size of a typical error. Otherwise 0.
  double typical_error = 0;
  Lanes lanes{};

  Budget() = default;
  explicit Budget(double exact) : value(exact) {}
  // An element of a tensor. A backend may flush a subnormal one to zero.
  static Budget input(double value, DType dtype);

  bool is_lost() const { return !(tolerance < std::numeric_limits<double>::infinity()); }
};

// What Budget arithmetic on this thread assumes of the backend.
struct Arithmetic {
  bool is_f64 = false;  // Otherwise f32, also around 16-bit storage.
  // Whether sums of small integers must be exact. An optimiser may move a later factor into a sum, and then they are
  // not.
  bool exact_sums = true;
  Call* call = nullptr;  // Whom to ask about conventions.
  DType f32_storage = DType::f32;
  double product_error = 0;  // Relative, of each term of a dot product whose operands are cut short.
};
void assume(const Arithmetic& arithmetic);
void seed_noise(uint64_t seed);

Budget operator-(const Budget& a);
Budget operator+(const Budget& a, const Budget& b);
Budget operator-(const Budget& a, const Budget& b);
Budget operator*(const Budget& a, const Budget& b);
Budget operator/(const Budget& a, const Budget& b);

Budget abs(const Budget& x);
Budget exp(const Budget& x);
Budget sqrt(const Budget& x);
Budget tanh(const Budget& x);
Budget sigmoid(const Budget& x);
Budget softplus(const Budget& x);
Budget log(const Budget& x);
Budget erf(const Budget& x);
Budget sin(const Budget& x);
Budget cos(const Budget& x);
Budget tan(const Budget& x);
Budget asin(const Budget& x);
Budget acos(const Budget& x);
Budget atan(const Budget& x);
Budget sinh(const Budget& x);
Budget cosh(const Budget& x);
Budget asinh(const Budget& x);
Budget acosh(const Budget& x);
Budget atanh(const Budget& x);
Budget floor(const Budget& x);
Budget ceil(const Budget& x);
Budget trunc(const Budget& x);
Budget round_half_even(const Budget& x);
Budget sign(const Budget& x);
Budget root_of_squares(const Budget& x);
Budget pow(const Budget& x, const Budget& y);
Budget fmod(const Budget& a, const Budget& b);
Budget relu(const Budget& x);
Budget maximum(const Budget& a, const Budget& b);
Budget minimum(const Budget& a, const Budget& b);
Truth greater(const Budget& a, const Budget& b);
Truth equal(const Budget& a, const Budget& b);

inline double value_of(const Budget& x) { return x.value; }
inline bool is_certain(const Budget& x) { return x.tolerance == 0; }
inline bool is_nan(const Budget& x) { return std::isnan(x.value); }

Budget rounded_once(const Budget& x);
Budget stored(const Budget& x, DType dtype);
Budget rounded_from(const Budget& x, DType dtype);
Budget give_or_take(const Budget& x, double radius);
inline Budget nominal(const Budget& x) { return Budget(x.value); }
template <>
Budget undefined();

// Weights are mostly exact. Their bare values then take a twentieth of the memory, which decides a large product's
// time.
template <>
struct Factors<Budget> {
  std::vector<const Budget*> items;
  std::vector<double> values;
  bool are_exact = true;

  void append(const Budget& factor) {
    items.push_back(&factor);
    values.push_back(factor.value);
    are_exact = are_exact && factor.tolerance == 0;
  }
};

template <>
class Sum<Budget> {
 public:
  void add(const Budget& term) { add(term, one_); }
  void add(const Budget& a, const Budget& b) {
    const double term = a.value * b.value;
    value_ += term;
    magnitude_ += std::abs(term);
    ++count_;
    if (a.tolerance != 0 || b.tolerance != 0) inherit(a, b);
    if (all_whole_) all_whole_ = is_whole(a.value) && is_whole(b.value);
    if (!std::isfinite(term)) has_special_ = has_special_ || !std::isfinite(a.value) || !std::isfinite(b.value);
  }
  friend void add_products(Sum& sum, Strided<Budget> a, const Factors<Budget>& b, int64_t b_first);
  void scale(double factor);
  void end_part(DType dtype);

  Budget total() const;
  Budget mean(int64_t count) const;

 private:
  static bool is_whole(double x) { return std::trunc(x) == x; }
  void inherit(const Budget& a, const Budget& b);
  bool try_exact_factors(Strided<Budget> a, const double* b);

  static const Budget one_;
  double value_ = 0;
  double magnitude_ = 0;  // Of all the terms.
  double inherited_ = 0;  // Worst case.
  double extra_ = 0;      // Own error beyond that of the products and additions.
  double part_start_ = 0;
  Budget::Lanes lanes_{};
  int64_t count_ = 0;
  bool all_whole_ = true;
  bool has_special_ = false;
};

}  // namespace assay::reference
