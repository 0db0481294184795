#pragma once

#include <cfloat>

#include "conformance/oracle/value_set.h"

// Interval arithmetic on sets of values, in the precision that this thread assumes. It takes over where a value and a
// tolerance no longer describe an element: near overflow, after a close choice, and where errors have grown large.
namespace assay::reference {

// Its exponent holds the product of any two doubles, so that overflow can be told in f64 too.
using Extended = long double;

struct ExtendedInterval {
  Extended low;
  Extended high;

  // With finite ends.
  static ExtendedInterval of(ValueSet::Interval interval);
};

// How far an operation's result may lie from the exact one.
struct RoundingError {
  double absolute = 0;
  double relative = 0;
};

// Adds what the exact results in an interval may become: their neighbours within the error, and an infinity if they
// may exceed `highest`.
void add_rounded(ValueSet& set, ExtendedInterval exact, RoundingError error, double highest);
ValueSet rounded_set(const ValueSet& x, RoundingError error, double highest);

ValueSet sum_of_sets(const ValueSet& a, const ValueSet& b);
ValueSet product_of_sets(const ValueSet& a, const ValueSet& b);
ValueSet quotient_of_sets(const ValueSet& a, const ValueSet& b);
ValueSet maximum_of_sets(const ValueSet& a, const ValueSet& b);
ValueSet remainder_of_sets(const ValueSet& a, const ValueSet& b);
ValueSet power_of_sets(const ValueSet& x, const ValueSet& y, RoundingError error);
ValueSet magnitudes_of(const ValueSet& x);

// For an f that is monotone, or else NaN, on each of the stretches into which -1, 0 and 1 cut the numbers.
ValueSet image_of(double (*f)(double), const ValueSet& x, RoundingError error);
// For sin and cos.
ValueSet image_of_wave(double (*f)(double), const ValueSet& x, RoundingError error);
// `shift` is how far reducing the argument may move it.
ValueSet image_of_tangent(const ValueSet& x, double shift);
// For an f that never decreases and gives whole numbers.
ValueSet image_of_step(double (*f)(double), const ValueSet& x);

}  // namespace assay::reference
