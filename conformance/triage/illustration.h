#pragma once

#include "conformance/execute/trial.h"
#include "engine/model/model.h"
#include "reports/report.h"

// What report.html draws of a finding.
namespace assay {

// Empty for a model that is too large to take in at a glance.
reports::Diagram diagram_of(const Model& model);

// One for each of the first few outputs that have wrong elements. None unless the trial failed by its values.
std::vector<reports::Difference> differences_of(const ExpectedCase& expected_case, const Trial& failed);

}  // namespace assay
