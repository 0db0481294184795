#pragma once

#include "engine/backend/backend.h"

namespace assay::fuzz {

// Every built-in backend that is present, opened once. The reference is first.
const Backends& builtin_backends();

}  // namespace assay::fuzz
