#include "conformance/triage/explanation.h"

#include <algorithm>

#include "conformance/triage/bounds.h"
#include "conformance/triage/pattern_details.h"
#include "conformance/triage/precision_note.h"
#include "conformance/triage/trigger_tests.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Finding;
using reports::Trigger;
using shrink::Failing;

constexpr int64_t most_cheap_elements = 4096;

bool has_error_of_its_order(const Trigger& trigger, const Failing& failing) {
  const std::string order = failing.symptom.error_order();
  if (trigger.error_order.empty() || trigger.error_order == order || failing.varies) return true;
  if (trigger.diagnosis) return !is_of_lower_precision(trigger);
  if (order == "nan" || trigger.error_order == "nan") return false;
  // Taking a need away will show whether a slight error is a gross bug's.
  if (order == "slight") return failing.symptom.is_borderline() || !trigger.needs.empty();
  return trigger.error_order != "slight" || !failing.symptom.is_gross();
}

// The first finding with a condition that the failure meets, as far as no run is needed to tell, and that passes
// `test`.
const Finding* find_candidate(const ResultMaker& results, const Failing& failing,
                              const std::function<bool(const Finding&, const Trigger&)>& test) {
  const Strings ops = failing.tried.ops();
  const std::set<std::string> links = links_in(failing.tried);
  const shrink::Symptom& symptom = failing.symptom;
  std::optional<shrink::Traits> traits;
  const auto meets = [&](const Finding& finding, const Trigger& trigger) {
    if (ops_of(finding, trigger) != ops || is_of_lower_precision(trigger) ||
        mode_of(finding, trigger) != mode_of(symptom.verdict, trigger) || !std::ranges::includes(links, trigger.links))
      return false;
    if (trigger.switches && failing.cure && trigger.switches != failing.cure) return false;
    if (!has_error_of_its_order(trigger, failing)) return false;
    if (!symptom.message.empty() && finding.bounds) {
      Strings names = names_in(failing.tried);
      names.push_back(finding.smallest);
      if (!has_message(*finding.bounds, symptom, names)) return false;
    }
    if (!traits) traits = shrink::traits_of(failing.tried);
    return holds_for(trigger, *traits);
  };
  return results.find([&](const Finding& finding) {
    return std::ranges::any_of(
        finding.conditions, [&](const Trigger& trigger) { return meets(finding, trigger) && test(finding, trigger); });
  });
}

}  // namespace

const Finding* find_trusted(const ResultMaker& results, const Failing& failing) {
  if (failing.symptom.verdict.status == reports::Status::fail &&
      shrink::elements_in(failing.tried) <= most_cheap_elements)
    return nullptr;
  return find_candidate(results, failing, [](const Finding& finding, const Trigger& /*trigger*/) {
    return finding.cases >= cases_before_trust;
  });
}

const Finding* find_explanation(const ResultMaker& results, shrink::Shrinker& shrinker, Target& target) {
  // Many conditions may ask for the case's details, and each search for them runs the backend.
  std::optional<decltype(Trigger::details)> details;
  const auto has_details_of = [&](const Trigger& trigger) {
    if (!details) details.emplace(names_of(find_pattern_details(shrinker, target)));
    return trigger.details == *details;
  };
  return find_candidate(results, shrinker.failing(), [&](const Finding& finding, const Trigger& trigger) {
    // What a rewrite needs is mostly its pattern, which all its bugs share. Only its details tell them apart.
    const bool is_of_rewrite = has_cure(trigger) && !trigger.links.empty();
    if (is_of_rewrite && (finding.cases < cases_before_trust || !has_details_of(trigger))) return false;
    return shrinker.still_fails(with_only(trigger, shrinker.smallest(), shrinker.most_elements())) &&
           (trigger.is_shortcut || !remove_trigger(trigger, shrinker).survivor);
  });
}

std::optional<TriageResult> join_lower_precision(const ResultMaker& results, const Failing& failing, Target& target) {
  if (!failing.symptom.verdict.failed_with(reports::Failure::value)) return std::nullopt;
  const Finding* found =
      results.find([](const Finding& finding) { return is_of_lower_precision(finding.conditions.at(0)); });
  if (found == nullptr) return std::nullopt;
  const Strings ops = failing.tried.ops();
  std::set<const LowerPrecision*> tried{nullptr};
  for (const Trigger& trigger : found->conditions) {
    const LowerPrecision* lower =
        is_of_lower_precision(trigger) ? find_lower_precision(trigger.diagnosis.value().value) : nullptr;
    // TF32 leaves no mark on the outputs, so each operator needs evidence of its own.
    if (lower != nullptr && lower->storage == DType::f32 && ops_of(*found, trigger) != ops) continue;
    if (!tried.insert(lower).second || !fits_precision(failing, *lower, target)) continue;
    const auto is_listed = [&](const Trigger& listed) {
      return ops_of(*found, listed) == ops && listed.diagnosis == trigger.diagnosis;
    };
    return joined(*found, [&](Finding& finding) {
      widen(finding.bounds.value(), failing);
      if (std::ranges::none_of(finding.conditions, is_listed))
        absorb(finding, {.ops = ops, .conditions = {{.diagnosis = trigger.diagnosis, .ops = ops}}});
    });
  }
  return std::nullopt;
}

}  // namespace assay
