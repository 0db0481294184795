#pragma once

#include <filesystem>

#include "reports/report.h"

namespace assay {

// Prints a table by operator, the findings with their replay commands, and the totals. `out` holds the report.
void say_summary(const reports::Report& report, const std::filesystem::path& out);

}  // namespace assay
