#pragma once

#include "reports/json_record.h"

// The structs that the page and known-failure files hold just as report.json does. json.cpp defines these.
namespace assay::reports {

void fields(Record& record, Trigger& trigger);
void fields(Record& record, Bounds& bounds);
void fields(Record& record, Diagram::Node& node);
void fields(Record& record, Difference::Element& element);
void fields(Record& record, Difference& difference);
void fields(Record& record, Fixed& fixed);

}  // namespace assay::reports
