#include "reports/outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay::reports {

bool passed_nothing(const Report& report, const BackendReport& backend) {
  const auto is_stored = [](const GivenPath& given) { return given.kind != GivenPath::Kind::layer_file; };
  if (std::ranges::any_of(report.paths, is_stored) || !list_unjudged(report).empty()) return false;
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

bool fails_run(const Report& report, const Finding& finding) {
  return !finding.known && (report.fail_on.empty() || report.fail_on.contains(finding.severity));
}

Outcome outcome_of(const Report& report) {
  const int64_t known = std::ranges::count_if(report.findings, &Finding::known);
  const int64_t fresh =
      std::ranges::count_if(report.findings, [&](const Finding& finding) { return fails_run(report, finding); });
  const int64_t excused = std::ssize(report.findings) - known - fresh;
  const int64_t idle = std::ranges::count_if(
      report.backends, [&](const BackendReport& backend) { return passed_nothing(report, backend); });
  std::vector<std::string> parts;
  if (fresh > 0) parts.push_back(counted(fresh, "new finding"));
  if (!report.fixed.empty()) parts.push_back(counted(std::ssize(report.fixed), "known failure") + " mended");
  if (idle > 0) parts.push_back(counted(idle, "backend") + " passed no valid case");
  const bool failed = !parts.empty();
  if (!failed && excused == 0) parts.emplace_back("no new findings");
  if (excused > 0) parts.push_back(counted(excused, "finding") + " outside --fail-on");
  if (const int64_t bad = count_bad_cases(report); bad > 0) parts.push_back(counted(bad, "broken case"));
  if (const std::vector<std::string> unjudged = list_unjudged(report); !unjudged.empty()) {
    parts.push_back(counted(std::ssize(unjudged), "model or folder check") + " not proved");
  }
  if (known > 0) parts.push_back(counted(known, "known failure"));
  return {failed, fmt::format("{}{}", report.complete ? "" : "incomplete run: ", fmt::join(parts, ", "))};
}

}  // namespace assay::reports
