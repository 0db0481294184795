#pragma once

#include "conformance/command/check.h"
#include "conformance/runner/runner.h"

namespace assay {

// What the options of `assay check` stand for.
struct CheckSetup {
  RunnerOptions runner;
  CasePlan plan;
  std::filesystem::path out;
};

// Reads every given file and writes nothing. BadInput names the option or file at fault.
CheckSetup set_up_check(const CheckOptions& options);

}  // namespace assay
