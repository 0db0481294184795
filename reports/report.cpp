#include "reports/report.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace assay::reports {
namespace {

void add_support(Support& support, const Result& result) {
  const Verdict& verdict = result.verdict;
  support.counts.add(verdict.status);
  if (!result.variant.empty()) support.by_variant[result.variant].add(verdict.status);
  if (!result.dtype.empty()) support.by_dtype[result.dtype].add(verdict.status);
  if (verdict.status == Status::unsupported) support.refusals.emplace(verdict.why, verdict.reason);
  if (verdict.status == Status::pass) support.budget_used = std::max(support.budget_used, verdict.budget_used);
  support.expanded = support.expanded || result.expanded;
}

}  // namespace

int64_t Counts::total() const { return std::accumulate(counts_.begin(), counts_.end(), int64_t{0}); }

void Report::add(const Result& result) {
  BackendReport& target = backend(result.backend);
  target.summary.add(result.verdict.status);
  target.by_suite[result.suite].add(result.verdict.status);
  // A graph's verdict says nothing about any one of its operators.
  if (!result.op.empty() && result.suite != "graph" && result.suite != invalid_suite)
    add_support(target.support[result.op], result);
  if (Finding* found = finding(result.finding)) ++found->cases;
}

BackendReport& Report::backend(std::string_view label) {
  const auto found =
      std::find_if(backends.begin(), backends.end(), [&](const auto& entry) { return entry.label == label; });
  if (found == backends.end()) throw std::logic_error("a result names a backend that the report does not list");
  return *found;
}

Finding* Report::finding(std::string_view id) {
  const auto found =
      std::find_if(findings.begin(), findings.end(), [&](const Finding& entry) { return entry.id == id; });
  return found == findings.end() ? nullptr : &*found;
}

}  // namespace assay::reports
