#include "reports/outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/wording.h"

namespace assay::reports {

bool passed_nothing(const BackendReport& backend) {
  int64_t valid = 0;
  for (const auto& [suite, counts] : backend.by_suite) {
    if (suite == invalid_suite) continue;
    if (counts.proved() + counts.failures() > 0) return false;
    valid += counts.total();
  }
  return valid > 0;
}

int64_t known_cases(const Report& report, const BackendReport& backend) {
  int64_t cases = 0;
  for (const Finding& finding : report.findings) {
    if (finding.known && finding.backend == backend.label) cases += finding.cases;
  }
  return cases;
}

Outcome outcome_of(const Report& report) {
  const int64_t known = std::ranges::count_if(report.findings, &Finding::known);
  const int64_t fresh = std::ssize(report.findings) - known;
  const int64_t idle = std::ranges::count_if(report.backends, passed_nothing);
  std::vector<std::string> parts;
  if (fresh > 0) parts.push_back(counted(fresh, "new finding"));
  if (!report.mended.empty()) parts.push_back(counted(std::ssize(report.mended), "known failure") + " mended");
  if (idle > 0) parts.push_back(counted(idle, "backend") + " passed no valid case");
  const bool failed = !parts.empty();
  if (!failed) parts.emplace_back("no new findings");
  if (known > 0) parts.push_back(counted(known, "known failure"));
  return {failed, fmt::format("{}{}", report.complete ? "" : "incomplete run: ", fmt::join(parts, ", "))};
}

}  // namespace assay::reports
