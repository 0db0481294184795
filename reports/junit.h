#pragma once

#include "reports/report.h"

namespace assay::reports {

// A test suite for each backend, with a test for each operator. Some test fails exactly when the run does.
// `folder` is the report's, for replay commands.
std::string to_junit(const Report& report, std::string_view folder);

}  // namespace assay::reports
