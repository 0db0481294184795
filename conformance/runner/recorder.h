#pragma once

#include "conformance/runner/backlog.h"
#include "conformance/runner/observer.h"
#include "conformance/runner/output_folder.h"
#include "conformance/runner/runner.h"
#include "conformance/runner/schedule.h"
#include "conformance/triage/triage.h"
#include "reports/folding.h"

namespace assay {

// Turns checked cases into a report with findings and, given a folder, into the files of a run.
class Recorder {
 public:
  // `heading` has the seed and the command. The runner must outlive the recorder.
  // With `plan_to_resume` it takes up the run in the folder, if there is one, and the plan loses the cases that are
  // done.
  Recorder(const std::optional<std::filesystem::path>& out, reports::Report heading, const Runner& runner,
           Observer observer = {}, const KnownEntries& known = {}, CasePlan* plan_to_resume = nullptr);

  // Writes the results at once. A failure goes into the backlog, and its result has no finding for now.
  void record(Checked checked);
  const Backlog& backlog() const { return backlog_; }
  // Gives every failure in the backlog its finding. Those that there is no time for are filed unshrunk.
  // `is_last` says that no more cases will come.
  void triage_backlog(const Schedule& schedule, bool is_last);
  // Replays the known failures of the operators that the run has met.
  void find_fixed();
  // Files what is left in the backlog unshrunk, and writes the report. Until then the one on disk is marked as partial.
  void finish(bool is_complete);

  bool has_known_failures();
  int64_t case_count() const { return case_count_; }
  // Without the backlog.
  const reports::Report& report() const { return report_; }

 private:
  void resume(OutputFolder& folder, const reports::Report& earlier, CasePlan& plan);
  void examine(const Backlog::Failure& failure);
  void triage_other_failures(const Schedule& schedule, Schedule::Time deadline);
  bool may_be_known(const Backlog::Failure& failure);
  void file_unexamined(const Backlog::Failure& failure, bool is_interrupted);
  // These add the finding, or replace the one with its id. The first also gives it its severity.
  reports::Finding& keep(const TriageResult& triaged);
  reports::Finding& keep(reports::Finding finding, const std::optional<Case>& repro);
  void file_under(reports::Finding& finding, reports::Result& result);
  void empty_backlog(bool is_interrupted);
  void count(const std::vector<reports::Result>& results);
  // Returns whether it is news.
  bool add_fixed(const BackendTriage& backend_triage, const BackendTriage::Known& known);
  bool add_fixed_files(const Checked& checked);
  void tell_progress() const;
  void save_progress();
  void save_progress_if_due();

  Observer observer_;
  std::optional<OutputFolder> folder_;
  reports::Report report_;
  std::vector<BackendTriage> backend_triages_;
  std::set<std::string> ops_met_;
  int64_t case_count_ = 0;

  // As triage knows them: unfolded, and in the order in which they were made. The report's are made from these.
  std::vector<reports::Finding> findings_;
  std::map<std::string, size_t> finding_places_;
  reports::ListedIds listed_ids_;
  std::set<std::string> listed_;

  std::vector<OtherFailure> other_failures_;
  Backlog backlog_;
  int64_t backlog_offset_ = 0;    // Where its results start in the file.
  int64_t filed_count_ = 0;       // How many of its failures have a finding.
  bool has_stale_lines_ = false;  // The file lacks some of those findings.
  std::chrono::steady_clock::time_point next_save_;
};

}  // namespace assay
