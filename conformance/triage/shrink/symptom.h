#pragma once

#include "conformance/execute/trial.h"
#include "reports/cause_message.h"

namespace assay::shrink {

// Of Symptom::error.
inline constexpr double gross_error = 1;
inline constexpr double nan_error = 2;

// The largest error that is of the same order as this one, and so may have the same cause.
double largest_error_like(double error);

// How one case came out on one backend, in the terms in which two failures are told apart.
struct Symptom {
  reports::Verdict verdict;
  // What the backend said as it failed. For a crash, the first line is how its worker ended.
  std::string message;
  // The largest error of a wrong element, relative to the expected values and at most gross_error. A wrong shape is
  // gross too. It is nan_error for a NaN where the inputs and the right answer are finite.
  double error = 0;
  // The same, where small values are not compared with 1. It does not change with the scale of the inputs.
  double relative_error = 0;
  bool is_conclusive = true;  // Whether a right answer to the case would pass.

  // An error of a few budgets comes and goes with any change of the inputs, so it says little about its cause.
  bool is_borderline() const;
  // An error of a few last digits. A gross one spoils even the first. Between the two, either bug may be the cause.
  bool is_slight() const;
  bool is_gross() const;
  // For Trigger::error_order.
  std::string error_order() const;
};

Symptom symptom_in(const ExpectedCase& expected_case, const Trial& trial);

bool fail_alike(const reports::Verdict& a, const reports::Verdict& b);
bool is_right(const reports::Verdict& verdict);

// Whether it is what the bug behind `first` gives: the same status, reason and message, and an error of the same order.
// `names` are what the messages may quote from their models.
bool is_like(const Symptom& symptom, const Symptom& first, const Strings& names);
// Whether both are wrong values, and `symptom` is of a lower order than `first`.
bool is_fainter(const Symptom& symptom, const Symptom& first);

// What a runtime may quote from a model in a message.
Strings names_in(const Case& source);

// Whether a node that fails like `part` on its own could make its graph fail like `whole`. What one layer leaves
// unwritten is a wrong value after the next, but a wrong value is no reason for a crash.
bool can_cause(const Symptom& part, const Symptom& whole);

}  // namespace assay::shrink
