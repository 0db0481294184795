#pragma once

#include "conformance/runner/check_options.h"
#include "reports/report.h"

namespace assay {

// A report that says which cases these options stand for, and has nothing else yet. Neither the order of repeated
// filters nor their letter case shows in its `selection`.
reports::Report heading_of(const CheckOptions& options);

}  // namespace assay
