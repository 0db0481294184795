#pragma once

#include "conformance/case/features.h"
#include "conformance/triage/backend_triage.h"
#include "conformance/triage/failed_case.h"

namespace assay {

// A case that triage has made from one of the run's. It has that one's id, suite, backend and path.
struct OtherFailure {
  Case tried;
  size_t backend = 0;
  std::string path;
  bool is_hang = false;
};

// Where a failure belongs.
struct TriageResult {
  reports::Finding finding;
  bool has_changed = false;   // It is new, or more is known of it.
  std::optional<Case> repro;  // Only if it is new. Its `repro` is then yet to be set.
  // What its triage came upon that fails for another cause.
  std::vector<OtherFailure> other_failures;
};

// Makes the result for one failure, once its cause is known.
class ResultMaker {
 public:
  ResultMaker(const FailedCase& failed, const std::vector<reports::Finding>& findings,
              std::span<BackendTriage> backend_triages)
      : failed_(failed),
        findings_(findings),
        backend_triages_(backend_triages),
        backend_triage_(backend_triages[failed.backend]) {}

  // The first of this backend's findings that is not a known failure and passes the test.
  const reports::Finding* find(const std::function<bool(const reports::Finding&)>& test) const;

  // An id for a new finding that no other has, although their traits may be the same.
  std::string free_id(const reports::Finding& finding) const { return backend_triage_.id_for(finding, findings_); }

  // A finding with no id, conditions or repro yet.
  reports::Finding draft(Strings ops, const reports::Verdict& verdict) const;
  // For the case as a whole, with this as its only need.
  reports::Finding whole(const Trait& need) const;

  // A new finding, whose repro is the case of `judge`.
  TriageResult add(reports::Finding finding, const ExpectedCase& expected_case, const Trial& trial) const;
  // Joins the finding with the id of `fresh`, or else adds that with the failed case as its repro.
  TriageResult add_or_join(reports::Finding fresh) const;
  TriageResult under_known(BackendTriage::Known& known) const;

 private:
  void describe_repro(reports::Finding& finding, Case& repro, const ExpectedCase& expected_case,
                      const Trial& trial) const;

  const FailedCase& failed_;
  const std::vector<reports::Finding>& findings_;
  std::span<BackendTriage> backend_triages_;
  BackendTriage& backend_triage_;
};

// The finding after `change` has been made to it.
TriageResult joined(const reports::Finding& finding, const std::function<void(reports::Finding&)>& change);

}  // namespace assay
