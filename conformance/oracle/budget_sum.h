#pragma once

#include <span>
#include <vector>

#include "conformance/oracle/budget_tensor.h"

// Sums and dot products of budgets.
namespace assay::reference {

// Weights are mostly exact, and then their bare values are all that a dot product reads.
template <>
struct Factors<Budget> {
  Factors(BudgetView matrices, int64_t rows, int64_t columns = 1);

  // What holds for all of a column.
  struct Summary {
    float relative_tolerance = 0;  // The largest.
    bool is_finite = true;         // And no set.
    bool is_whole = true;
    bool is_never_negative = true;
    bool has_zero = false;

    void add(const Summary& other);
  };

  bool empty() const { return values.empty(); }
  const Summary& summary_at(int64_t item) const { return summaries[item / row_count]; }
  // Where the source has an item. The rest of its column follows in steps of `column_count`.
  int64_t source_position(int64_t item) const;

  BudgetView source;
  int64_t row_count;
  int64_t column_count;
  std::vector<double> values;
  std::vector<Summary> summaries;  // By column, through all the matrices.
};

template <class T>
class DenseProducts;

// The terms of a sum that are sets, not finite, or close to overflow.
struct UnusualTerms {
  // A sum, with its positive and its negative terms kept apart.
  struct Parts {
    Extended positive = 0;
    Extended negative = 0;  // As a magnitude.

    void add(Extended term) { (term > 0 ? positive : negative) += std::abs(term); }
  };

  bool any = false;
  double value = 0;
  Parts low;  // With each term at its lowest finite value.
  Parts high;
  double relative_error = 0;  // Of each term, beyond that of the products and additions.
  ValueSet specials;          // The infinities and NaN that some term may be.
  bool has_finite_total = true;
  bool may_total_plus_infinity = true;  // False once a term is certain to be -inf or NaN.
  bool may_total_minus_infinity = true;

  void add(const Budget& a, const Budget& b);
  void scale(double factor);
};

template <>
class Sum<Budget> {
 public:
  void add(const Budget& term) { add(term, one_); }
  void add(const Budget& a, const Budget& b) {
    const double term = a.value * b.value;
    if (!is_exact_zero(a) && !is_exact_zero(b)) ++count_;
    if (is_never_negative_) is_never_negative_ = &a == &b || (is_never_negative(a) && is_never_negative(b));
    if (!(std::abs(term) + a.tolerance + b.tolerance < unusual_size_)) return unusual_.add(a, b);
    value_ += term;
    magnitude_ += std::abs(term);
    if (a.tolerance != 0 || b.tolerance != 0) inherit(a, b);
    if (all_whole_) all_whole_ = is_whole(a.value) && is_whole(b.value);
  }
  friend void add_products(Sum& sum, std::span<const Budget> a, const Factors<Budget>& b, int64_t b_first);
  void scale(double factor);
  void end_part(DType dtype);

  Budget total() const;
  Budget mean(int64_t count) const;

 private:
  friend class DenseProducts<Budget>;

  // The size from which a term is unusual. Below it, the magnitudes of all the terms can be added up in a double, and
  // their sum still shows whether those of one sign overflow.
  static double unusual_size();
  static bool is_exact_zero(const Budget& x) { return x.value == 0 && x.tolerance == 0; }
  static bool is_whole(double x) { return std::trunc(x) == x; }
  void inherit(const Budget& a, const Budget& b);
  bool try_exact_factors(std::span<const Budget> a, const double* b);
  double own_error(double peak) const;
  void note_16_bit_overflow();
  Budget usual_total(double local_error) const;
  // The infinities that a partial sum may reach in some order.
  ValueSet overflows() const;
  ValueSet possible_totals() const;

  static const Budget one_;
  double unusual_size_ = unusual_size();
  double value_ = 0;
  double magnitude_ = 0;  // Of all the terms.
  double inherited_ = 0;  // Worst case.
  double extra_ = 0;      // Own error beyond that of the products and additions.
  double part_start_ = 0;
  Budget::Lanes lanes_ = Budget::zero_lanes();
  int64_t count_ = 0;  // Of the terms that may be other than 0. Adding a 0 is exact.
  bool all_whole_ = true;
  bool is_never_negative_ = true;
  bool may_overflow_up_ = false;
  bool may_overflow_down_ = false;
  UnusualTerms unusual_;
};

}  // namespace assay::reference
