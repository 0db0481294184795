#include "reports/diff.h"

#include "reports/tests/fixtures.h"

namespace assay::reports {
namespace {

Diff by_cases(const Sample& before, const Sample& after) {
  std::istringstream old_lines(before.results);
  std::istringstream new_lines(after.results);
  ResultReader old_results(old_lines, "old");
  ResultReader new_results(new_lines, "new");
  return compare(before.report, after.report, &old_results, &new_results);
}

// The cases 0 and 420 have the same features.
Behaviour only_in(int index, const Behaviour& behaviour) {
  return [=](Result& result) {
    if (result.case_id == "layer/LSTM/" + std::to_string(index)) behaviour(result);
  };
}

TEST(SameCases, APassThatIsLostIsARegressionWhateverGotBetter) {
  const std::vector<Behaviour> losses{[](Result& result) { refuse(result, "shape", "no"); },
                                      [](Result& result) { result.verdict.status = Status::inconclusive; },
                                      [](Result& result) { fail(result, "lstm-1"); }};
  const Sample before(gets_reverse_wrong);
  for (const Behaviour& loss : losses) {
    const Sample after(only_in(0, loss));
    EXPECT_TRUE(by_cases(before, after).is_regression());
    EXPECT_TRUE(compare(before.report, after.report).is_regression());
  }
}

TEST(SameCases, OnlyTheResultsShowASwapOfTwoLikeCases) {
  const Behaviour refuses = [](Result& result) { refuse(result, "shape", "no"); };
  const Sample before(only_in(0, refuses), 421);
  const Sample after(only_in(420, refuses), 421);
  EXPECT_EQ(by_cases(before, after).lost.at(0).words,
            "cases that passed, and are now refused: 1, first layer/LSTM/420 (no)");
  EXPECT_THAT(compare(before.report, after.report).remarks, ElementsAre(HasSubstr("results.jsonl")));
}

TEST(SameCases, AMissingCaseIsARegression) {
  const Sample all(is_right);
  const Sample fewer(is_right, 419);
  EXPECT_TRUE(by_cases(all, fewer).is_regression());
  EXPECT_TRUE(compare(all.report, fewer.report).is_regression());
  EXPECT_FALSE(by_cases(fewer, all).is_regression());
}

TEST(SameCases, AFailureThatIsFiledAnewIsNoRegression) {
  const Sample before(gets_reverse_wrong);
  const Sample after([](Result& result) {
    gets_reverse_wrong(result);
    if (!result.finding.empty()) result.finding = has(result, "dtype=f64") ? "lstm-2" : "lstm-3";
  });
  EXPECT_EQ(by_cases(before, after).words(), "no change");
  EXPECT_EQ(compare(before.report, after.report).words(), "no change");
}

TEST(SameCases, AKnownFailureExcusesALostPass) {
  const Sample before(is_right);
  Sample after([](Result& result) {
    gets_reverse_wrong(result);
    result.known = !result.finding.empty();
  });
  after.report.findings[0].known = true;
  EXPECT_FALSE(by_cases(before, after).is_regression());
}

TEST(SameCases, TheResultsOfAnotherRunAreNotBelieved) {
  const Sample before(is_right);
  Sample after(refuses_f64);
  after.results = before.results;
  const Diff diff = by_cases(before, after);
  EXPECT_TRUE(diff.is_regression());
  EXPECT_THAT(diff.remarks.at(0), HasSubstr("not the results that report.json counts"));
}

TEST(OtherCases, MendingOneFailureDoesNotExcuseManyRefusals) {
  const Sample before(only_in(0, [](Result& result) { fail(result, "lstm-1"); }));
  Sample after([](Result& result) {
    if (result.case_id.back() < '5') refuse(result, "shape", "no");
  });
  after.report.seed = 1;
  EXPECT_TRUE(compare(before.report, after.report).is_regression());
}

}  // namespace
}  // namespace assay::reports
