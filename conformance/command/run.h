#pragma once

#include <filesystem>
#include <optional>

#include "conformance/case/drawn_inputs.h"
#include "conformance/command/exit_status.h"
#include "engine/base/limits.h"

namespace assay {

// The options of `assay run`, as typed.
struct RunOptions {
  std::filesystem::path model;
  std::string backend = "reference";
  Limits limits;
  InputChoices inputs;
  uint64_t seed = 0;
  std::filesystem::path out = "assay-out/run";
  std::string format = "pb";
  bool detailed = false;
  bool dot = false;
};

ExitStatus run_command(const RunOptions& options);

}  // namespace assay
