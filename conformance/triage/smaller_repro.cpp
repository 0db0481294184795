#include "conformance/triage/smaller_repro.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/triage/shrink/fingerprint.h"
#include "conformance/triage/shrink/shrinker.h"

namespace assay {
namespace {

using shrink::Symptom;

constexpr int64_t effort_for_invalid_case = 64;
// Each evaluation compiles a kernel, or starts a worker.
constexpr int most_custom_evaluations = 24;
// Each of these is only a call.
constexpr int most_kernel_evaluations = 160;
constexpr int64_t effort_in_new_workers = 16;
constexpr size_t most_earlier_cases_shrunk = 2;
// An invalid case may have an empty tensor of [0, 2^40], which no step could fill.
constexpr double most_invalid_elements = 1 << 20;

std::optional<Case> shrunk(Case start, const Symptom& symptom, shrink::Shrinker::Experiment experiment,
                           int64_t effort) {
  const uint64_t before = shrink::fingerprint(start);
  shrink::Shrinker shrinker({std::move(start), symptom}, std::move(experiment), effort);
  shrinker.finish();
  return shrink::fingerprint(shrinker.smallest()) == before ? std::nullopt : std::optional(shrinker.smallest());
}

std::optional<Case> shrink_invalid(Case start, const Symptom& symptom, Target& target) {
  if (shrink::complexity_of(start).elements > most_invalid_elements) return std::nullopt;
  // It tells of the sizes and names that the case had.
  start.model.edit().metadata.erase(std::string(invalid_change_key));
  return shrunk(
      std::move(start), symptom, [&](const Case& candidate) { return shrink::observe(candidate, target); },
      effort_for_invalid_case);
}

std::optional<Case> shrink_custom_layer(const Case& start, const Symptom& symptom, Target& target) {
  std::optional<Case> smallest;
  std::vector<Case> candidates = start.smaller();
  int evaluations = start.suite == reports::kernel_suite ? most_kernel_evaluations : most_custom_evaluations;
  for (size_t i = 0; i < candidates.size() && evaluations-- > 0;) {
    const std::optional<Symptom> now = shrink::observe(candidates[i], target);
    if (!now || !shrink::is_like(*now, symptom, shrink::names_in(start)) ||
        (symptom.is_conclusive && !now->is_conclusive)) {
      ++i;
      continue;
    }
    smallest = std::move(candidates[i]);
    candidates = smallest->smaller();
    i = 0;
  }
  return smallest;
}

// The last case first, and then those before it. The others stay as they are meanwhile.
std::optional<Case> shrink_with_earlier(const ExpectedCase& expected_case, const Symptom& symptom,
                                        TriageWorkers& workers) {
  Case last = shrink::shrinkable_case(expected_case);
  std::vector<Case> earlier = expected_case.source().earlier;
  const auto observe = [&](Case candidate, std::vector<Case> before) -> std::optional<Symptom> {
    candidate.earlier = std::move(before);
    Target fresh = workers.open_afresh();
    return shrink::observe(candidate, fresh);
  };
  last = shrunk(
             last, symptom, [&](const Case& candidate) { return observe(candidate, earlier); }, effort_in_new_workers)
             .value_or(last);
  for (size_t i = 0; i < std::min(earlier.size(), most_earlier_cases_shrunk); ++i) {
    const ExpectedCase own(earlier[i]);
    if (!can_shrink(own)) continue;
    const auto observe_after = [&](const Case& candidate) {
      std::vector<Case> before = earlier;
      before[i] = candidate;
      return observe(last, std::move(before));
    };
    earlier[i] =
        shrunk(shrink::shrinkable_case(own), symptom, observe_after, effort_in_new_workers).value_or(earlier[i]);
  }
  // What fails by itself has another bug.
  const std::optional<Symptom> alone = observe(last, {});
  if (!alone || reports::is_failure(alone->verdict.status)) return std::nullopt;
  last.earlier = std::move(earlier);
  return last;
}

}  // namespace

std::optional<Case> smaller_repro(const ExpectedCase& expected_case, const Symptom& symptom, TriageWorkers& workers) {
  const Case& source = expected_case.source();
  const bool is_hang = symptom.verdict.status == reports::Status::timeout;
  if (expected_case.due_refusal()) return shrink_invalid(source, symptom, workers.target(is_hang));
  // A hang would cost its timeout at each of so few evaluations.
  if (is_hang) return std::nullopt;
  if (!source.earlier.empty())
    return can_shrink(expected_case) ? shrink_with_earlier(expected_case, symptom, workers) : std::nullopt;
  return source.smaller ? shrink_custom_layer(source, symptom, workers.target()) : std::nullopt;
}

}  // namespace assay
