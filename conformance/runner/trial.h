#pragma once

#include "conformance/runner/delivery.h"

namespace assay {

struct Trial {
  reports::Verdict verdict;
  Strings implementations;
  Delivery delivery;  // For the data set that decided the verdict.
};

// Prepares the case on the target, runs every data set, and judges the outputs. Whatever the runtime does becomes a
// verdict, but for WorkerLost and BadKernel, which are no case's fault.
Trial try_case(const Judge& judge, Target& target);

}  // namespace assay
