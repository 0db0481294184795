#pragma once

#include "conformance/command/check_arguments.h"
#include "conformance/command/exit_status.h"

namespace assay {

ExitStatus check_command(const CheckArguments& arguments);
// The same, but by default only with the suites that show support, and it prints the matrix.
ExitStatus support_command(CheckArguments arguments);

}  // namespace assay
