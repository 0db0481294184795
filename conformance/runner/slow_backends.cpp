#include "conformance/runner/slow_backends.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "conformance/sources/series.h"

namespace assay {
namespace {

constexpr double seconds_for_run = 600;
// The largest cases take this many times as long as a usual one.
constexpr double slowest_case = 200;

double seconds_per_case(const std::vector<Target>& targets) {
  double total = 0;
  for (const Target& target : targets) {
    const auto said = target.info.description.find("seconds_per_case");
    if (said == target.info.description.end()) continue;
    double seconds = 0;
    if (!absl::SimpleAtod(said->second, &seconds) || !(seconds >= 0 && seconds <= 3600)) {
      throw BadInput(text("backend '{}' gives {:?} as its seconds_per_case; expected a number up to 3600",
                          target.spec.label, said->second));
    }
    total += seconds;
  }
  return total;
}

}  // namespace

std::optional<CheckOptions> suit_slow_backends(const CheckOptions& options, const std::vector<Target>& targets,
                                               const Observer& observer) {
  const double seconds = seconds_per_case(targets);
  if (seconds == 0 || !options.paths.empty()) return std::nullopt;
  CheckOptions suited = options;
  if (!options.timeout)
    suited.timeout = std::chrono::seconds(std::max<int64_t>(10, std::llround(slowest_case * seconds)));
  if (!options.selection.cases && !options.time && options.case_ids.empty()) {
    const std::vector<Series> all = generated_series(options.selection);
    double cases = 0;
    for (const Series& series : all) cases += static_cast<double>(series.count);
    if (cases * seconds > seconds_for_run) {
      const auto each = static_cast<int64_t>(seconds_for_run / seconds / static_cast<double>(all.size()));
      suited.selection.cases = std::max<int64_t>(1, each);
      observer.note(text("a case takes about {} s, so this runs with --cases {}; --cases or --time asks for more",
                         seconds, *suited.selection.cases));
    }
  }
  const bool has_changed = suited.timeout != options.timeout || suited.selection.cases != options.selection.cases;
  return has_changed ? std::optional(suited) : std::nullopt;
}

}  // namespace assay
