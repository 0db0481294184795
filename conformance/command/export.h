#pragma once

#include "conformance/command/check_arguments.h"
#include "conformance/command/exit_status.h"

namespace assay {

ExitStatus export_command(const CheckArguments& arguments, const std::filesystem::path& folder);

}  // namespace assay
