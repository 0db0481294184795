#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "conformance/case/case.h"
#include "reports/report.h"

namespace assay {

// What is known of a check once its runtimes have started.
struct CheckStart {
  std::optional<int64_t> cases;  // None if only the time ends it.
  int64_t resumed_cases = 0;     // How many of them an earlier attempt has done.
  // The folder that is written. It lies inside the one asked for if the check would overwrite its own inputs there.
  std::optional<std::filesystem::path> out;
};

// How far a check has come. A resumed one counts the cases of the earlier attempt too.
struct CheckProgress {
  int64_t cases = 0;
  int64_t waiting_failures = 0;  // Those that await triage.
  int64_t findings = 0;
};

// Follows a check. The calls come one at a time, from any of its threads. One that throws ends the check.
struct Observer {
  // A remark for people, such as a backend that is skipped, or a worker that leaks.
  std::function<void(const std::string&)> note = [](const auto&...) {};
  // When a run is resumed: each result of the earlier attempt.
  std::function<void(const reports::Result&)> resumed = [](const auto&...) {};
  std::function<void(const CheckStart&)> started = [](const auto&...) {};
  // The smallest case of a finding. If it comes again for the same finding, the later one replaces the earlier.
  std::function<void(const reports::Finding&, const Case&)> repro = [](const auto&...) {};
  // One case's result on each runtime, and the report so far. Cases come in the same order for any number of jobs.
  // One that follows a failure comes only once that has its finding.
  std::function<void(std::span<const reports::Result>, const reports::Report&)> checked = [](const auto&...) {};
  // No more cases run. Only the report is left to write.
  std::function<void()> finishing = [] {};
  // After each case has run, and after the triage of each failure.
  std::function<void(const CheckProgress&)> progress = [](const auto&...) {};
};

}  // namespace assay
