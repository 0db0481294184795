#include "reports/result.h"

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
      "stored-output"};
  return names.at(static_cast<size_t>(failure));
}

Verdict Verdict::failed(Failure failure, std::string detail) {
  Verdict verdict;
  verdict.fail(failure, std::move(detail));
  return verdict;
}

void Verdict::fail(Failure failure, std::string what) {
  status = Status::fail;
  reason = name_of(failure);
  detail = std::move(what);
}

}  // namespace assay::reports
