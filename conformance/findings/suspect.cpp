#include "conformance/findings/suspect.h"

#include <algorithm>

#include "conformance/findings/trigger.h"

namespace assay {
namespace {

// Options that choose a device or an instruction set are left to the entry's scope.
Strings options_beyond_scope(const std::string& options) {
  Strings kept;
  for (size_t start = 0; start < options.size();) {
    const size_t end = std::min(options.find(',', start), options.size());
    const std::string option = lower_case(options.substr(start, end - start));
    if (!option.starts_with("device=") && !option.starts_with("isa=")) kept.push_back(option);
    start = end + 1;
  }
  std::ranges::sort(kept);
  return kept;
}

Judge judge_of(const KnownEntry& entry) {
  try {
    return Judge(entry.repro());
  } catch (const InvalidGraph& error) {
    entry.reject(error.what());
  }
}

}  // namespace

Suspect::Suspect(const reports::BackendReport& backend, std::string identity, Bench bench, const KnownEntries& known)
    : label_(backend.label), identity_(std::move(identity)), bench_(std::move(bench)) {
  for (const KnownEntry& entry : known) {
    const reports::KnownFailure& failure = entry.failure;
    if (!failure.applies_to(backend.description)) continue;
    reports::Finding finding{.backend = label_,
                             .ops = failure.ops,
                             .status = failure.status,
                             .reason = failure.reason,
                             .trigger = failure.trigger,
                             .conditions = failure.conditions,
                             .known = true,
                             .known_reason = failure.because};
    finding.id = finding_id(finding, identity_);
    const bool is_same =
        equal_ignoring_case(failure.backend, backend.description.at("name")) &&
        options_beyond_scope(failure.options) == options_beyond_scope(backend.description.at("options"));
    known_.push_back({entry, std::move(finding), is_same && !failure.is_flaky});
  }
}

const Trial& Suspect::replay(Known& known) {
  if (known.replay) return *known.replay;
  const Judge judge = judge_of(known.entry);
  known.replay = try_case(judge, bench_.target(known.finding.status == reports::Status::timeout));
  // What the worker ran before may have hidden the fault.
  if (shrink::is_right(known.replay->verdict)) known.replay = bench_.try_afresh(judge);
  return *known.replay;
}

bool Suspect::passes(Known& known) {
  const reports::KnownFailure& failure = known.entry.failure;
  return !failure.repro.empty() && !failure.is_flaky && shrink::is_right(replay(known).verdict);
}

}  // namespace assay
