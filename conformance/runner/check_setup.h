#pragma once

#include "conformance/runner/check_options.h"
#include "conformance/runner/observer.h"
#include "conformance/runner/runner.h"
#include "reports/report.h"

namespace assay {

// What the options of a check stand for.
struct CheckSetup {
  RunnerOptions runner;
  CasePlan plan;
  std::optional<std::filesystem::path> out;
  std::vector<reports::GivenPath> paths;
};

// Writes nothing. BadInput names the option or file at fault.
CheckSetup set_up_check(const CheckOptions& options, std::vector<RuntimeSource> runtimes, const Observer& observer,
                        const std::stop_token& stop);

}  // namespace assay
