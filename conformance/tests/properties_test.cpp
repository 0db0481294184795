// Different graphs that must give the same results.
#include <rapidcheck.h>

#include "conformance/tests/fixtures.h"
#include "engine/ops/conv.h"
#include "engine/ops/join.h"
#include "engine/ops/lstm.h"
#include "engine/ops/reshape.h"
#include "engine/ops/space_batch.h"

namespace assay {
namespace {

using Slots = GraphBuilder::Slots;
// Builds one form of a computation. All forms make the same draws first, and so get the same values.
using Form = std::function<OutputSlot(Draft&, Draw&)>;

class Property : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    target_ = open_target(GetParam());
    if (!target_) GTEST_SKIP() << GetParam() << " is absent";
  }

  // The backend's result for each form must lie within the oracle's budget for the first.
  void expect_equivalent(const std::vector<Form>& forms) {
    rc::detail::TestParams parameters;
    parameters.maxSuccess = 40;
    const auto property = [&] {
      const uint64_t seed = *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
      const ExpectedCase expected_case(build(forms[0], seed));
      for (const Form& form : forms) {
        const Case built = build(form, seed);
        const Tensors& inputs = built.data[0].inputs;
        const Tensors outputs = target_->runtime->prepare(*built.model.bytes(), inputs)->run(inputs, std::byte{0xFF});
        RC_ASSERT(verdict_text(expected_case.judge(0, outputs)) == verdict_text({}));
      }
    };
    const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << result;
  }

  std::optional<Target> target_;

 private:
  static Case build(const Form& form, uint64_t seed) {
    Draft draft(seed);
    Draw::run(seed, [&](Draw& draw) { draft.expose(form(draft, draw)); });
    return draft.finish(Operator::Listing::file);
  }
};

OutputSlot fed(Draft& draft, const Shape& shape, const Values& values = Values::normal()) {
  return draft.feed(draft.sample({DType::f32, shape}, values));
}

struct Recurrence {
  Recurrence(Draft& draft, Draw& draw)
      : steps(draw.between(1, 6)),
        batch(draw.between(1, 4)),
        input(draw.between(1, 9)),
        hidden(draw.between(1, 17)),
        op{.direction = draw.one_of({ops::Direction::forward, ops::Direction::reverse})},
        inputs{fed(draft, {steps, batch, input}),
               fed(draft, {1, 4 * hidden, input}, Values::normal(0.3)),
               fed(draft, {1, 4 * hidden, hidden}, Values::normal(0.3)),
               {},
               {},
               fed(draft, {1, batch, hidden}),
               fed(draft, {1, batch, hidden})} {}

  int64_t steps;
  int64_t batch;
  int64_t input;
  int64_t hidden;
  ops::LSTM op;
  Slots inputs;
};

OutputSlot static_lstm(Draft& draft, Draw& draw) {
  const Recurrence r(draft, draw);
  return draft.builder.add(r.op, r.inputs);
}

OutputSlot dynamic_lstm(Draft& draft, Draw& draw) {
  Recurrence r(draft, draw);
  r.inputs[ops::LSTM::lengths] = draft.feed(draft.sample({DType::i32, {r.batch}}, Values::whole(r.steps, r.steps)));
  return draft.builder.add(r.op, r.inputs);
}

OutputSlot chained_cells(Draft& draft, Draw& draw) {
  const Recurrence r(draft, draw);
  GraphBuilder& b = draft.builder;
  const auto squeezed = [&](OutputSlot slot) { return b.add(ops::Squeeze{}, {slot, b.list({0})}); };
  const OutputSlot packed = squeezed(b.add(ops::Concat{2}, {r.inputs[ops::LSTM::w], r.inputs[ops::LSTM::r]}));
  const Slots xs = b.add_multi(ops::Split{0, r.steps}, {r.inputs[ops::LSTM::x]}, r.steps);
  Slots state{squeezed(r.inputs[ops::LSTM::initial_h]), squeezed(r.inputs[ops::LSTM::initial_c])};
  Slots ys(r.steps);
  for (int64_t step = 0; step < r.steps; ++step) {
    const int64_t t = r.op.direction == ops::Direction::reverse ? r.steps - 1 - step : step;
    state = b.add_multi(ops::LSTMCell{ops::GateOrder::iofc}, {squeezed(xs[t]), state[0], state[1], packed});
    ys[t] = state[0];
  }
  return b.add(ops::Unsqueeze{}, {b.add(ops::Stack{0}, ys), b.list({1})});
}

