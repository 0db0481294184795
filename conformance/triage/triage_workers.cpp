#include "conformance/triage/triage_workers.h"

#include "conformance/triage/shrink/shrinker.h"

namespace assay {
namespace {

// Each starts a worker.
constexpr int most_tries = 24;
// A failure that comes every other time passes for a steady one once in 64.
constexpr int repeats = 6;

}  // namespace

Target& TriageWorkers::target(bool has_short_timeout) {
  std::optional<Target>& target = targets_[has_short_timeout ? 1 : 0];
  if (!target) target = open_(has_short_timeout);
  return *target;
}

Trial TriageWorkers::try_afresh(const ExpectedCase& expected_case) const {
  Target fresh = open_(false);
  return try_case(expected_case, fresh);
}

bool TriageWorkers::fails_after(std::span<const PendingCase> earlier, const ExpectedCase& expected_case,
                                const reports::Verdict& failure) const {
  if (earlier.empty()) return false;
  Target fresh = open_(false);
  for (const PendingCase& pending : earlier) try_case(*pending.open(), fresh);
  return shrink::fail_alike(try_case(expected_case, fresh).verdict, failure);
}

Repetition TriageWorkers::find_repetition(const FailedCase& failed) const {
  const reports::Verdict& failure = failed.trial.verdict;
  const bool has_own_earlier = !failed.expected_case.source().earlier.empty();
  std::optional<ExpectedCase> alone;
  if (has_own_earlier) {
    Case last = failed.expected_case.source();
    last.earlier.clear();
    alone.emplace(std::move(last));
  }
  Target fresh = open_(failure.status == reports::Status::timeout);
  const auto fails = [&](Target& target) {
    return shrink::fail_alike(try_case(alone ? *alone : failed.expected_case, target).verdict, failure);
  };
  // Each crash or hang costs a worker.
  const int tries = failure.status == reports::Status::fail ? repeats : 2;
  int failures = 0;
  while (failures < tries && fails(fresh)) ++failures;
  if (failures == tries) return Repetition::always;

  const auto fails_in_new_worker = [&] {
    if (failures == 0 && !has_own_earlier) return fails_after(failed.earlier, failed.expected_case, failure);
    return shrink::fail_alike(try_afresh(failed.expected_case).verdict, failure);
  };
  for (int worker = 0; worker < 2; ++worker) {
    if (!fails_in_new_worker()) return Repetition::never;
  }
  // A bug in a worker's first run alone is steady too.
  return failures == 0 ? Repetition::after_earlier_cases : Repetition::always;
}

std::vector<Case> TriageWorkers::find_earlier_cases(const ExpectedCase& expected_case, const reports::Verdict& failure,
                                                    std::span<const PendingCase> earlier) const {
  std::vector<PendingCase> kept(earlier.begin(), earlier.end());
  int tries_left = most_tries;
  for (int64_t count = (std::ssize(kept) + 1) / 2; count > 0; count /= 2) {
    for (int64_t first = 0; first < std::ssize(kept) && count < std::ssize(kept) && tries_left-- > 0;) {
      std::vector<PendingCase> rest = kept;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + count, std::ssize(rest)));
      if (fails_after(rest, expected_case, failure)) {
        kept = std::move(rest);
      } else {
        first += count;
      }
    }
  }
  std::vector<Case> cases;
  cases.reserve(kept.size());
  for (const PendingCase& pending : kept) cases.push_back(pending.open()->source());
  return cases;
}

}  // namespace assay
