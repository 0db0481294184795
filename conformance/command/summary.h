#pragma once

#include <filesystem>

#include "reports/report.h"

namespace assay {

// Prints how many cases of each operator and suite passed.
void say_operators(const reports::Report& report);
// Prints the commonest refusals, the worst findings in full, a line for each severity of the others, and the totals.
// `out` holds the report.
void say_findings(const reports::Report& report, const std::filesystem::path& out, size_t most_in_full = 5);

}  // namespace assay