TEST_P(Property, StaticLstmEqualsDynamicAtFullLengthAndChainedCells) {
  expect_equivalent({static_lstm, dynamic_lstm, chained_cells});
}

// An image, blocks, and pads that make each extent a multiple of its block.
struct Blocking {
  Blocking(Draft& draft, Draw& draw, int64_t least_extent) {
    Shape shape{draw.between(1, 3), draw.between(1, 5)};
    for (int64_t axes = draw.between(1, 3); axes > 0; --axes) {
      const int64_t block = blocks.emplace_back(draw.between(1, 3));
      const int64_t extent = shape.emplace_back((least_extent - 1) * block + draw.between(1, 4));
      padding.push_back((block - extent % block) % block);
    }
    image = fed(draft, shape);
  }

  OutputSlot image;
  Ints blocks;
  Ints padding;
};

TEST_P(Property, BatchToSpaceUndoesSpaceToBatch) {
  const Form untouched = [](Draft& draft, Draw& draw) {
    return draft.builder.add(ops::Identity{}, {Blocking(draft, draw, 1).image});
  };
  const Form there_and_back = [](Draft& draft, Draw& draw) {
    const Blocking blocking(draft, draw, 1);
    Ints pads;
    for (const int64_t total : blocking.padding) {
      const int64_t before = draw.between(0, total);
      pads.insert(pads.end(), {before, total - before});
    }
    const OutputSlot batched = draft.builder.add(ops::SpaceToBatchNd{blocking.blocks, pads}, {blocking.image});
    return draft.builder.add(ops::BatchToSpaceNd{blocking.blocks, pads}, {batched});
  };
  expect_equivalent({untouched, there_and_back});
}

OutputSlot dilated_conv(Draft& draft, Draw& draw, bool through_the_batch) {
  const int64_t kernel = draw.between(1, 3);
  const Blocking blocking(draft, draw, kernel);
  GraphBuilder& b = draft.builder;
  Shape filter{draw.between(1, 5), b.shape(blocking.image)[1]};
  filter.resize(2 + blocking.blocks.size(), kernel);
  const OutputSlot weights = fed(draft, filter);
  if (!through_the_batch) return b.add(ops::Conv{{.dilations = blocking.blocks}}, {blocking.image, weights});

  Ints pads;
  for (const int64_t total : blocking.padding) pads.insert(pads.end(), {0, total});
  const OutputSlot batched = b.add(ops::SpaceToBatchNd{blocking.blocks, pads}, {blocking.image});
  return b.add(ops::BatchToSpaceNd{blocking.blocks, pads}, {b.add(ops::Conv{}, {batched, weights})});
}

TEST_P(Property, ConvBetweenSpaceToBatchAndBatchToSpaceIsTheDilatedConv) {
  expect_equivalent({[](Draft& draft, Draw& draw) { return dilated_conv(draft, draw, false); },
                     [](Draft& draft, Draw& draw) { return dilated_conv(draft, draw, true); }});
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, Property, testing::Values("reference", "reference,lstm=lowered", "onednn", "opencl"),
                         spec_name);

// The oracle runs no pass.
class Passes : public Property {};

TEST_P(Passes, PreserveTheResultsOfRandomGraphs) {
  int passed = 0;
  for (const Generator& generator : generators()) {
    if (suite_dtypes(Suite::graph, generator).empty()) continue;
    const CaseKey key{.seed = 1, .suite = Suite::graph, .generator = &generator};
    const reports::Verdict verdict = try_case(*generate_case(key), *target_).verdict;
    EXPECT_FALSE(reports::is_failure(verdict.status)) << key.id() << ": " << verdict_text(verdict);
    passed += verdict.status == Status::pass ? 1 : 0;
  }
  EXPECT_GT(passed, std::ssize(generators()) * 3 / 4);
}

Strings each_pass_alone() {
  const Strings switches{"fold_constants", "remove_dead_layers", "fuse", "infer_layouts", "reuse_memory"};
  Strings specs{"reference,lstm=lowered", "onednn+opencl,layout=nchw", "onednn+opencl,layout=nhwc,import_memory=off"};
  for (const std::string& kept : switches) {
    std::string& spec = specs.emplace_back("reference,layout=nhwc");
    for (const std::string& other : switches) spec += other == kept ? "" : text(",{}=off", other);
  }
  return specs;
}

INSTANTIATE_TEST_SUITE_P(Engine, Passes, testing::ValuesIn(each_pass_alone()), spec_name);

}  // namespace
}  // namespace assay
