#include "conformance/triage/race.h"

#include "conformance/oracle/cutter.h"
#include "reports/cause.h"

namespace assay {
namespace {

// A race that shows in every other run stays away for so many once in 256.
constexpr int runs_if_varying = 8;

}  // namespace

bool is_race(const shrink::Failing& failing) { return failing.varies && failing.is_curable(); }

Strings racing_operators(const shrink::Failing& race, Target& target) {
  const size_t nodes = race.tried.model->nodes.size();
  if (nodes < 2) return race.tried.ops();
  const Cutter cutter(race.tried);
  for (size_t node = 0; node < nodes; ++node) {
    const Case alone = cutter.keep({node});
    if (alone.model->outputs.empty()) continue;
    const ExpectedCase expected_case(alone);
    for (int run = 0; run < runs_if_varying; ++run) {
      if (try_case(expected_case, target).verdict.status == reports::Status::fail) return alone.ops();
    }
  }
  return race.tried.ops();
}

bool is_of_race(const reports::Trigger& trigger) {
  return trigger.has_need(Trait::Kind::unshrunk) && has_cure(trigger);
}

}  // namespace assay
