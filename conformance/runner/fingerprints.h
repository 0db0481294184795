#pragma once

#include "conformance/execute/target.h"
#include "conformance/runner/check_options.h"
#include "conformance/triage/known_file.h"
#include "reports/fingerprints.h"

namespace assay {

reports::Fingerprints fingerprints_of(const CheckOptions& options, const std::vector<Target>& targets,
                                      const KnownEntries& known);

}  // namespace assay
