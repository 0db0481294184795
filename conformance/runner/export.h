#pragma once

#include <map>
#include <stop_token>

#include "conformance/runner/check_options.h"
#include "conformance/runner/observer.h"

namespace assay {

struct Exported {
  int64_t cases = 0;
  std::map<std::string, int64_t> left_out;  // By the reason.
};

// Writes the cases that a check with these options would plan, as ONNX test folders with bounds for each output.
// BadInput if the folder holds anything. Each test folder appears whole or not at all.
Exported export_cases(const CheckOptions& options, const std::filesystem::path& folder, const Observer& observer,
                      const std::stop_token& stop);

}  // namespace assay
