#pragma once

#include "conformance/triage/known_file.h"
#include "conformance/triage/triage_workers.h"
#include "reports/report.h"

namespace assay {

// What triage keeps for one backend: its workers, and the known failures that apply to it.
class BackendTriage {
 public:
  struct Known {
    KnownEntry entry;
    reports::Finding finding;     // As this backend's. It has no cases and no repro yet.
    bool can_be_fixed = false;    // With other options, or beside another backend, a pass says nothing about it.
    Strings names;                // In its repro's model.
    std::optional<Trial> replay;  // Of its repro, once that was needed.
    std::optional<reports::Bounds> bounds;
  };

  // `identity` tells it from the other backends in an id, and holds no path.
  BackendTriage(const reports::BackendReport& backend, std::string identity, TriageWorkers workers,
                const KnownEntries& known);

  const std::string& label() const { return label_; }
  const std::string& identity() const { return identity_; }
  TriageWorkers& workers() { return workers_; }
  std::vector<Known>& known() { return known_; }

  // That of a new finding, which differs from those of the known failures and of `others`, even if its trigger does
  // not.
  std::string id_for(const reports::Finding& finding, std::span<const reports::Finding> others = {}) const;

  // These run the repro, once.
  const Trial& replay(Known& known);
  bool passes(Known& known);
  // The entry's own, or for an older entry those that its repro shows.
  const reports::Bounds& bounds(Known& known);

 private:
  std::string label_;
  std::string identity_;
  TriageWorkers workers_;
  std::vector<Known> known_;
};

}  // namespace assay
