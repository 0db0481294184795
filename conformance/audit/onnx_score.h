#pragma once

#include <filesystem>

#include "conformance/audit/outcome.h"

namespace assay::audit {

// Sets each outcome's `caught_by_onnx`, as ONNX's own runner would find it on the test folders under `data`: one run
// for each data set, stored outputs, fixed tolerances. Returns the number of folders that count, which are those that
// the correct backend passes.
int64_t score_by_onnx_data(Outcomes& outcomes, const std::filesystem::path& data, int jobs);

}  // namespace assay::audit
