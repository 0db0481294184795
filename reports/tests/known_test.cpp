#include "reports/known.h"

#include <gtest/gtest.h>

#include "reports/cause.h"

namespace assay::reports {
namespace {

constexpr std::string_view edited_by_hand = R"({"schema_version": 1, "known": [{
  "id": "a", "Because": "slow", "backend": "mine", "VERSION": "1.*", "ops": "Pad", "status": "Fail", "reason": "Value",
  "conditions": [{"Needs": "f16"}], "repro": [{"model": "Zm9vYmFy", "inputs": [["//6A", "Zg=="]]}]}]})";

std::string complaint_about(const std::string& text) {
  try {
    parse_known_failures(text);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no complaint";
}

TEST(KnownFile, IsReadAsPeopleTypeIt) {
  const std::vector<KnownFailure> expected{{.id = "a",
                                            .because = "slow",
                                            .backend = "mine",
                                            .scope = {{"version", {"1.*"}}},
                                            .ops = {"Pad"},
                                            .reason = "value",
                                            .conditions = {{.needs = {Trait::feature("dtype", "f16")}}},
                                            .repro = {{"foobar", {{"\xFF\xFE\x80", "f"}}}}}};
  EXPECT_EQ(parse_known_failures(edited_by_hand), expected);
  EXPECT_EQ(parse_known_failures(to_json(expected)), expected);

  std::string big_endian = "\xFE\xFF";
  for (const char letter : edited_by_hand) big_endian += {'\0', letter};
  EXPECT_EQ(parse_known_failures(big_endian), expected);
  EXPECT_EQ(complaint_about(big_endian + "x"), "it starts as UTF-16 text, but is damaged");
}

TEST(KnownFile, AMistakeIsNamedWithItsPlace) {
  const auto with = [](std::string_view right, std::string_view wrong) {
    return complaint_about(std::string(edited_by_hand).replace(edited_by_hand.find(right), right.size(), wrong));
  };
  EXPECT_EQ(with("Needs", "need"),
            "entry 1 (a): at /conditions/0: unknown key 'need'; the keys are traits, explained_by, needs, at_least, "
            "diagnosis, ops, links, switches, lossy, error_order, details");
  EXPECT_EQ(with("VERSION", "ID"), "entry 1 (a): the key 'id' is given twice");
  EXPECT_EQ(with("slow", " "), "entry 1 (a): 'because' is empty");
  EXPECT_EQ(with("Zg==", "Z=g="), "entry 1 (a): at /repro/0: 'inputs' is not Base64");
  EXPECT_EQ(with(": 1,", ": 9,"), "this Assay reads only schema_version 1");
}

TEST(KnownFile, ThePhrasesOfTheFirstReleaseBecomeTraits) {
  using enum Trait::Kind;
  const std::vector<KnownFailure> entries = parse_known_failures(R"({"schema_version": 1, "known": [{
    "id": "a", "because": "b", "backend": "mine", "ops": ["Pad"], "status": "fail", "reason": "value", "conditions": [
      {"needs": ["Pad.mode=a[0] entry", "Pad.pads<0", "Pad.axes", "Pad.pads is an input", "output Pad.output", "size", "-0 values"],
       "at_least": {"Pad.data[2]": 9, "Pad.data rank": 3, "Pad.pads entry": 2}, "diagnosis": "ignores Pad.mode"},
      {"needs": ["breaks pad.rank"]},
      {"needs": ["no such phrase"], "diagnosis": "lower precision"}]}]})");
  const Trait mode{setting, "Pad", "mode"};
  const std::vector<Trigger> expected{
      {.needs = {mode.with_value("a[0] entry"), Trait{sign, "Pad", "pads", "negative"}, Trait{setting, "Pad", "axes"},
                 Trait{run_time_input, "Pad", "pads"}, Trait{output, "Pad", "output"}, Trait{size},
                 Trait{negative_zeros}},
       .at_least = {{Trait{axis_extent, "Pad", "data", "", 2}, 9},
                    {Trait{rank, "Pad", "data"}, 3},
                    {Trait{entry, "Pad", "pads"}, 2}},
       .diagnosis = mode},
      {.needs = {Trait{.kind = broken_rule, .value = "pad.rank"}}},
      {.needs = {Trait{.kind = unknown, .value = "no such phrase"}}, .diagnosis = Trait{lower_precision}}};
  EXPECT_EQ(entries.at(0).conditions, expected);
  EXPECT_EQ(parse_known_failures(to_json(entries)), entries);
}

TEST(Trait, AFeatureIsReadBackAsItWasWritten) {
  for (const char* text : {"dtype=f16", "layout=1", "axes.sign=negative", "size.attribute=2+", "mode=a=b", "a.b="}) {
    EXPECT_EQ(feature_text(parse_feature(text)), text);
  }
  EXPECT_EQ(parse_feature("axes.sign=negative"), (Trait{Trait::Kind::sign, "", "axes", "negative"}));
}

