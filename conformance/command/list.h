#pragma once

#include "conformance/command/exit_status.h"
#include "engine/op/attribute.h"

namespace assay {

// With no topic, it lists them all.
ExitStatus list_command(const Strings& topics);

}  // namespace assay
