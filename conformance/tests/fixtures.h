#pragma once

#include <gmock/gmock.h>

#include "backends/worker/builtin.h"
#include "conformance/execute/trial.h"
#include "conformance/generate/suites/suites.h"

namespace assay {

using reports::Status;

// In this process. None, and the test is to be skipped, if a backend of the SPEC is absent.
inline std::optional<Target> open_target(const std::string& spec) {
  for (const BuiltinBackend& backend : list_builtin_backends()) {
    if (!backend.present && spec.find(backend.name) != std::string::npos) return std::nullopt;
  }
  const BackendSpec parsed = BackendSpec::parse(spec);
  return Target(parsed, open_runtime(parsed));
}

inline std::string verdict_text(const reports::Verdict& verdict) {
  return text("{} {} {}", name_of(verdict.status), verdict.reason, verdict.detail);
}

// For tests that take a SPEC.
inline std::string spec_name(const testing::TestParamInfo<std::string>& spec) {
  std::string name = spec.param;
  std::replace_if(name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace assay
