#pragma once

#include "conformance/execute/sent_model.h"

namespace assay {

struct Trial {
  reports::Verdict verdict;
  Strings implementations;
  // These three are of the last run, which decided the verdict if that is a failure.
  SentModel sent_model;
  size_t set = 0;
  Tensors outputs;
};

// Prepares the case on the target, runs every data set, and judges the outputs. Whatever the runtime does becomes a
// verdict, but for WorkerLost and BadKernel, which are no case's fault.
Trial try_case(const ExpectedCase& expected_case, Target& target);

}  // namespace assay
