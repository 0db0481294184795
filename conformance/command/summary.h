#pragma once

#include <filesystem>

#include "conformance/command/exit_status.h"
#include "reports/report.h"

namespace assay {

// Prints how many cases of each operator and suite passed.
void say_operators(const reports::Report& report);
// Prints the findings with their replay commands, and the totals. `out` holds the report.
void say_findings(const reports::Report& report, const std::filesystem::path& out);
// Gives the reason on standard error where no finding does.
ExitStatus conclude(const reports::Report& report);

}  // namespace assay
