#pragma once

#include <filesystem>
#include <vector>

#include "conformance/command/exit_status.h"
#include "engine/op/attribute.h"

// The commands under `assay report`. A report is named by its folder, or by its report.json.
namespace assay {

struct ReportOptions {
  std::vector<std::filesystem::path> shards;
  std::filesystem::path out;
  std::filesystem::path baseline;
  std::filesystem::path report = "assay-out";
  bool markdown = false;
  Strings ops;
};

ExitStatus merge_command(const ReportOptions& options);
ExitStatus diff_command(const ReportOptions& options);
ExitStatus show_command(const ReportOptions& options);

}  // namespace assay
