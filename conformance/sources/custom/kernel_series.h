#pragma once

#include "conformance/sources/series.h"

namespace assay {

// The cases of a kernel that computes a whole model in one piece, such as a Python function. Each is one node of that
// name, with the model as its reference. With input files there is one case. BadInput names the file or option at
// fault.
Series kernel_series(const std::filesystem::path& reference, const std::string& name, const Selection& selection,
                     const InputChoices& choices);

}  // namespace assay
