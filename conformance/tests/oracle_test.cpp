// The oracle accepts what f32 arithmetic may rightly give, and little else.
#include <algorithm>
#include <bit>
#include <future>
#include <numeric>
#include <utility>

#include "backends/reference/reference.h"
#include "conformance/oracle/rounding.h"
#include "conformance/tests/fixtures.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/quantize.h"
#include "engine/ops/resize.h"
#include "engine/ops/transpose.h"

namespace assay {
namespace {

using Terms = std::vector<float>;
using Dot = std::function<float(const Terms& a, const Terms& b)>;

Terms products(const Terms& a, const Terms& b) {
  Terms terms(a.size());
  std::transform(a.begin(), a.end(), b.begin(), terms.begin(), std::multiplies());
  return terms;
}

float in_order(const Terms& a, const Terms& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F); }

float sorted(const Terms& a, const Terms& b) {
  Terms terms = products(a, b);
  std::sort(terms.begin(), terms.end());
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

float in_lanes(const Terms& a, const Terms& b) {
  std::array<float, 16> lanes{};
  for (size_t k = 0; k < a.size(); ++k) lanes[k % 16] = std::fma(a[k], b[k], lanes[k % 16]);
  return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

float in_tf32(Terms a, Terms b) {
  for (Terms* operand : {&a, &b}) {
    for (float& x : *operand) x = std::bit_cast<float>((std::bit_cast<uint32_t>(x) + 0x1000U) & ~0x1FFFU);
  }
  return in_order(a, b);
}

float without_last_term(Terms a, const Terms& b) {
  a.back() = 0;
  return in_order(a, b);
}

// Of an 8 x depth x 8 product.
reports::Verdict judge_product(int64_t depth, const Values& left, const Values& right, const Dot& dot) {
  constexpr int64_t side = 8;
  Draft draft(depth);
  draft.metadata.emplace(independent_operands_key, "1");
  const OutputSlot a = draft.feed(draft.sample({DType::f32, {side, depth}}, left));
  const OutputSlot b = draft.feed(draft.sample({DType::f32, {side, depth}}, right));
  draft.expose(draft.builder.add(ops::Gemm{.transpose_b = true}, {a, b}));
  const ExpectedCase expected_case(draft.finish(Operator::Listing::file));

  const auto row = [&](size_t input, int64_t index) {
    const std::vector<double> values = expected_case.source().data[0].inputs[input].reals();
    return Terms(values.begin() + index * depth, values.begin() + (index + 1) * depth);
  };
  Tensor output({DType::f32, {side, side}});
  for (int64_t i = 0; i < output.size(); ++i) output.set_real(i, dot(row(0, i / side), row(1, i % side)));
  return expected_case.judge(0, {output});
}

TEST(Oracle, AcceptsEveryOrderOfSummation) {
  for (const int64_t depth : {1, 3, 64, 500}) {
    for (const Values& values : {Values::normal(), Values::uniform(0, 1)}) {
      for (const Dot& dot : std::vector<Dot>{in_order, sorted, in_lanes}) {
        EXPECT_EQ(verdict_text(judge_product(depth, values, values, dot)), verdict_text({})) << depth;
      }
    }
  }
}

TEST(Oracle, RejectsTf32EvenInLongSums) {
  for (const int64_t depth : {2, 64, 2048}) {
    EXPECT_EQ(judge_product(depth, Values::normal(), Values::normal(), in_tf32).reason, "value") << depth;
  }
}

TEST(Oracle, HoldsSumsOfIntegersToTheExactResult) {
  const Values large = Values::whole(1, 4095);
  const reports::Verdict right = judge_product(4096, large, Values::signs(), sorted);
  EXPECT_EQ(right.status, Status::pass);
  EXPECT_EQ(right.median_tolerance, 0);
  EXPECT_EQ(judge_product(4096, large, Values::signs(), without_last_term).reason, "value");
}

TEST(Oracle, CallsABudgetThatProvesNothingInconclusive) {
  // Terms of both signs overflow, so that some order gives either infinity, and another a NaN.
  const Values overflowing = Values::magnitudes(2e19, 4e19);
  EXPECT_EQ(judge_product(8, overflowing, overflowing, in_order).status, Status::inconclusive);
}

TEST(Oracle, AcceptsALaterAddendAsTheFirstTermOfASum) {
  constexpr int64_t depth = 200;
  Draft draft(1);
  const OutputSlot a = draft.feed(draft.sample({DType::f32, {16, depth}}, Values::normal(0.01)));
  const OutputSlot ones = draft.constant(Tensor::of_reals({DType::f32, {depth}}, std::vector<double>(depth, 1)));
  const OutputSlot addend = draft.constant(Tensor::of_reals({DType::f32, {}}, {1000}));
  draft.expose(draft.builder.add(ops::add, {draft.builder.add(ops::MatMul{}, {a, ones}), addend}));
  const ExpectedCase expected_case(draft.finish(Operator::Listing::file));

  const std::vector<double> terms = expected_case.source().data[0].inputs[0].reals();
  Tensor output({DType::f32, {16}});
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_real(
        i, std::accumulate(terms.begin() + i * depth, terms.begin() + (i + 1) * depth, 1000.0F, std::plus<float>()));
  }
  EXPECT_EQ(verdict_text(expected_case.judge(0, {output})), verdict_text({}));
  output.set_real(0, output.real(0) + 0.05);
  EXPECT_EQ(expected_case.judge(0, {output}).reason, "value");
}

TEST(Oracle, AcceptsAFactorThatIsAppliedAfterTheProduct) {
  constexpr int64_t columns = 500;
  Draft draft(1);
  const OutputSlot x = draft.feed(draft.sample({DType::f32, {1, 1}}, Values::whole(7, 7)));
  const OutputSlot factor = draft.constant(Tensor::of_reals({DType::f32, {}}, {3}));
  const OutputSlot w = draft.feed(draft.sample({DType::f32, {1, columns}}, Values::normal()));
  draft.expose(draft.builder.add(ops::MatMul{}, {draft.builder.add(ops::mul, {x, factor}), w}));
  const ExpectedCase expected_case(draft.finish(Operator::Listing::file));

  const std::vector<double> weights = expected_case.source().data[0].inputs[1].reals();
  Tensor output({DType::f32, {1, columns}});
  for (int64_t i = 0; i < columns; ++i) output.set_real(i, 3 * (7 * static_cast<float>(weights[i])));
  EXPECT_EQ(verdict_text(expected_case.judge(0, {output})), verdict_text({}));
  output.set_real(0, output.real(0) * 1.00001);
  EXPECT_EQ(expected_case.judge(0, {output}).reason, "value");
}

TEST(Oracle, NoiseNeverCancelsTheBudgetOfOneRounding) {
  reference::assume({});
  reference::begin_layer(0, 0);
  double least = 1;
  for (uint32_t i = 0; i < 1U << 24; ++i) {
    const reference::Budget negative(-std::bit_cast<float>(0x30000000U + 17 * i));
    least = std::min(least, with_local_error(negative, 1, reference::ErrorKind::arithmetic).tolerance);
  }
  EXPECT_EQ(least, 1);
}

TEST(Oracle, PackingKeepsASmallErrorBesideALargeOneThatCancels) {
  using reference::Budget;
  reference::assume({});
  reference::begin_layer(0, 0);
  reference::BudgetTensor packed(2);
  for (int trial = 0; trial < 1000; ++trial) {
    packed[0] = give_or_take(Budget(trial + 0.5), 1);
    packed[1] = give_or_take(std::as_const(packed)[0], 1e-3);
    const Budget difference = std::as_const(packed)[1] - std::as_const(packed)[0];
    ASSERT_GE(difference.tolerance, 1e-3);
    ASSERT_LE(difference.tolerance, 0.5);
  }
}

TEST(Oracle, GivesTheSameBudgetsOnEveryThreadWhateverRanBefore) {
  const auto median = [] { return judge_product(64, Values::normal(), Values::normal(), in_order).median_tolerance; };
  const double first = median();
  judge_product(7, Values::normal(), Values::normal(), in_order);
  EXPECT_EQ(median(), first);
  EXPECT_EQ(std::async(std::launch::async, median).get(), first);
}

TEST(Oracle, AMeasuredBudgetAcceptsCloseCallsThatAllGoOneWay) {
  Draft draft(1);
  const Tensor ties = Tensor::of_reals({DType::f32, {200}}, std::vector<double>(200, 0.75));
  const OutputSlot scale = draft.constant(Tensor::of_reals({DType::f32, {}}, {0.3}));
  draft.expose(draft.builder.add(ops::Transpose{},
                                 {draft.builder.add(ops::QuantizeLinear{}, {draft.feed({ties, ties}), scale})}));
  const ExpectedCase expected_case(draft.finish(Operator::Listing::file));
  const auto status_of = [&](int64_t level) {
    return expected_case.judge(0, {Tensor::of_integers({DType::u8, {200}}, Ints(200, level))}).status;
  };
  EXPECT_NE(status_of(2), Status::fail);
  EXPECT_NE(status_of(3), Status::fail);
  EXPECT_EQ(status_of(4), Status::fail);
}

TEST(Oracle, AcceptsResizePositionsThatComeFromTheExtents) {
  constexpr int64_t extent = 2049;
  Draft draft(1);
  const OutputSlot x = draft.feed(draft.sample({DType::f32, {extent}}, Values::normal()));
  const OutputSlot scales = draft.constant(Tensor::of_reals({DType::f32, {1}}, {4}));
  draft.expose(draft.builder.add(ops::Resize{.mode = ops::Resize::Mode::linear}, {x, {}, scales}));
  const ExpectedCase expected_case(draft.finish(Operator::Listing::file));

  const auto judge_with_shift = [&](float shift) {
    const Tensor& input = expected_case.source().data[0].inputs[0];
    Tensor y({DType::f32, {4 * extent}});
    for (int64_t i = 0; i < y.size(); ++i) {
      const float exact_or_not = (static_cast<float>(i) + 0.5F) * extent / (4 * extent) - 0.5F;
      const double position = std::clamp<double>(exact_or_not + shift, 0, extent - 1);
      const auto low = static_cast<int64_t>(position);
      y.set_real(i, std::lerp(input.real(low), input.real(std::min(low + 1, extent - 1)), std::fmod(position, 1)));
    }
    return expected_case.judge(0, {y}).status;
  };
  EXPECT_EQ(judge_with_shift(0), Status::pass);
  EXPECT_EQ(judge_with_shift(1e-4F), Status::fail);
}

class LstmOracle : public testing::Test {
 protected:
  static constexpr int64_t steps = 200;
  static constexpr int64_t hidden = 8;

  // Weights this large make the recurrence chaotic. The second batch item takes no step.
  static Case long_sequence() {
    Draft draft(1);
    const auto fed = [&](const Shape& shape, double deviation) {
      return draft.feed(draft.sample({DType::f32, shape}, Values::normal(deviation)));
    };
    const Tensor lengths = Tensor::of_integers({DType::i32, {2}}, {steps, 0});
    const GraphBuilder::Slots inputs{fed({steps, 2, 3}, 1),           fed({1, 4 * hidden, 3}, 1),
                                     fed({1, 4 * hidden, hidden}, 2), {},
                                     draft.constant(lengths),         fed({1, 2, hidden}, 1)};
    const GraphBuilder::Slots outputs = draft.builder.add_multi(ops::LSTM{}, inputs);
    draft.expose(outputs[ops::LSTM::y]);
    draft.expose(outputs[ops::LSTM::y_h]);
    return draft.finish(Operator::Listing::file);
  }

  ExpectedCase expected_case{long_sequence()};
  Tensors outputs = expected_case.with_stored_outputs().data[0].stored_outputs.value();
};

TEST_F(LstmOracle, StaysTightToTheLastStep) {
  EXPECT_EQ(verdict_text(expected_case.judge(0, outputs)), verdict_text({}));
  const int64_t last = (steps - 1) * 2 * hidden;
  outputs[0].set_real(last, outputs[0].real(last) + 1e-4);
  EXPECT_THAT(expected_case.judge(0, outputs).detail, testing::HasSubstr("y0[199,0,0,0]"));
}

TEST_F(LstmOracle, NamesAnAcceptedAlternative) {
  const Tensor& initial_h = expected_case.source().data[0].inputs.back();
  for (int64_t i = hidden; i < 2 * hidden; ++i) outputs[1].set_real(i, initial_h.real(i));
  EXPECT_EQ(verdict_text(expected_case.judge(0, outputs)), "convention lstm.zero_steps ");
  outputs[1].set_real(hidden, 0);
  EXPECT_EQ(expected_case.judge(0, outputs).status, Status::fail);
}

TEST_F(LstmOracle, TellsAWrongShapeFromAWrongType) {
  outputs[1] = outputs[1].reshaped({2, 1, hidden});
  EXPECT_EQ(expected_case.judge(0, outputs).reason, "shape");
  outputs[1] = Tensor({DType::f16, {1, 2, hidden}});
  EXPECT_EQ(expected_case.judge(0, outputs).reason, "type");
}

}  // namespace
}  // namespace assay
