#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <set>

#include "conformance/sources/custom/layer_options.h"
#include "conformance/sources/series.h"
#include "engine/base/limits.h"
#include "reports/severity.h"

namespace assay {

struct KnownSources {
  std::vector<std::filesystem::path> files;
  Strings runtimes;     // Such as "onnxruntime": the entries that Assay ships for it, at the version that runs.
  bool builtin = true;  // Those that Assay ships for its own backends.
};

struct CheckOptions {
  // Which cases there are.
  std::vector<std::filesystem::path> paths;  // Models, test folders or a layer file. If none, the generated suites.
  Selection selection;                       // Its operators may be in any letter case.
  Strings case_ids;                          // Only these generated cases, such as "layer/LSTM/17".
  InputChoices inputs;
  LayerOptions layer;
  std::string kernel;  // The name of a kernel that computes the one model in `paths` in one piece.
  Shard shard;
  std::optional<std::chrono::duration<double>> time;  // Go on for this long, in place of a number of cases.

  // How they run.
  int jobs = 1;  // Each job opens a runtime of its own from every source.
  // For each prepare and each run in a worker. By default 10 s, and for a model 5 minutes.
  std::optional<std::chrono::milliseconds> timeout;
  bool in_process = false;  // Open SPECs without a worker, in one job. A crash or a hang then ends the caller.
  Limits limits;            // For the threads and workers of this check alone.
  bool is_strict = false;   // Only the grade `standard` passes. The others fail as `imprecise`.
  KnownSources known;
  std::set<reports::Severity> fail_on;  // The severities that fail the run. If there are none, all do.

  // Where the report, the results and the repros go. With none, nothing is written.
  std::optional<std::filesystem::path> out;
  bool resume = false;  // Complete the run that is in `out`.
  Strings command;      // For the report: the arguments of `assay` that repeat this check.
};

}  // namespace assay
