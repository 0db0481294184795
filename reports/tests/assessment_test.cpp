#include "reports/assessment.h"

#include "reports/diff.h"
#include "reports/tests/fixtures.h"

namespace assay::reports {
namespace {

Assessment assessment_of(const Sample& sample) { return assess(sample.report, "LSTM", sample.support()); }

void refuses_peepholes(Result& result) {
  if (!has(result, "P=absent")) refuse(result, "other", "node " + result.case_id + " has peepholes");
}

TEST(Assessment, NamesTheFeatureThatIsWrong) {
  const Sample sample(gets_reverse_wrong);
  const Assessment assessment = assessment_of(sample);
  EXPECT_EQ(assessment.state, State::wrong);
  EXPECT_EQ(assessment.words, "except direction=reverse (wrong)");
  EXPECT_EQ(assessment.features.at(parse_feature("direction=reverse")), State::wrong);
  EXPECT_EQ(assessment.features.at(parse_feature("direction=forward")), State::verified);
  EXPECT_EQ(assessment.features.at(parse_feature("dtype=f32")), State::partial);
}

TEST(Assessment, KeepsSeveralCausesApart) {
  Sample sample([](Result& result) {
    gets_reverse_wrong(result);
    refuses_peepholes(result);
    refuses_f64(result);
  });
  EXPECT_EQ(assessment_of(sample).words, "except direction=reverse (wrong); f64, P given (refused)");
  EXPECT_EQ(assessment_of(sample).features.at(parse_feature("direction=forward")), State::verified);
  EXPECT_EQ(assessment_of(sample).features.at(parse_feature("P=input")), State::refused);

  sample.report.findings[0].known = true;
  EXPECT_EQ(assessment_of(sample).label(), "known");
  EXPECT_THAT(assessment_of(sample).words, HasSubstr("direction=reverse (known wrong)"));
}

TEST(Assessment, BlamesNoFeatureForAFewFailures) {
  const Sample sample([](Result& result) {
    if (result.case_id == "layer/LSTM/34") fail(result, "lstm-1");
  });
  EXPECT_EQ(assessment_of(sample).words, "except 1 case (wrong)");
}

TEST(Assessment, SaysWhenAFeatureIsRefusedOnlyInPart) {
  const Sample sample([](Result& result) {
    if (has(result, "direction=reverse") && has(result, "P=absent")) refuse(result, "other", "no");
  });
  EXPECT_EQ(assessment_of(sample).words, "except direction=reverse (refused in part)");
}

TEST(Assessment, CountsNeitherRefusalsNorInconclusiveCasesAsProof) {
  const Sample refusing([](Result& result) { refuse(result, "op", "no kernel for LSTM"); });
  EXPECT_EQ(assessment_of(refusing).state, State::refused);
  EXPECT_EQ(assessment_of(refusing).words, "no kernel for LSTM");
  EXPECT_EQ(assessment_of(Sample([](Result& result) { result.verdict.status = Status::inconclusive; })).state,
            State::untested);

  Sample right(is_right);
  right.report.possible_features["LSTM"] = {parse_feature("dtype=f16"), parse_feature("dtype=f32")};
  EXPECT_EQ(assessment_of(right).state, State::verified);
  EXPECT_EQ(assessment_of(right).features.at(parse_feature("dtype=f16")), State::untested);
}

TEST(Assessment, AFeatureMetOnlyWithARefusedTypeIsUntested) {
  const Sample sample([](Result& result) {
    refuses_f64(result);
    if (result.case_id == "layer/LSTM/4") result.features.emplace_back(parse_feature("clip=given"));
  });
  EXPECT_EQ(assessment_of(sample).features.at(parse_feature("clip=given")), State::untested);
}

TEST(Support, DoesNotGrowWithReasonsThatAreAllDifferent) {
  const Sample sample([](Result& result) {
    const std::string name = "x" + result.case_id.substr(result.case_id.rfind('/') + 1);
    refuse(result, "other", name);
    result.features.push_back(parse_feature("name=" + name));
  });
  EXPECT_EQ(sample.support().limitations.size(), 25);
  EXPECT_EQ(sample.support().limitations.back().cases, 420 - 24);
  EXPECT_EQ(sample.support().by_feature.size(), 256);
}

std::vector<std::string> words_of(const std::vector<SupportChange>& changes) {
  std::vector<std::string> words;
  words.reserve(changes.size());
  for (const SupportChange& change : changes) words.push_back(change.words);
  return words;
}

TEST(Diff, ANewFindingIsARegressionUnlessItIsKnown) {
  const Sample right(is_right);
  Sample wrong(gets_reverse_wrong);
  const Diff worse = compare(right.report, wrong.report);
  EXPECT_THAT(worse.new_findings, ElementsAre(wrong.report.findings.data()));
  EXPECT_THAT(words_of(worse.lost), ElementsAre("direction=reverse is now wrong: lstm-1",
                                                "cases that did not fail, and now fail: at least 120"));
  EXPECT_TRUE(worse.is_regression());

  const Diff better = compare(wrong.report, right.report);
  EXPECT_THAT(better.fixed_findings, ElementsAre(wrong.report.findings.data()));
  EXPECT_THAT(words_of(better.gained), ElementsAre("direction=reverse was wrong: lstm-1",
                                                   "cases that did not pass, and now pass: at least 120"));
  EXPECT_FALSE(better.is_regression());
  EXPECT_EQ(compare(wrong.report, wrong.report).words(), "no change");

  wrong.report.findings[0].known = true;
  EXPECT_FALSE(compare(right.report, wrong.report).is_regression());
}

TEST(Diff, LostSupportIsARegression) {
  const Sample right(is_right);
  const Sample narrow(refuses_f64);
  EXPECT_THAT(words_of(compare(right.report, narrow.report).lost),
              ElementsAre("f64 is now refused: no f64 here", "cases that passed, and are now refused: at least 84"));
  EXPECT_TRUE(compare(right.report, narrow.report).is_regression());
  EXPECT_FALSE(compare(narrow.report, right.report).is_regression());
}

TEST(Diff, OneMoreRefusalCountsOnlyAmongTheSameCases) {
  const Sample right(is_right);
  Sample choosy([](Result& result) {
    if (result.case_id == "layer/LSTM/34") refuse(result, "shape", "not this one");
  });
  EXPECT_THAT(words_of(compare(right.report, choosy.report).lost),
              ElementsAre("cases that passed, and are now refused: at least 1"));
  choosy.report.seed = 1;
  EXPECT_FALSE(compare(right.report, choosy.report).is_regression());
}

TEST(Diff, ToRefuseWhatWasWrongIsNoLoss) {
  const Sample cured([](Result& result) {
    if (has(result, "direction=reverse") && !has(result, "size=empty")) refuse(result, "attribute", "no reverse");
  });
  EXPECT_FALSE(compare(Sample(gets_reverse_wrong).report, cured.report).is_regression());
}

TEST(Diff, WhatDidNotRunIsNeverFixed) {
  const Sample wrong(gets_reverse_wrong);
  Sample other([](Result& result) { result.op = "GRU"; });
  EXPECT_THAT(words_of(compare(wrong.report, other.report).lost), ElementsAre("the operator is now untested"));
  other.report.selection["--op"] = "gru";
  const Diff diff = compare(wrong.report, other.report);
  EXPECT_THAT(diff.fixed_findings, IsEmpty());
  EXPECT_FALSE(diff.is_regression());

  Sample two(is_right);
  two.report.backends.push_back({"gpu"});
  EXPECT_THAT(words_of(compare(two.report, Sample(is_right).report).lost),
              ElementsAre("the backend is not in the new run"));
}

}  // namespace
}  // namespace assay::reports
