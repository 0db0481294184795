#pragma once

#include "conformance/oracle/budget.h"

// What all operations on Budget share: the precision in force, and the step that adds one rounding.
namespace assay::reference {

struct Precision {
  double unit;  // The relative error of one rounding.
  double tiny;  // The smallest normal number: what flushing to zero costs.
  double highest;
  double exact_integers;  // Up to here every integer exists.
};
const Precision& precision();
const Arithmetic& assumed();

// Errors of one kind share a bias.
enum class ErrorKind : uint64_t { arithmetic, exp, sqrt, tanh, sigmoid, softplus };

// `partial` holds the value, the worst case of the inherited error, and the inherited lanes. This adds a local error
// of at most `local` and settles the tolerance.
Budget with_local_error(Budget partial, double local, ErrorKind kind);
Budget lost(double value);

}  // namespace assay::reference
