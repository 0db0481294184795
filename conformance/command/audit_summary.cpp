#include "conformance/command/audit_summary.h"

#include "conformance/command/terminal.h"

namespace assay {
namespace {

using namespace audit;

std::string share(int64_t part, int64_t whole) {
  // Rounded down, so that a miss never shows as 100%.
  return whole == 0 ? "-" : text("{} of {} ({}.{}%)", part, whole, 100 * part / whole, 1000 * part / whole % 10);
}

void say_list(std::string_view heading, const Strings& lines) {
  if (!lines.empty()) say(text("{}\n  {}\n", heading, join(lines, "\n  ")));
}

void say_exceptions(const Outcomes& outcomes) {
  Strings skipped;
  Strings missed;
  Strings only_strict;
  Strings hidden;
  Strings untidy;
  for (const Outcome& outcome : outcomes) {
    const std::string name = outcome.fault->name();
    const std::optional<Study>& study = outcome.study;
    if (!outcome.skipped.empty()) {
      skipped.push_back(text("{}: {}", name, outcome.skipped));
    } else if (!outcome.is_caught() && outcome.has_looser_grade) {
      only_strict.push_back(name);
    } else if (!outcome.is_caught()) {
      missed.push_back(text("{}, in {} cases", name, outcome.cases));
    } else if (study && !(outcome.is_well_reported() && study->replays)) {
      untidy.push_back(text("{}: {} findings, {} nodes, {} elements{}", name, study->findings.size(), study->nodes,
                            study->elements, study->replays ? "" : "; a repro does not replay"));
    }
    for (const reports::Grade grade : {reports::Grade::native16, reports::Grade::approximate}) {
      if (outcome.is_caught() && !outcome.caught_over.contains(grade))
        hidden.push_back(text("{}, by {}", name, name_of(grade)));
    }
  }
  say_list("Skipped", skipped);
  say_list("Caught, but not as one small finding for each cause", untidy);
  say_list("Hidden by looser arithmetic under it", hidden);
  say_list("Caught only with --strict", only_strict);
  say_list("Missed", missed);
}

void say_scores(const Results& results) {
  std::vector<Row> rows{{"faults", "caught", "cases: median", "most", "one small finding", "caught by ONNX's data"}};
  const auto add = [&](std::string_view name, const Score& score) {
    if (score.planted == 0) return;
    rows.push_back({std::string(name), share(score.caught, score.planted), std::to_string(score.median_cases),
                    std::to_string(score.most_cases), share(score.well_reported, score.studied),
                    share(score.onnx_caught, score.onnx_tested)});
  };
  for (const Family family :
       {Family::reported, Family::trap, Family::stale, Family::branch, Family::attention, Family::mechanical})
    add(name_of(family), Score::of(results.outcomes, family));
  add("all", Score::of(results.outcomes));
  if (rows.size() > 1) say_table(rows, "lr");
  const Score all = Score::of(results.outcomes);
  say(text("With --strict: {}", share(all.caught + all.only_strict, all.planted)));
  for (const auto& [grade, caught] : all.caught_over)
    say(text("On top of {} arithmetic: {}", name_of(grade), share(caught, all.planted)));
  const Score pairs = Score::of(results.outcomes, Family::pair);
  if (pairs.studied > 0)
    say(text("Two faults in one operator gave two findings: {}", share(pairs.well_reported, pairs.studied)));
  say();
}

void say_alarms(const Alarms& alarms) {
  Strings lines;
  for (const FalseAlarm& alarm : alarms.first)
    lines.push_back(text("{} on {}: {}", alarm.case_id, alarm.variant, alarm.detail));
  say_list("False alarms", lines);

  std::vector<Row> rows{{"correct variant", "checks", "false alarms", "largest error / budget"}};
  VariantScore all{"all"};
  const auto add = [&](const VariantScore& score) {
    rows.push_back({score.name, std::to_string(score.checks), std::to_string(score.false_alarms),
                    text("{:.3f}", score.budget_used)});
  };
  for (const VariantScore& score : alarms.variants) {
    add(score);
    all.checks += score.checks;
    all.false_alarms += score.false_alarms;
    all.budget_used = std::max(all.budget_used, score.budget_used);
  }
  add(all);
  say_table(rows, "lr");
  say();
}

}  // namespace

void say_audit(const Results& results) {
  say_exceptions(results.outcomes);
  if (!results.outcomes.empty()) say_scores(results);
  if (!results.alarms.variants.empty()) say_alarms(results.alarms);
}

}  // namespace assay
