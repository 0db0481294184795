#pragma once

#include "conformance/findings/triage.h"
#include "conformance/runner/output_folder.h"
#include "conformance/runner/runner.h"

namespace assay {

// For a run that takes up the one in its folder, if there is one.
struct Resumption {
  CasePlan& plan;  // It loses the cases that are done.
  std::function<void(const reports::Result&)> see_earlier;
};

// Turns checked cases into the files of a run: results, findings with their repros, and the report.
class Recorder {
 public:
  // `heading` has the seed and the command. The runner must outlive the recorder.
  Recorder(const std::filesystem::path& out, reports::Report heading, const Runner& runner,
           const KnownEntries& known = {}, const Resumption* resumption = nullptr);

  // If it throws, the case has left no trace in the report.
  void record(Checked checked);
  // Replays the known failures of the operators that the run has met.
  void find_mended();
  // Writes the report. Until then the one on disk is marked as partial.
  void finish(bool is_complete);

  const reports::Report& report() const { return report_; }

 private:
  void resume(const reports::Report& earlier, const Resumption& resumption);
  void count(const reports::Result& result);
  // Returns whether it is news.
  bool add_mended(const Suspect& suspect, const Suspect::Known& known);
  bool add_mended_files(const Checked& checked);
  void save_progress();

  OutputFolder folder_;
  reports::Report report_;
  std::vector<Suspect> suspects_;
  std::set<std::string> ops_met_;
  std::chrono::steady_clock::time_point saved_at_;
};

}  // namespace assay
