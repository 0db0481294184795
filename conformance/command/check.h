#pragma once

#include <filesystem>
#include <optional>

#include "conformance/case/drawn_inputs.h"
#include "conformance/command/exit_status.h"
#include "conformance/custom/layer_options.h"

namespace assay {

// The options of `assay check`, as typed.
struct CheckOptions {
  Strings command;
  std::vector<std::filesystem::path> paths;
  Strings backends;
  Strings ops;
  Strings dtypes;
  Strings suites;
  uint64_t seed = 0;
  std::optional<int64_t> cases;
  std::optional<double> seconds;
  int jobs = 1;
  std::string shard = "1/1";
  std::optional<double> timeout_seconds;
  std::optional<std::filesystem::path> out;
  std::string case_id;
  bool in_process = false;
  std::vector<std::filesystem::path> known;
  bool no_shipped_known = false;
  bool resume = false;
  InputChoices inputs;
  LayerOptions layer;
  bool shows_support = false;
};

ExitStatus check_command(const CheckOptions& options);
// The same, but by default only with the suites that show support, and it prints the matrix.
ExitStatus support_command(CheckOptions options);

}  // namespace assay
