#pragma once

#include "conformance/audit/outcome.h"
#include "conformance/sources/series.h"

namespace assay::audit {

// Runs the layer and graph suites on every variant until at least `checks` data sets have been judged. Cases without
// float arithmetic do not count, since no variant changes them. `done` is called after each check, one call at a time.
Alarms count_false_alarms(Selection selection, int64_t checks, int jobs, const std::function<void()>& done);

}  // namespace assay::audit
