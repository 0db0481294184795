#pragma once

#include "conformance/audit/outcome.h"
#include "conformance/sources/series.h"

namespace assay::audit {

// Checks a runtime with this fault as a user would, and measures the findings and their repros.
Study study_fault(const Fault& fault, const Selection& selection);

}  // namespace assay::audit
