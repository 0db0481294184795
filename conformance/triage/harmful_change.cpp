#include "conformance/triage/harmful_change.h"

#include "conformance/triage/shrink/shrinker.h"

namespace assay {

std::set<std::string> find_harmful_change(Case failed, Target& target) {
  while (failed.before_change) {
    Case before = failed.before_change();
    const std::optional<shrink::Symptom> symptom = shrink::observe(before, target);
    if (symptom && shrink::is_right(symptom->verdict)) return {failed.change};
    if (!symptom || !reports::is_failure(symptom->verdict.status)) break;
    failed = std::move(before);
  }
  return {};
}

}  // namespace assay
