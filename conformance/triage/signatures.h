#pragma once

#include "conformance/execute/trial.h"
#include "reports/report.h"

namespace assay {

// For Finding::family.
std::string family_of(const Model& model);

// What a finding has in common with the other forms of its bug, for Finding::signatures. A ReduceMax and a ReduceMin
// that both ignore keepdims get "reduction; keepdims". `failed` is the trial of the repro.
Strings signatures_of(const reports::Finding& finding, const ExpectedCase& repro, const Trial& failed);

}  // namespace assay
