#pragma once

#include <functional>
#include <memory>

#include "engine/backend/runtime.h"

namespace assay {

// Makes this process a worker: answers requests on standard input until it ends, and returns the exit status.
// From the call on, whatever the process prints to standard output goes to standard error.
int serve(Runtime& runtime);

// The same, for a runtime that may print or throw while it opens. What it throws is the answer to `hello`.
int serve(const std::function<std::unique_ptr<Runtime>()>& open);

}  // namespace assay
