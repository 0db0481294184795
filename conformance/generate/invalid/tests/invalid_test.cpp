#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>

#include "conformance/execute/trial.h"
#include "conformance/generate/invalid/search.h"
#include "conformance/generate/suites/suites.h"
#include "conformance/oracle/open_rules.h"
#include "engine/ops/catalog.h"
#include "engine/ops/reduce.h"

namespace assay {
namespace {

using reports::Status;
using testing::HasSubstr;

std::vector<Violation> default_run(uint64_t seed) {
  std::vector<Violation> violations;
  for (const Generator& generator : generators()) {
    for (int64_t i = 0; i < default_case_count(Suite::invalid, generator); ++i) {
      violations.push_back(generate_case({seed, Suite::invalid, &generator, i})->due_refusal().value().violation);
    }
  }
  return violations;
}

std::unique_ptr<ExpectedCase> case_for(std::string_view op, std::string_view rule) {
  for (int64_t i = 0; i < 100; ++i) {
    std::unique_ptr<ExpectedCase> expected_case = generate_case({0, Suite::invalid, find_generator(op), i});
    if (expected_case->due_refusal()->violation.rule == rule) return expected_case;
  }
  throw std::logic_error("no case breaks that rule");
}

// Does as it is told in prepare, and then returns one tensor.
class Scripted final : public Runtime {
 public:
  Scripted(std::function<void()> on_prepare, Shape output)
      : on_prepare_(std::move(on_prepare)), output_(std::move(output)) {}
  RuntimeInfo info() const override { return {.name = "scripted"}; }
  std::unique_ptr<PreparedModel> prepare(std::string_view /*model*/, std::span<const Tensor> /*inputs*/) override {
    on_prepare_();
    auto model = std::make_unique<Prepared>();
    model->output = Tensor({DType::f32, output_});
    return model;
  }

