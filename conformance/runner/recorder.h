#pragma once

#include "conformance/runner/output_folder.h"
#include "conformance/runner/runner.h"

namespace assay {

// Turns checked cases into the files of a run: results, findings with their repros, and the report.
class Recorder {
 public:
  // `heading` has the seed and the command.
  Recorder(const std::filesystem::path& out, reports::Report heading, const std::vector<Target>& targets);

  void record(Checked checked);
  // Writes the report. Until then the one on disk is marked as partial.
  void finish(bool is_complete);

  const reports::Report& report() const { return report_; }

 private:
  void file_failure(reports::Result& result, const Judge& judge, const Delivery& delivery, size_t backend);

  OutputFolder folder_;
  reports::Report report_;
  Strings identities_;  // For each backend: what tells it from the others, without paths.
};

}  // namespace assay
