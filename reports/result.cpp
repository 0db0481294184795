#include "reports/result.h"

#include <algorithm>
#include <utility>

namespace assay::reports {

std::string_view name_of(Status status) {
  constexpr std::array names{"pass", "fail", "crash", "timeout", "unsupported", "inconclusive", "convention"};
  return names.at(static_cast<size_t>(status));
}

std::optional<Status> parse_status(std::string_view name) {
  for (const Status status : all_statuses) {
    if (name_of(status) == name) return status;
  }
  return std::nullopt;
}

std::string_view name_of(Failure failure) {
  constexpr std::array names{
      "value",         "shape",         "type",     "unwritten",        "overrun",       "race",
      "uninitialised", "input-changed", "unstable", "accepted-invalid", "wrong-refusal", "claimed-then-failed",
      "stored-output", "imprecise"};
  return names.at(static_cast<size_t>(failure));
}

std::string_view name_of(Phase phase) { return phase == Phase::prepare ? "prepare" : "run"; }

Verdict Verdict::failed(Failure failure, std::string detail) {
  Verdict verdict;
  verdict.fail(failure, std::move(detail));
  return verdict;
}

void Verdict::combine(const Verdict& next) {
  const Verdict before = *this;
  const bool is_decisive =
      is_failure(next.status) || next.status == Status::unsupported || next.status == Status::convention;
  if (is_decisive || (status == Status::pass && (next.status != Status::pass || next.arithmetic >= arithmetic)))
    *this = next;
  budget_used = std::max(before.budget_used, next.budget_used);
  median_tolerance = std::max(before.median_tolerance, next.median_tolerance);
  arithmetic = std::max(before.arithmetic, next.arithmetic);
  has_measured_budget = before.has_measured_budget || next.has_measured_budget;
}

void Verdict::fail(Failure failure, std::string what) {
  status = Status::fail;
  reason = name_of(failure);
  detail = std::move(what);
}

}  // namespace assay::reports