 private:
  struct Prepared final : PreparedModel {
    Tensor output;
    std::vector<Tensor> run(std::span<const Tensor> /*inputs*/, std::byte /*poison*/) override { return {output}; }
  };
  std::function<void()> on_prepare_;
  Shape output_;
};

std::string outcome(const ExpectedCase& expected_case, std::string_view spec, const std::function<void()>& on_prepare,
                    const Shape& output = {2}) {
  Target target(BackendSpec::parse(spec), std::make_unique<Scripted>(on_prepare, output));
  const reports::Verdict verdict = try_case(expected_case, target).verdict;
  return verdict.status == Status::fail ? verdict.reason : std::string(name_of(verdict.status));
}

void accept() {}

TEST(InvalidSuite, BreaksEveryRuleOfEveryOperator) {
  for (const uint64_t seed : {0, 1}) {
    std::set<std::string> unbroken;
    for (const Operator& op : catalog()) {
      for (const Rule& rule : op.schema().all_rules()) unbroken.insert(op.schema().rule_name(rule.id));
    }
    for (const Violation& violation : default_run(seed)) unbroken.erase(violation.rule);
    EXPECT_TRUE(unbroken.empty()) << "seed " << seed << ": " << join(Strings(unbroken.begin(), unbroken.end()));
  }
}

TEST(InvalidSuite, FindsNoOverflowInAnOperatorThatListsNone) {
  Strings overflowing;
  for (const Generator& generator : generators()) {
    const std::string listed = join(rule_names(generator));
    if (listed.empty() || listed.find(rules::size_overflow.id) != std::string::npos) continue;
    const DType dtype = CaseKey{0, Suite::invalid, &generator}.dtype();
    if (find_invalid_case(generator, dtype, "graph.size_overflow", 0, 24)) overflowing.emplace_back(generator.op);
  }
  EXPECT_TRUE(overflowing.empty()) << join(overflowing);
}

TEST(InvalidSuite, ExcusesOnlyThePartOfARuleThatOnnxLeavesOpen) {
  const auto is_excused = [](const Shape& axes) {
    try {
      Node::of(ops::Reduce{}, Operands({Operand{{DType::f32, {2}}}, Operand::of(Tensor({DType::i64, axes}))}));
    } catch (const InvalidGraph& error) {
      EXPECT_EQ(error.rule(), "reduce_sum.rank");
      return find_excusing_rule(error) != nullptr;
    }
    ADD_FAILURE() << "axes of shape " << printable(axes) << " were accepted";
    return false;
  };
  EXPECT_TRUE(is_excused({}));
  EXPECT_FALSE(is_excused({1, 1}));
}

TEST(InvalidSuite, DrawsACaseFromItsKeyAlone) {
  const auto draw = [](uint64_t seed) {
    return generate_case({seed, Suite::invalid, find_generator("Conv"), 3})->source();
  };
  const Case first = draw(5);
  EXPECT_NE(*draw(6).model.bytes(), *first.model.bytes());
  EXPECT_EQ(*draw(5).model.bytes(), *first.model.bytes());
  EXPECT_EQ(draw(5).data[0].inputs, first.data[0].inputs);
}

TEST(InvalidSuite, HoldsABuiltInBackendToTheRulesName) {
  const auto expected_case = case_for("Conv", "conv.window_fits");
  EXPECT_EQ(outcome(*expected_case, "reference", [] { throw InvalidGraph("conv.window_fits", "no"); }), "pass");
  EXPECT_EQ(outcome(*expected_case, "reference", [] { throw InvalidGraph("conv.rank", "no"); }), "wrong-refusal");
  EXPECT_EQ(outcome(*expected_case, "reference", [] { throw Unsupported(Why::shape, "no"); }), "wrong-refusal");
  EXPECT_EQ(outcome(*expected_case, "reference", [] { throw DeviceError("no"); }), "wrong-refusal");
  EXPECT_EQ(outcome(*expected_case, "reference", accept), "accepted-invalid");
  EXPECT_EQ(outcome(*case_for("LSTM", "lstm.lengths_range"), "reference", [] { throw Unsupported(Why::shape, "no"); }),
            "unsupported");
}

TEST(InvalidSuite, LetsAnotherRuntimeRefuseAsItLikes) {
  const auto expected_case = case_for("Conv", "conv.bias_shape");
  EXPECT_EQ(outcome(*expected_case, "exec:x", [] { throw InvalidGraph("theirs", "no"); }), "pass");
  EXPECT_EQ(outcome(*expected_case, "exec:x", [] { throw Unsupported(Why::other, "no"); }), "pass");
  EXPECT_EQ(outcome(*expected_case, "exec:x", [] { throw DeviceError("no"); }), "pass");
  EXPECT_EQ(outcome(*expected_case, "exec:x", [] { throw Unsupported(Why::op, "no"); }), "unsupported");
  EXPECT_EQ(outcome(*expected_case, "exec:x", [] { throw MemoryFault(MemoryFault::Kind::overrun, "oh"); }), "overrun");
  EXPECT_EQ(outcome(*expected_case, "exec:x", accept), "accepted-invalid");
  EXPECT_EQ(outcome(*case_for("Conv", "conv.window_fits"), "exec:x", accept), "convention");
  EXPECT_EQ(outcome(*case_for("Stack", "stack.axis_range"), "exec:x", accept), "unsupported");
}

TEST(InvalidSuite, LetsARuntimeRunARepeatedAxisWhereOnnxCallsItUndefined) {
  EXPECT_EQ(outcome(*case_for("Pad", "pad.axes_distinct"), "exec:x", accept), "convention");
  EXPECT_EQ(outcome(*case_for("Resize", "resize.axes_distinct"), "exec:x", accept), "convention");
  EXPECT_EQ(outcome(*case_for("Slice", "slice.axes_distinct"), "exec:x", accept), "convention");
  EXPECT_EQ(outcome(*case_for("Unsqueeze", "unsqueeze.axes_distinct"), "exec:x", accept), "accepted-invalid");
}

TEST(InvalidSuite, ExcusesAnOverflowOnlyWhereTensorsAreEmpty) {
  const Violation overflow{"pad.size_overflow", "too large", false, rules::size_overflow.open};
  const Tensor ordinary({DType::f32, {2}});
  const Tensor empty({DType::f32, {0, 2}});
  EXPECT_EQ(find_open_rule(overflow, {ordinary}, {ordinary.type()}), nullptr);
  EXPECT_NE(find_open_rule(overflow, {ordinary}, {empty.type()}), nullptr);
  EXPECT_NE(find_open_rule(overflow, {empty}, {ordinary.type()}), nullptr);
  EXPECT_NE(find_open_rule(overflow, {ordinary}, {{DType::f32, {0, int64_t{1} << 40, int64_t{1} << 40}}}), nullptr);
}

TEST(InvalidSuite, RefusesAMarkThatIsNotTrue) {
  Case marked = generate_case({0, Suite::layer, find_generator("Conv"), 0})->source();
  Model& model = marked.model.edit();
  model.metadata.emplace(invalid_rule_key, "conv.rank");
  EXPECT_THAT([&] { return ExpectedCase(marked); }, testing::ThrowsMessage<InvalidGraph>(HasSubstr("but it is valid")));
}

}  // namespace
}  // namespace assay
