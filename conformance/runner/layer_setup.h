#pragma once

#include "conformance/runner/check_options.h"
#include "conformance/runner/observer.h"
#include "conformance/runner/runner.h"

// The check of a file of custom layers.
namespace assay {

// False if the paths are models and folders. BadInput for options that do not go with the kind of path given.
bool checks_layer_file(const CheckOptions& options);

// The cases of the chosen layers. It adds the file to each OpenCL runtime of `runner`. If that has no runtimes, it gets
// the OpenCL device and Oclgrind.
std::vector<Series> set_up_layer_check(const CheckOptions& options, const Observer& observer, RunnerOptions& runner);

// Whether the model was prepared, and its run did not end in time.
bool is_endless_kernel(const reports::Result& result);

}  // namespace assay
