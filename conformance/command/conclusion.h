#pragma once

#include "conformance/command/exit_status.h"
#include "reports/report.h"

namespace assay {

// Prints the last lines of a run, which say what was not judged, and returns its exit status.
ExitStatus conclude(const reports::Report& report);

}  // namespace assay