TEST(KnownFailure, AppliesOnlyWithinItsScope) {
  const KnownFailure entry{.backend = "onednn", .scope = {{"version", {"2.6.*", "3.0"}}, {"isa", {"avx[2]"}}}};
  EXPECT_TRUE(entry.applies_to({{"name", "onednn"}, {"version", "2.6.3"}, {"isa", "AVX[2]"}}));
  EXPECT_TRUE(entry.applies_to({{"name", "opencl+onednn"}, {"version", "0.1 + 3.0"}, {"isa", "avx[2]"}}));
  EXPECT_FALSE(entry.applies_to({{"name", "onednn"}, {"version", "3.0.1"}, {"isa", "avx[2]"}}));
  EXPECT_FALSE(entry.applies_to({{"name", "onednn"}, {"version", "3.0"}, {"isa", "avx2"}}));
  EXPECT_FALSE(entry.applies_to({{"name", "onednn"}, {"version", "3.0"}}));
  EXPECT_FALSE(entry.applies_to({{"name", "onednn2"}, {"version", "3.0"}, {"isa", "avx[2]"}}));
}

Trait mode(const char* value) { return {Trait::Kind::setting, "Pad", "mode", value}; }

Finding pad(const char* id, Trigger trigger, bool known = false) {
  return {.id = id, .ops = {"Pad"}, .reason = "value", .conditions = {std::move(trigger)}, .known = known};
}

TEST(Cause, ChoicesAreTwoCausesUnlessTheirAttributeIsIgnored) {
  EXPECT_FALSE(have_one_cause(pad("a", {{mode("edge")}}), pad("b", {{mode("wrap")}})));
  const Finding ignored = pad("a", {.needs = {mode("edge")}, .diagnosis = mode("")});
  EXPECT_TRUE(have_one_cause(ignored, pad("b", {{mode("wrap")}})));
  EXPECT_FALSE(have_one_cause(ignored, pad("b", {{Trait{Trait::Kind::setting, "Pad", "axes"}}})));
  EXPECT_FALSE(have_one_cause(ignored, pad("b", {})));
}

TEST(Cause, AFindingThatBecomesKnownUnderAnotherIdIsTheSame) {
  EXPECT_TRUE(have_one_cause(pad("old", {{mode("edge")}}), pad("new", {{mode("edge")}}, true)));
  EXPECT_FALSE(have_one_cause(pad("old", {{mode("edge")}}), pad("new", {{mode("wrap")}}, true)));
}

TEST(Cause, AKnownFailureDoesNotCoverAWiderOne) {
  const Trigger narrow{{mode("edge"), Trait::feature("dtype", "f16")}};
  const Trigger wide{{mode("edge")}};
  EXPECT_TRUE(have_one_cause(pad("a", narrow), pad("b", wide)));
  EXPECT_TRUE(have_one_cause(pad("a", wide, true), pad("b", narrow)));
  EXPECT_FALSE(have_one_cause(pad("a", narrow, true), pad("b", wide)));
}

Finding shrunk_finding(const std::string& op, const std::string& reason, Trigger trigger) {
  trigger.ops = {op};
  if (trigger.error_order.empty()) trigger.error_order = "gross";
  return {.ops = {op}, .reason = reason, .conditions = {std::move(trigger)}};
}

TEST(Causes, WhatAnExperimentTellsApartIsNeverJoined) {
  using Names = std::vector<std::string>;
  const Trigger fused{
      .needs = {mode("edge")}, .links = {"Pad>Pad.data"}, .switches = Names{"a"}, .details = std::set<std::string>()};
  const auto is_joined = [&](const std::function<void(Trigger&)>& change) {
    Trigger other = fused;
    change(other);
    return have_one_cause(shrunk_finding("Pad", "value", fused), shrunk_finding("Pad", "value", other));
  };
  EXPECT_TRUE(is_joined([](Trigger& /*same*/) {}));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.switches = Names{"b"}; }));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.switches = Names{}; }));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.links = {"Pad>Pad.pads"}; }));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.error_order = "nan"; }));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.needs.insert({Trait::Kind::setting, "Pad", "axes"}); }));
  EXPECT_FALSE(is_joined([](Trigger& other) { other.details = std::set<std::string>{"value Pad.constant_value"}; }));
}

TEST(Causes, ASettingThatIsIgnoredBesideTwoOthersIsTwoBugs) {
  const auto ignored_beside = [](const char* word, const char* other) {
    return shrunk_finding("Pad", "value",
                          {.needs = {mode(word), {Trait::Kind::setting, "Pad", other}}, .diagnosis = mode("")});
  };
  EXPECT_FALSE(have_one_cause(ignored_beside("edge", "axes"), ignored_beside("wrap", "constant_value")));
  EXPECT_TRUE(have_one_cause(ignored_beside("edge", "axes"), ignored_beside("wrap", "axes")));
}

TEST(Causes, ARewriteThatGivesAWrongShapeIsNotOneThatGivesAWrongValue) {
  const Trigger fused{.needs = {mode("edge")}, .links = {"Pad>Pad.data"}, .switches = std::vector<std::string>{"a"}};
  EXPECT_FALSE(have_one_cause(shrunk_finding("Pad", "value", fused), shrunk_finding("Pad", "shape", fused)));
}

TEST(Causes, AFurtherSettingOfAKernelIsAnotherBug) {
  const Trait axes{Trait::Kind::setting, "Pad", "axes"};
  EXPECT_FALSE(have_one_cause(shrunk_finding("Pad", "value", {.needs = {mode("edge")}}),
                              shrunk_finding("Pad", "value", {.needs = {mode("edge"), axes}})));
}

}  // namespace
}  // namespace assay::reports
