#include "conformance/triage/backend_triage.h"

#include <algorithm>

#include "conformance/triage/bounds.h"
#include "conformance/triage/older_entries.h"
#include "conformance/triage/trigger.h"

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

// Whether the entry's id can be its finding's: it can name a folder, and no other backend's entry has it.
bool has_usable_id(const reports::KnownFailure& failure, const KnownEntries& all) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  constexpr size_t longest_id = 64;
  return failure.id.size() <= longest_id && std::ranges::all_of(failure.id, is_plain) &&
         std::ranges::none_of(all, [&](const KnownEntry& other) {
           return other.failure.id == failure.id &&
                  (other.failure.backend != failure.backend || other.failure.options != failure.options);
         });
}

ExpectedCase expected_case_of(const KnownEntry& entry) {
  try {
    return ExpectedCase(entry.repro());
  } catch (const InvalidGraph& error) {
    entry.reject(error.what());
  }
}

}  // namespace

BackendTriage::BackendTriage(const reports::BackendReport& backend, std::string identity, TriageWorkers workers,
                             const KnownEntries& known)
    : label_(backend.label), identity_(std::move(identity)), workers_(std::move(workers)) {
  for (const KnownEntry& entry : known) {
    const reports::KnownFailure& failure = entry.failure;
    if (!failure.applies_to(backend.description)) continue;
    reports::Finding finding{.backend = label_,
                             .ops = failure.ops,
                             .status = failure.status,
                             .reason = failure.reason,
                             .smallest = failure.smallest,
                             .trigger = failure.trigger,
                             .switches = failure.conditions.at(0).switches.value_or(Strings()),
                             .conditions = failure.conditions,
                             .bounds = failure.bounds,
                             .known = true,
                             .known_reason = failure.because};
    const bool keeps_id =
        identity_ == failure.backend + ',' + failure.options && has_usable_id(failure, known) &&
        std::ranges::none_of(known_, [&](const Known& other) { return other.finding.id == failure.id; });
    finding.id = keeps_id ? failure.id : id_for(finding);
    Strings names = failure.repro.empty() ? Strings() : names_in(entry.repro());
    if (!failure.bounds) finding.conditions = conditions_of_older_entry(entry);
    const bool is_same =
        equal_ignoring_case(failure.backend, backend.description.at("name")) &&
        options_beyond_scope(failure.options) == options_beyond_scope(backend.description.at("options"));
    known_.push_back(
        {entry, std::move(finding), is_same && !failure.is_flaky, std::move(names), std::nullopt, failure.bounds});
  }
}

std::string BackendTriage::id_for(const reports::Finding& finding, std::span<const reports::Finding> others) const {
  for (std::string salt = identity_;; salt += '+') {
    std::string id = finding_id(finding, salt);
    const auto has_it = [&](const Known& known) { return known.finding.id == id; };
    if (std::ranges::none_of(known_, has_it) && std::ranges::count(others, id, &reports::Finding::id) == 0) return id;
  }
}

const reports::Bounds& BackendTriage::bounds(Known& known) {
  if (known.bounds) return *known.bounds;
  const reports::KnownFailure& failure = known.entry.failure;
  if (failure.repro.empty()) return known.bounds.emplace(reports::Bounds{.worst_error = shrink::nan_error});
  Target& target = workers_.target(failure.status == reports::Status::timeout);
  return known.bounds.emplace(bounds_of_older_entry(failure, expected_case_of(known.entry), replay(known), target));
}

const Trial& BackendTriage::replay(Known& known) {
  if (known.replay) return *known.replay;
  const ExpectedCase expected_case = expected_case_of(known.entry);
  known.replay = try_case(expected_case, workers_.target(known.finding.status == reports::Status::timeout));
  // What the worker ran before may have hidden the fault.
  if (shrink::is_right(known.replay->verdict)) known.replay = workers_.try_afresh(expected_case);
  return *known.replay;
}

bool BackendTriage::passes(Known& known) {
  const reports::KnownFailure& failure = known.entry.failure;
  return !failure.repro.empty() && !failure.is_flaky && shrink::is_right(replay(known).verdict);
}

}  // namespace assay
