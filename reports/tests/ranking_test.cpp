#include "reports/ranking.h"

#include <nlohmann/json.hpp>

#include "reports/diff.h"
#include "reports/folding.h"
#include "reports/outcome.h"
#include "reports/tests/fixtures.h"

namespace assay::reports {
namespace {

Finding failing(const std::string& op, const std::string& reason, std::set<Trait> needs = {},
                const std::string& detail = "") {
  Finding finding{.id = op + '-' + (needs.empty() ? reason : needs.begin()->name + needs.begin()->value),
                  .backend = "mine",
                  .ops = {op},
                  .reason = reason,
                  .detail = detail,
                  .cases = 1,
                  .conditions = {{.needs = std::move(needs)}}};
  finding.severity = severity_of(finding);
  return finding;
}

Finding wrong_with(const std::string& op, const std::string& attribute) {
  return failing(op, "value", {{Trait::Kind::setting, op, attribute}});
}
Finding declining(const std::string& op, const std::string& message) {
  return failing(op, "claimed-then-failed", {}, message);
}
Finding unchecked(const std::string& op, const std::string& rule) {
  return failing(op, "accepted-invalid", {{.kind = Trait::Kind::broken_rule, .value = rule}});
}

std::vector<std::string> ids_in(const std::vector<Finding>& findings) {
  std::vector<std::string> ids;
  ids.reserve(findings.size());
  for (const Finding& finding : findings) ids.push_back(finding.id);
  return ids;
}

Report report_of(std::vector<Finding> findings) {
  Report report = Sample(is_right).report;
  report.findings = fold(std::move(findings));
  return report;
}

TEST(Severity, FollowsFromHowAFindingFailsAndWhatItNeeds) {
  EXPECT_EQ(failing("Add", "value").severity, Severity::wrong);
  EXPECT_EQ(failing("Add", "overrun").severity, Severity::wrong);
  EXPECT_EQ(failing("Add", "value", {{Trait::Kind::nan_values}}).severity, Severity::edge);
  EXPECT_EQ(failing("Add", "imprecise").severity, Severity::precision);
  EXPECT_EQ(declining("Add", "Add does not support f64").severity, Severity::refusal);
  EXPECT_EQ(declining("Pad", "the padding exceeds the maximum allowed").severity, Severity::refusal);
  EXPECT_EQ(declining("Add", "IndexError: list index out of range").severity, Severity::crash);
  EXPECT_EQ(declining("Add", "Unexpected mode of 3").severity, Severity::crash);
  EXPECT_EQ(unchecked("Add", "add.broadcast").severity, Severity::lax);

  Finding graph = declining("Add", "only blocked layouts are supported");
  graph.trigger = "these 2 nodes together";
  EXPECT_EQ(severity_of(graph), Severity::crash);

  Finding slight = failing("Exp", "value");
  slight.bounds = {.worst_error = 1e-7};
  EXPECT_EQ(severity_of(slight), Severity::precision);
  slight.bounds->worst_error = 1e-3;
  EXPECT_EQ(severity_of(slight), Severity::wrong);
}

TEST(Severity, OneCauseOnOrdinaryInputsOutweighsThoseOnTheEdge) {
  Finding finding = failing("Add", "value", {{Trait::Kind::empty_tensor}});
  finding.conditions.push_back({.is_shortcut = true});
  EXPECT_EQ(severity_of(finding), Severity::edge);
  finding.conditions.emplace_back();
  EXPECT_EQ(severity_of(finding), Severity::wrong);
}

TEST(Ranking, WorstComesFirstAndThenWhatIsLeastAlike) {
  std::vector findings{unchecked("Abs", "rank"),          wrong_with("MaxPool", "dilations"),
                       wrong_with("LpPool", "dilations"), wrong_with("MaxPool", "ceil_mode"),
                       declining("Pad", "IndexError"),    wrong_with("LSTM", "clip")};
  rank(findings);
  const std::vector<std::string> ids = ids_in(findings);
  EXPECT_THAT(ids, ElementsAre("MaxPool-dilations", "LSTM-clip", "MaxPool-ceil_mode", "LpPool-dilations",
                               "Pad-claimed-then-failed", "Abs-rank"));
  rank(findings);
  EXPECT_EQ(ids_in(findings), ids);
}

TEST(Ranking, AReportWithoutSeveritiesGetsThemAsItIsRead) {
  Report report = Sample(is_right).report;
  report.findings = {unchecked("Abs", "rank"), wrong_with("LSTM", "clip")};
  auto json = nlohmann::json::parse(to_json(report));
  for (auto& finding : json["findings"]) finding.erase("severity");
  const Report read = parse_report(json.dump(), "report.json");
  EXPECT_THAT(ids_in(read.findings), ElementsAre("LSTM-clip", "Abs-rank"));
  EXPECT_EQ(read.findings[1].severity, Severity::lax);
}

TEST(Folding, RulesAndOneMessageAreListedAsOneAndWrongValuesAreNot) {
  const std::vector<Finding> listed = fold(
      {unchecked("Abs", "rank"), declining("LSTM", "node 'a7': LSTM does not support double yet"),
       unchecked("Pad", "mode"), declining("GRU", "node 'b': GRU does not support double yet"),
       declining("LRN", "the rank must be 4"), wrong_with("MaxPool", "dilations"), wrong_with("LpPool", "dilations")});
  ASSERT_EQ(listed.size(), 5);
  EXPECT_THAT(listed[2].ops, ElementsAre("GRU", "LSTM"));
  EXPECT_THAT(listed[3].members, IsEmpty());
  EXPECT_THAT(ids_in(listed[4].members), ElementsAre("Abs-rank", "Pad-mode"));
  EXPECT_EQ(listed[4].cases, 2);
  EXPECT_EQ(ids_in(fold(unfold(listed))), ids_in(listed));
}

TEST(Folding, RefusalsOfOneOperatorAreListedAsOneAndSoAreThoseOfEmptyTensors) {
  const auto refusal = [](const std::string& op, const std::string& message, bool is_empty) {
    Finding finding = declining(op, message + " is not supported");
    finding.id = op + '-' + message;
    finding.has_edge_inputs = is_empty;
    return finding;
  };
  const std::vector<Finding> listed =
      fold({refusal("Pad", "wrap", false), refusal("Resize", "nothing", true), refusal("Pad", "reflect", false),
            refusal("Pad", "emptiness", true), refusal("Resize", "wrap", false), refusal("Resize", "cubic", false)});
  std::vector<std::vector<std::string>> groups;
  groups.reserve(listed.size());
  for (const Finding& finding : listed) groups.push_back(ids_in(unfold({&finding, 1})));
  EXPECT_THAT(groups, testing::UnorderedElementsAre(ElementsAre("Pad-wrap", "Pad-reflect", "Resize-wrap"),
                                                    ElementsAre("Resize-nothing", "Pad-emptiness"),
                                                    ElementsAre("Resize-cubic")));
  EXPECT_EQ(fold(unfold(std::vector(listed.rbegin(), listed.rend()))).size(), listed.size());
}

TEST(Folding, RefusalsOfOneFamilyAreListedAsOne) {
  std::vector<Finding> refusals{declining("MaxPool", "padding must be positive"),
                                declining("LpPool", "only one order is supported")};
  EXPECT_EQ(fold(refusals).size(), 2);
  for (Finding& refusal : refusals) refusal.family = "pooling";
  EXPECT_EQ(fold(refusals).size(), 1);
}

Finding signed_with(const std::string& op, std::vector<std::string> signatures, Severity severity = Severity::wrong) {
  Finding finding = wrong_with(op, "axes");
  finding.id = op;
  finding.repro = "findings/" + op;
  finding.signatures = std::move(signatures);
  finding.severity = severity;
  return finding;
}

TEST(Folding, TheWorstFormOfABugSpeaksForAllUnderTheIdOfTheFirst) {
  const std::vector<Finding> listed =
      fold({signed_with("ReduceMax", {"a"}, Severity::edge), signed_with("ReduceMin", {"b", "a"})});
  ASSERT_EQ(listed.size(), 1);
  EXPECT_EQ(listed[0].id, "ReduceMax");
  EXPECT_EQ(listed[0].repro, "findings/ReduceMin");
  EXPECT_EQ(listed[0].severity, Severity::wrong);
  EXPECT_EQ(listed[0].cases, 2);
  EXPECT_THAT(listed[0].ops, ElementsAre("ReduceMax", "ReduceMin"));
  EXPECT_THAT(ids_in(fold(unfold(listed))), ElementsAre("ReduceMax"));
}

TEST(Folding, NoChainOfSignaturesJoinsWhatIsUnlikeTheFirst) {
  EXPECT_THAT(ids_in(fold({signed_with("Abs", {"a"}), signed_with("Neg", {"a", "b"}), signed_with("Exp", {"b"})})),
              ElementsAre("Abs", "Exp"));
}

TEST(Folding, ANewFormIsNeverListedUnderAKnownOne) {
  Finding known = signed_with("ReduceMax", {"a"});
  known.known = true;
  EXPECT_THAT(ids_in(fold({known, signed_with("ReduceMin", {"a"})})), ElementsAre("ReduceMin", "ReduceMax"));
}

TEST(Folding, ADiffSeesOneNewRuleAmongOldOnes) {
  Report before = report_of({unchecked("LSTM", "rank"), unchecked("LSTM", "mode")});
  const Report after = report_of({unchecked("LSTM", "mode"), unchecked("LSTM", "axis")});
  before.seed = 1;
  const Diff diff = compare(before, after, nullptr, nullptr);
  ASSERT_EQ(diff.new_findings.size(), 1);
  EXPECT_EQ(diff.new_findings[0]->id, "LSTM-axis");
  EXPECT_TRUE(diff.is_regression());
}

TEST(FailOn, OnlyTheListedSeveritiesFailARun) {
  Report report = report_of({unchecked("Abs", "rank")});
  EXPECT_TRUE(outcome_of(report).failed);
  report.fail_on = {Severity::wrong, Severity::crash};
  EXPECT_FALSE(outcome_of(parse_report(to_json(report), "report.json")).failed);
  EXPECT_EQ(outcome_of(report).words, "1 finding outside --fail-on");
}

}  // namespace
}  // namespace assay::reports
