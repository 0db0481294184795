#include "conformance/findings/bench.h"

#include "conformance/shrink/shrinker.h"

namespace assay {
namespace {

// Each starts a worker.
constexpr int most_tries = 24;

}  // namespace

Target& Bench::target(bool is_hurried) {
  std::optional<Target>& target = targets_[is_hurried ? 1 : 0];
  if (!target) target = open_(is_hurried);
  return *target;
}

Trial Bench::try_afresh(const Judge& judge) const {
  Target fresh = open_(false);
  return try_case(judge, fresh);
}

std::vector<Case> Bench::find_earlier_cases(const Judge& judge, const reports::Verdict& failure,
                                            std::span<const Ticket> earlier) const {
  const auto fails_after = [&](std::span<const Ticket> tickets) {
    Target fresh = open_(false);
    for (const Ticket& ticket : tickets) try_case(*ticket.open(), fresh);
    return shrink::fail_alike(try_case(judge, fresh).verdict, failure);
  };
  if (earlier.empty() || !fails_after(earlier)) return {};
  std::vector<Ticket> kept(earlier.begin(), earlier.end());
  int tries_left = most_tries;
  for (int64_t count = (std::ssize(kept) + 1) / 2; count > 0; count /= 2) {
    for (int64_t first = 0; first < std::ssize(kept) && count < std::ssize(kept) && tries_left-- > 0;) {
      std::vector<Ticket> rest = kept;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + count, std::ssize(rest)));
      if (fails_after(rest)) {
        kept = std::move(rest);
      } else {
        first += count;
      }
    }
  }
  std::vector<Case> cases;
  cases.reserve(kept.size());
  for (const Ticket& ticket : kept) cases.push_back(ticket.open()->judged());
  return cases;
}

}  // namespace assay
