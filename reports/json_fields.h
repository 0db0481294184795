#pragma once

#include "reports/json_record.h"

// The structs that the page holds just as report.json does. json.cpp defines these.
namespace assay::reports {

void fields(Record& record, Diagram::Node& node);
void fields(Record& record, Difference::Element& element);
void fields(Record& record, Difference& difference);
void fields(Record& record, Mended& mended);

}  // namespace assay::reports
