#pragma once

#include <stop_token>

#include "conformance/runner/check_options.h"
#include "conformance/runner/observer.h"
#include "conformance/runner/runtime_source.h"

namespace assay {

// Checks runtimes against the oracle: all that `assay check` does but parse and print. With no runtimes it checks the
// built-in backends that are present, or for a file of custom layers the OpenCL device and Oclgrind.
//
// It prints nothing and handles no signal, and several calls can run at once. After a stop request it returns the
// report so far, which is not `complete`, and which has no backends if they had not all started.
// BadInput names the option or file at fault. WorkerLost says that a backend stopped working altogether.
reports::Report check(const CheckOptions& options, const std::vector<RuntimeSource>& runtimes,
                      const Observer& observer = {}, const std::stop_token& stop = {});

}  // namespace assay
