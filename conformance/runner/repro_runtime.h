#pragma once

#include "conformance/case/case.h"
#include "reports/report.h"

namespace assay {

// The part of a repro.py that calls the runtime as Assay's adapter did.
struct RuntimeCode {
  std::string imports;
  // Of `prepare(model)`, which returns a function from a dictionary of inputs to a list of outputs.
  std::string body;
};

// None if the runtime has no Python interface that takes this case as it is.
std::optional<RuntimeCode> runtime_code(const reports::BackendReport& backend, const Case& repro);

}  // namespace assay
