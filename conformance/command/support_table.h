#pragma once

#include "reports/report.h"

namespace assay {

// Prints the matrix of operators and backends, and below it each backend's exceptions. For a few operators, also the
// state of each feature and the reason of each refusal.
void say_support(const reports::Report& report);

}  // namespace assay
