#include "reports/known.h"

#include <gtest/gtest.h>

#include "reports/base64.h"
#include "reports/cause.h"

namespace assay::reports {
namespace {

TEST(Base64, MatchesTheStandardsExamples) {
  for (const auto& [bytes, text] : {std::pair("", ""), std::pair("f", "Zg=="), std::pair("fo", "Zm8="),
                                    std::pair("foobar", "Zm9vYmFy"), std::pair("\xFF\xFE\x80", "//6A")}) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
  EXPECT_FALSE(from_base64("Zg="));
  EXPECT_FALSE(from_base64("Z=g="));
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

Finding pad(const char* id, Trigger trigger, bool known = false) {
  return {.id = id, .ops = {"Pad"}, .reason = "value", .conditions = {std::move(trigger)}, .known = known};
}

TEST(Cause, ChoicesAreTwoCausesUnlessTheirAttributeIsIgnored) {
  EXPECT_FALSE(have_one_cause(pad("a", {{"Pad.mode=edge"}}), pad("b", {{"Pad.mode=wrap"}})));
  const Finding ignored = pad("a", {.needs = {"Pad.mode=edge"}, .diagnosis = ignoring("Pad.mode=edge")});
  EXPECT_TRUE(have_one_cause(ignored, pad("b", {{"Pad.mode=wrap"}})));
  EXPECT_FALSE(have_one_cause(ignored, pad("b", {{"Pad.axes"}})));
  EXPECT_FALSE(have_one_cause(ignored, pad("b", {})));
}

TEST(Cause, AKnownFailureDoesNotCoverAWiderOne) {
  const Trigger narrow{{"Pad.mode=edge", "f16"}};
  const Trigger wide{{"Pad.mode=edge"}};
  EXPECT_TRUE(have_one_cause(pad("a", narrow), pad("b", wide)));
  EXPECT_TRUE(have_one_cause(pad("a", wide, true), pad("b", narrow)));
  EXPECT_FALSE(have_one_cause(pad("a", narrow, true), pad("b", wide)));
}

}  // namespace
}  // namespace assay::reports
