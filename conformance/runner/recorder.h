#pragma once

#include "conformance/findings/triage.h"
#include "conformance/runner/output_folder.h"
#include "conformance/runner/runner.h"

namespace assay {

// Turns checked cases into the files of a run: results, findings with their repros, and the report.
class Recorder {
 public:
  // `heading` has the seed and the command. The runner must outlive the recorder.
  Recorder(const std::filesystem::path& out, reports::Report heading, const Runner& runner);

  void record(Checked checked);
  // Writes the report. Until then the one on disk is marked as partial.
  void finish(bool is_complete);

  const reports::Report& report() const { return report_; }

 private:
  void file_failure(reports::Result& result, const Checked& checked, size_t backend);

  OutputFolder folder_;
  reports::Report report_;
  Triage triage_;
};

}  // namespace assay
