#pragma once

#include <string>
#include <vector>

#include "reports/report.h"

namespace assay::reports {

// One line of results.jsonl, with its line end.
std::string to_json_line(const Result& result);
std::string to_json(const Report& report);

// The `repro` of each finding in a report.json. None if the text is no such report.
std::vector<std::string> list_repros(std::string_view report_json);

}  // namespace assay::reports
