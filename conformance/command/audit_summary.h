#pragma once

#include "conformance/audit/outcome.h"

namespace assay {

// Prints the scores, and each miss and false alarm.
void say_audit(const audit::Results& results);

}  // namespace assay
