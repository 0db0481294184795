// A quick, seeded part of `assay audit`, so that a weakened generator or a tightened budget fails.
#include <set>

#include "conformance/audit/alarms.h"
#include "conformance/audit/hunt.h"
#include "conformance/audit/variants.h"
#include "conformance/tests/fixtures.h"
#include "engine/ops/catalog.h"

namespace assay::audit {
namespace {

Outcomes hunted(const std::function<bool(const Fault&)>& is_chosen, bool is_studied = false) {
  Outcomes outcomes;
  for (const Fault& fault : all_faults()) {
    if (is_chosen(fault))
      outcomes.push_back({.fault = &fault, .study = is_studied ? std::optional(Study{}) : std::nullopt});
  }
  hunt(outcomes, {}, [] {});
  return outcomes;
}

Strings misses(const Outcomes& outcomes) {
  Strings names;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.is_caught()) names.push_back(outcome.fault->name());
  }
  return names;
}

TEST(Audit, EveryOperatorHasFaultsAndEveryFaultItsOwnName) {
  std::set<std::string> names;
  std::set<std::string_view> ops;
  for (const Fault& fault : all_faults()) {
    EXPECT_TRUE(names.insert(fault.name()).second) << fault.name();
    if (fault.family == Family::mechanical) ops.insert(fault.op);
  }
  for (const Operator& op : catalog()) EXPECT_TRUE(ops.contains(op.name())) << op.name();
}

TEST(Audit, TheSuitesCatchTheReportedFaults) {
  // docs/audit.md explains why this one is missed.
  const Outcomes outcomes = hunted([](const Fault& fault) {
    const bool is_out_of_reach = fault.kind == "lengths-rounded";
    return fault.family <= Family::branch && !fault.needs_worker && !is_out_of_reach;
  });
  ASSERT_GT(outcomes.size(), 190);
  // Any change to a generator deals other cases, and a few faults are caught only in most deals.
  EXPECT_THAT(misses(outcomes), testing::SizeIs(testing::Le(outcomes.size() * 3 / 100)));
}

TEST(Audit, TheSuitesCatchEveryFaultInAttentionKernels) {
  const Outcomes outcomes = hunted([](const Fault& fault) { return fault.family == Family::attention; });
  ASSERT_GT(outcomes.size(), 25);
  EXPECT_THAT(misses(outcomes), testing::IsEmpty());
}

TEST(Audit, TheSuitesCatchTheMechanicalFaultsOfAThirdOfTheOperators) {
  const Outcomes outcomes =
      hunted([](const Fault& fault) { return fault.family == Family::mechanical && mix(0, fault.op) % 3 == 0; });
  ASSERT_GT(outcomes.size(), 300);
  EXPECT_THAT(misses(outcomes), testing::SizeIs(testing::Le(outcomes.size() * 3 / 100)));
}

TEST(Audit, AFaultThatChangesNothingIsMissed) {
  const Fault harmless{.kind = "harmless", .op = "LeakyRelu", .run = [](Launch& launch) { return launch.right(); }};
  Outcomes outcomes{{&harmless}};
  hunt(outcomes, {.cases = 20}, [] {});
  EXPECT_FALSE(outcomes[0].is_caught()) << outcomes[0].caught_by;
  EXPECT_GE(outcomes[0].cases, 40);
}

TEST(Audit, EachCauseGetsOneSmallFindingThatReplays) {
  const std::set<std::string> names{"attribute-ignored/LeakyRelu/alpha",
                                    "input-ignored/Clip/min",
                                    "two-ignored/Clip/min+max",
                                    "last-element-off/Relu/Y@tail",
                                    "last-element-off/Log/Y",
                                    "last-element-off/Max/max",
                                    "input-ignored/QuantizeLinear/y_zero_point"};
  const Outcomes outcomes = hunted([&](const Fault& fault) { return names.contains(fault.name()); }, true);
  ASSERT_EQ(outcomes.size(), names.size());
  for (const Outcome& outcome : outcomes) {
    EXPECT_TRUE(outcome.is_well_reported()) << outcome.fault->name() << ": " << join(outcome.study->findings, "; ");
    EXPECT_TRUE(outcome.study->replays) << outcome.fault->name();
  }
}

TEST(Audit, CorrectVariantsRaiseNoAlarm) {
  const Alarms alarms = count_false_alarms({}, 8000, 1, [] {});
  for (const FalseAlarm& alarm : alarms.first)
    ADD_FAILURE() << alarm.case_id << " on " << alarm.variant << ": " << alarm.detail;
  for (const VariantScore& variant : alarms.variants) EXPECT_GT(variant.checks, 300) << variant.name;
}

TEST(Audit, AFunctionPastItsAllowanceRaisesOne) {
  const std::unique_ptr<ExpectedCase> expected_case = generate_case({.generator = find_generator("Tanh")});
  const auto verdict_with = [&](double function_error) {
    Target target({}, Variant{"test", {.function_error = function_error}}.open());
    return try_case(*expected_case, target).verdict;
  };
  EXPECT_EQ(verdict_with(0.75).status, Status::pass);
  EXPECT_EQ(verdict_with(0.75).arithmetic, reports::Grade::standard);
  EXPECT_NE(verdict_with(1.5).arithmetic, reports::Grade::standard);
  EXPECT_EQ(verdict_with(1e5).status, Status::fail);
}

}  // namespace
}  // namespace assay::audit
