#pragma once

#include "conformance/command/check.h"
#include "conformance/plan/case_plan.h"
#include "reports/report.h"

namespace assay {

// A report that says which cases these options stand for, and has nothing else yet. Neither the order of repeated
// filters nor their letter case shows in its `selection`.
reports::Report heading_of(const CheckOptions& options, Shard shard);

}  // namespace assay
