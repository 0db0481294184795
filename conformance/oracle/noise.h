#pragma once

#include <cstdint>

#include "conformance/oracle/budget.h"

// The noise that stands for rounding errors in a budget's lanes. It is a function of the seed, the layer and the
// element, so no verdict depends on the thread that computes it, or on what that has computed before.
namespace assay::reference {

// Errors of one kind share a bias.
enum class ErrorKind : uint64_t { arithmetic, exp, sqrt, tanh, sigmoid, softplus, log, erf, circular, pow, step };

void begin_layer(uint64_t seed, uint64_t layer);
// A number for a new tensor of the layer.
uint64_t begin_tensor();
// Marks that an element has been written, and returns random bits for it. The next element's noise follows from these.
uint64_t end_element(uint64_t tensor, int64_t position);

// Adds an error of about `size` to the lanes of a number with this value. Returns the lanes' mean square in units of
// the worst case, so that it neither overflows nor vanishes.
double add_noise(Budget::Lanes& lanes, double size, double value, ErrorKind kind, double worst);

}  // namespace assay::reference
