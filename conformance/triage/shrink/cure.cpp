#include "conformance/triage/shrink/cure.h"

#include <algorithm>

#include "conformance/triage/shrink/symptom.h"

namespace assay::shrink {
namespace {

using reports::Status;
using reports::Verdict;

// More would say little about where the bug is.
constexpr size_t most_switches = 6;

class SwitchesOff {
 public:
  SwitchesOff(Target& target, Strings switches) : target_(target) { target_.switches_off = std::move(switches); }
  SwitchesOff(const SwitchesOff&) = delete;
  SwitchesOff& operator=(const SwitchesOff&) = delete;
  ~SwitchesOff() { target_.switches_off.clear(); }

 private:
  Target& target_;
};

Verdict verdict_without(const Strings& switches, const ExpectedCase& expected_case, Target& target) {
  const SwitchesOff off(target, switches);
  return try_case(expected_case, target).verdict;
}

// Where the budget is too wide for a pass, it is enough that the failure is gone.
bool is_mended(const Verdict& verdict) {
  return is_right(verdict) || (verdict.status == Status::inconclusive && !verdict.is_excused);
}

// Bisects for the shortest start of `all` that cures. Its last switch is needed, and the rest lie before that one.
Cure fewest_of(const Strings& all, const std::function<bool(const Strings&)>& cures) {
  Strings needed;
  for (int64_t enough = std::ssize(all); needed.empty() || !cures(needed);) {
    if (enough == 0 || needed.size() == most_switches) return std::nullopt;
    for (int64_t too_few = 0; enough - too_few > 1;) {
      const int64_t middle = (too_few + enough) / 2;
      Strings tried(all.begin(), all.begin() + middle);
      tried.insert(tried.end(), needed.begin(), needed.end());
      (cures(tried) ? enough : too_few) = middle;
    }
    needed.insert(needed.begin(), all[--enough]);
  }
  return needed;
}

}  // namespace

Cure find_cure(const ExpectedCase& expected_case, const Verdict& failure, Target& target, int runs) {
  Strings all = target.info.switches;
  if (all.empty()) return std::nullopt;
  // What gives up accuracy is the first suspect for a wrong value. For anything else it mostly just sets the stage.
  if (!failure.failed_with(reports::Failure::value)) {
    std::ranges::stable_partition(
        all, [&](const std::string& name) { return std::ranges::count(target.info.lossy_switches, name) == 0; });
  }
  const auto cures = [&](const Strings& switches) {
    for (int run = 0; run < runs; ++run) {
      if (!is_mended(verdict_without(switches, expected_case, target))) return false;
    }
    return true;
  };
  const Verdict plainest = verdict_without(all, expected_case, target);
  if (is_mended(plainest)) {
    const Cure fewest = fewest_of(all, cures);
    // A failure that has gone by itself seems cured by any switch.
    return fewest && !cures({}) && (runs == 1 || cures(*fewest)) ? fewest : std::nullopt;
  }
  // With so much turned off, the backend may lack a kernel or meet another bug.
  if (!fail_alike(plainest, failure) && failure.status == Status::fail && plainest.status != Status::crash) {
    const auto found = std::ranges::find_if(all, [&](const std::string& name) { return cures({name}); });
    if (found != all.end() && !cures({})) return Strings{*found};
  }
  return Strings();
}

bool is_cured_by(const Strings& switches, const ExpectedCase& expected_case, Target& target) {
  if (!switches.empty()) return is_mended(verdict_without(switches, expected_case, target));
  return target.info.switches.empty() || !is_mended(verdict_without(target.info.switches, expected_case, target));
}

}  // namespace assay::shrink
