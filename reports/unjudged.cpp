#include "reports/unjudged.h"

#include <fmt/format.h>

#include "reports/wording.h"

namespace assay::reports {
namespace {

constexpr size_t longest_quoted_reason = 300;

PathCounts counts_for(const BackendReport& backend, const GivenPath& given) {
  const auto found = backend.by_path.find(given.path);
  return found == backend.by_path.end() ? PathCounts{} : found->second;
}

// A shard has only its part of the cases, so it is the merged report that shows one to be missing.
int64_t count_unreached(const Report& report, const GivenPath& given, const PathCounts& counts) {
  return report.shards > 1 ? 0 : given.cases - counts.total();
}

std::string cause_and_cure(const PathCounts& counts) {
  const std::string reason = one_line(counts.first_reason, longest_quoted_reason);
  if (counts.total() == 0) return "the run ended before it. Give it more --time";
  if (counts.declined == counts.total()) {
    return fmt::format("it declined ({}). Check it with a backend that takes it, or mend the cause", reason);
  }
  return fmt::format("{}. To have it judged, put inputs and trusted outputs in test_data_set_0/ beside a model.onnx",
                     reason);
}

}  // namespace

std::optional<std::string> why_unjudged(const Report& report, const GivenPath& given, const BackendReport& backend) {
  const PathCounts counts = counts_for(backend, given);
  const bool has_cases = counts.total() + count_unreached(report, given, counts) > 0;
  if (given.kind != GivenPath::Kind::layer_file && has_cases && counts.judged == 0) {
    return fmt::format("{} {} on {}: {}", given.path,
                       given.kind == GivenPath::Kind::model ? "was not judged end to end" : "had no case judged",
                       backend.label, cause_and_cure(counts));
  }
  if (given.kind == GivenPath::Kind::folder || counts.excused == 0) return std::nullopt;
  return fmt::format(
      "{} was not judged in full on {}: {} went wrong in a way that proves nothing. See the reasons of "
      "the inconclusive cases in results.jsonl",
      given.path, backend.label, counted(counts.excused, "case"));
}

std::vector<std::string> list_unjudged(const Report& report) {
  std::vector<std::string> sentences;
  for (const GivenPath& given : report.paths) {
    for (const BackendReport& backend : report.backends) {
      if (const auto sentence = why_unjudged(report, given, backend)) sentences.push_back(one_line(*sentence));
    }
  }
  return sentences;
}

int64_t count_bad_cases(const Report& report) {
  int64_t bad = 0;
  // Every backend has had the same cases.
  for (const GivenPath& given : report.paths) bad += counts_for(report.backends.front(), given).bad;
  return bad;
}

std::string describe_unjudged_cases(const Report& report) {
  std::vector<std::string> clauses;
  for (const BackendReport& backend : report.backends) {
    PathCounts sum;
    int64_t unreached = 0;
    for (const GivenPath& given : report.paths) {
      if (given.kind != GivenPath::Kind::folder) continue;
      const PathCounts counts = counts_for(backend, given);
      sum.judged += counts.judged;
      sum.declined += counts.declined;
      sum.inconclusive += counts.inconclusive;
      sum.bad += counts.bad;
      unreached += count_unreached(report, given, counts);
    }
    std::vector<std::string> parts;
    for (const auto& [count, words] : {std::pair{sum.declined, "declined"},
                                       {sum.inconclusive, "inconclusive"},
                                       {sum.bad, "broken"},
                                       {unreached, "not reached"}}) {
      if (count > 0) parts.push_back(fmt::format("{} {}", grouped(count), words));
    }
    if (parts.empty()) continue;
    clauses.push_back(fmt::format("{} of {} on {} ({})", grouped(sum.total() + unreached - sum.judged),
                                  counted(sum.total() + unreached, "case"), backend.label, fmt::join(parts, ", ")));
  }
  return one_line(fmt::format("{}", fmt::join(clauses, "; ")));
}

}  // namespace assay::reports
