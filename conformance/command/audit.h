#pragma once

#include <filesystem>
#include <optional>

#include "conformance/command/exit_status.h"
#include "engine/op/attribute.h"

namespace assay {

// The options of `assay audit`, as typed.
struct AuditOptions {
  Strings ops;
  Strings faults;
  uint64_t seed = 0;
  std::optional<int64_t> cases;
  int64_t study = 100;
  int64_t checks = 50'000;
  bool plants_faults = true;
  std::optional<std::filesystem::path> onnx_data;
  int jobs = 1;
  std::filesystem::path out = "assay-out";
  bool list = false;
  std::string serve;
};

ExitStatus audit_command(const AuditOptions& options);

}  // namespace assay
