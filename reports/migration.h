#pragma once

#include "reports/json_record.h"

// Assay 0.1 stored what a failure needs as English phrases, such as "Pad.mode=reflect" or "Conv.X[1]". They become
// traits here, as a report or a file of known failures is read. No other code knows those phrases.
namespace assay::reports {

// Adds the traits in the keys `needs`, `at_least` and `diagnosis` of the condition that is being read.
void migrate_phrases(Record& record, Trigger& trigger);

// That version did not store the suite of a finding's first case, but a generated case's id begins with it.
void migrate_first_suite(Finding& finding);

}  // namespace assay::reports
