#pragma once

#include "conformance/findings/bench.h"
#include "conformance/known/known_file.h"
#include "reports/report.h"

namespace assay {

// A backend whose failures are studied, with the known failures that apply to it.
class Suspect {
 public:
  struct Known {
    KnownEntry entry;
    reports::Finding finding;     // As this backend's. It has no cases and no repro yet.
    bool can_be_mended = false;   // With other options, or beside another backend, a pass says nothing about it.
    std::optional<Trial> replay;  // Of its repro, once that was needed.
  };

  // `identity` tells it from the other backends in an id, and holds no path.
  Suspect(const reports::BackendReport& backend, std::string identity, Bench bench, const KnownEntries& known);

  const std::string& label() const { return label_; }
  const std::string& identity() const { return identity_; }
  Bench& bench() { return bench_; }
  std::vector<Known>& known() { return known_; }

  // These two run the repro, once.
  const Trial& replay(Known& known);
  bool passes(Known& known);

 private:
  std::string label_;
  std::string identity_;
  Bench bench_;
  std::vector<Known> known_;
};

}  // namespace assay
