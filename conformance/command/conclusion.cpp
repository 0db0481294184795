#include "conformance/command/conclusion.h"

#include "conformance/command/terminal.h"
#include "engine/base/text.h"
#include "reports/outcome.h"
#include "reports/unjudged.h"
#include "reports/wording.h"

namespace assay {
namespace {

constexpr size_t most_unjudged_shown = 10;

void say_unjudged(const std::vector<std::string>& sentences) {
  const size_t shown = std::min(sentences.size(), most_unjudged_shown);
  for (size_t i = 0; i < shown; ++i) {
    const bool has_others = i + 1 == shown && sentences.size() > 1;
    say(text("Not proved: {}.{}", sentences[i],
             has_others ? text(" That is one of {} such gaps.", sentences.size()) : ""));
  }
}

}  // namespace

ExitStatus conclude(const reports::Report& report) {
  if (!report.complete) {
    note("interrupted; the report is partial, and --resume completes it");
    return ExitStatus::incomplete;
  }
  for (const reports::BackendReport& backend : report.backends) {
    if (!passed_nothing(report, backend)) continue;
    note(text("{} passed no valid case; results.jsonl has the reasons", backend.label));
  }
  if (const std::string counts = describe_unjudged_cases(report); !counts.empty()) {
    say(text("Not judged: {}. results.jsonl has the reasons.", counts));
  }
  const std::vector<std::string> unjudged = list_unjudged(report);
  say_unjudged(unjudged);
  if (const int64_t bad = count_bad_cases(report); bad > 0) {
    note(text("{} could not be read, and the others were checked; mend or remove each whose result has bad_input",
              reports::counted(bad, "case")));
    return ExitStatus::bad_input;
  }
  if (outcome_of(report).failed) return ExitStatus::failed;
  return unjudged.empty() ? ExitStatus::clean : ExitStatus::incomplete;
}

}  // namespace assay
