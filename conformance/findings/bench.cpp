#include "conformance/findings/bench.h"

#include "conformance/shrink/shrinker.h"

namespace assay {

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
  for (size_t count = earlier.size() / 2; count > 0; count /= 2) {
    while (count < earlier.size()) {
      if (fails_after(earlier.subspan(count))) {
        earlier = earlier.subspan(count);
      } else if (fails_after(earlier.first(earlier.size() - count))) {
        earlier = earlier.first(earlier.size() - count);
      } else {
        break;
      }
    }
  }
  std::vector<Case> cases;
  for (const Ticket& ticket : earlier) cases.push_back(ticket.open()->judged());
  return cases;
}

}  // namespace assay
