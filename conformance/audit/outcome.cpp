#include "conformance/audit/outcome.h"

#include <algorithm>

namespace assay::audit {

bool Outcome::is_well_reported() const {
  if (!study) return false;
  if (fault->family == Family::pair) return study->findings.size() == 2;
  return study->findings.size() == 1 && study->nodes <= 3 && (fault->needs_size || study->elements <= 64);
}

Score Score::of(const Outcomes& outcomes, std::optional<Family> family) {
  Score score;
  Ints cases;
  for (const Outcome& outcome : outcomes) {
    const bool counts = family ? outcome.fault->family == family : outcome.fault->family != Family::pair;
    if (!counts || !outcome.skipped.empty()) continue;
    ++score.planted;
    score.onnx_tested += outcome.caught_by_onnx.has_value() ? 1 : 0;
    score.onnx_caught += outcome.caught_by_onnx.value_or(false) ? 1 : 0;
    for (const reports::Grade grade : outcome.caught_over) ++score.caught_over[grade];
    score.only_strict += !outcome.is_caught() && outcome.has_looser_grade ? 1 : 0;
    if (!outcome.is_caught()) continue;
    cases.push_back(outcome.cases);
    if (!outcome.study) continue;
    ++score.studied;
    score.well_reported += outcome.is_well_reported() ? 1 : 0;
    score.replayed += outcome.study->replays ? 1 : 0;
  }
  if (cases.empty()) return score;
  std::ranges::sort(cases);
  score.caught = std::ssize(cases);
  score.median_cases = cases[cases.size() / 2];
  score.most_cases = cases.back();
  return score;
}

}  // namespace assay::audit
