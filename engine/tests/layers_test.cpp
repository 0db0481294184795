#include "engine/graph/export.h"
#include "engine/graph/import.h"
#include "engine/ops/conv.h"
#include "engine/ops/join.h"
#include "engine/ops/normalization.h"
#include "engine/ops/packed_lstm.h"
#include "engine/ops/space_batch.h"
#include "engine/passes/expand.h"
#include "engine/tests/fixtures.h"

// The layers that the engine lowers or expands, in each of their forms.
namespace assay {
namespace {

using ops::Direction;
using ops::GateOrder;

constexpr SessionOptions lowered{.lstm = SessionOptions::Lstm::lowered, .guard = true};

Tensors run_expanded(const TestGraph& g) {
  Graph graph = g.graph();
  expand_to_standard(graph, {});
  const Model model = export_graph(graph);
  EXPECT_FALSE(model.opsets.contains(assay_domain));
  return Session(import_model(model), {reference::make_backend()}, reference::evaluate).run(g.values);
}

void expect_in_every_form(const TestGraph& g, const Tensors& expected, double tolerance = 0) {
  expect_near(g.run_plainly(), expected, tolerance);
  expect_near(g.session(lowered).run(g.values), expected, tolerance);
  expect_near(g.session({.layout = Layout::channels_last}).run(g.values), expected, tolerance);
  expect_near(run_expanded(g), expected, tolerance);
}

Tensor lengths_of(const Ints& values) { return Tensor::of_integers({DType::i32, {std::ssize(values)}}, values); }

TEST(SpaceToBatch, APaddedImageGivesTheDocumentedBlocksAndComesBack) {
  TestGraph g;
  const OutputSlot image = g.given(floats({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6}));
  const OutputSlot blocks = g.add(ops::SpaceToBatchNd{{2, 2}, {0, 0, 1, 0}}, {image});
  g.expose({blocks, g.add(ops::BatchToSpaceNd{{2, 2}, {0, 0, 1, 0}}, {blocks})});
  expect_in_every_form(g, {floats({4, 1, 1, 2}, {0, 2, 1, 3, 0, 5, 4, 6}), g.values[0]});
}

TEST(SpaceToBatch, PadsWithTheZeroPointAndKeepsTheBatchFastest) {
  TestGraph g;
  const OutputSlot image = g.given(Tensor::of_integers({DType::u8, {2, 1, 1}}, {1, 2}));
  g.expose({g.add(ops::SpaceToBatchNd{{2}, {1, 0}}, {image, g.given(Tensor::of_integers({DType::u8, {1}}, {128}))})});
  expect_in_every_form(g, {Tensor::of_integers({DType::u8, {4, 1, 1}}, {128, 128, 1, 2})});
}

TEST(SpaceToBatch, EachMistakeBreaksItsOwnRule) {
  const auto rule_for = [](const Operator& op) {
    TestGraph g;
    return error_of<InvalidGraph>([&] { g.add(op, {g.variable({2, 1, 4, 4})}); });
  };
  EXPECT_THAT(rule_for(ops::SpaceToBatchNd{{2, 0}}), HasSubstr("[space_to_batch.block_positive]"));
  EXPECT_THAT(rule_for(ops::SpaceToBatchNd{{2, 3}}), HasSubstr("[space_to_batch.block_divides]"));
  EXPECT_THAT(rule_for(ops::SpaceToBatchNd{{2}}), HasSubstr("[space_to_batch.rank]"));
  EXPECT_THAT(rule_for(ops::SpaceToBatchNd{{1, 1}, {0, INT64_MAX, 0, 0}}), HasSubstr("[space_to_batch.size_overflow]"));
  EXPECT_THAT(rule_for(ops::BatchToSpaceNd{{0, 1}}), HasSubstr("[batch_to_space.block_positive]"));
  EXPECT_THAT(rule_for(ops::BatchToSpaceNd{{2, 2}}), HasSubstr("[batch_to_space.batch_divides]"));
  EXPECT_THAT(rule_for(ops::BatchToSpaceNd{{2, 1}, {4, 4, 0, 0}}), HasSubstr("[batch_to_space.crops_fit]"));
}

TEST(SpaceToBatch, ADeclaredOutputNeedsMoreThanTheRightElementCount) {
  TestGraph g;
  const OutputSlot blocks = g.add(ops::SpaceToBatchNd{{2}}, {g.variable({1, 1, 6})});
  g.graph().tensor(blocks).declared = DeclaredType::exactly({DType::f32, {3, 1, 2}});
  EXPECT_THAT(error_of<InvalidGraph>([&] { g.session(); }), HasSubstr("[space_to_batch.declared_output]"));
}

TEST(Groups, OfNoChannelsMayNotOverflowAShape) {
  const auto error_for = [](const Operator& op, const std::vector<Shape>& shapes) {
    TestGraph g;
    Slots inputs;
    inputs.reserve(shapes.size());
    for (const Shape& shape : shapes) inputs.push_back(g.variable(shape));
    return error_of<InvalidGraph>([&] {
      g.expose({g.add(op, inputs)});
      g.session();
    });
  };
  EXPECT_THAT(error_for(ops::GroupNormalization{.groups = INT64_MAX}, {{4, 0}, {0}, {0}}), HasSubstr("size_overflow]"));
  EXPECT_THAT(error_for(ops::Conv{.group = INT64_MAX}, {{4, 0, 1}, {0, 0, 1}}), HasSubstr("[conv.size_overflow]"));
  EXPECT_EQ(error_for(ops::Conv{.group = 2}, {{4, 0, 1}, {0, 0, 1}}), "nothing was thrown");
}

TEST(Stack, ANegativeAxisCountsInTheOutput) {
  TestGraph g;
  const Slots pair{g.given(floats({2}, {1, 2})), g.constant(floats({2}, {3, 4}))};
  g.expose({g.add(ops::Stack{-1}, pair), g.add(ops::Stack{-2}, pair)});
  expect_in_every_form(g, {floats({2, 2}, {1, 3, 2, 4}), floats({2, 2}, {1, 2, 3, 4})});
  EXPECT_THROW(g.add(ops::Stack{-3}, pair), InvalidGraph);
  EXPECT_THROW(g.add(ops::Stack{2}, pair), InvalidGraph);
}

TEST(Expansion, AgreesInBothLayoutsAndOnEmptyTensors) {
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    for (const Shape& shape : {Shape{2, 3, 4, 5, 2}, Shape{0, 3, 4, 5, 2}, Shape{2, 0, 4, 5, 2}}) {
      TestGraph g;
      const OutputSlot image = g.variable(from_channels_first(shape, layout));
      const OutputSlot blocks = g.add(ops::SpaceToBatchNd{{2, 3, 1}, {1, 1, 0, 1, 2, 0}, layout}, {image});
      g.expose({blocks, g.add(ops::BatchToSpaceNd{{3, 1, 2}, {1, 2, 0, 1, 0, 0}, layout}, {blocks}),
                g.add(ops::Stack{2}, {image})});
      EXPECT_EQ(run_expanded(g), g.run_plainly());
    }
  }
}

TEST(Expansion, KeepsNativeOperatorsAndNames) {
  TestGraph g;
  g.expose({g.add(ops::Stack{}, {g.add(ops::SpaceToBatchNd{{2}}, {g.variable({1, 1, 4})})})});
  EXPECT_TRUE(expand_to_standard(g.graph(), {"ai.assay.Stack"}));
  EXPECT_FALSE(expand_to_standard(g.graph(), {"ai.assay.Stack"}));
  EXPECT_EQ(count_layers(g.graph(), "Stack"), 1);
  EXPECT_TRUE(expand_to_standard(g.graph(), {}));
  const Model model = export_graph(g.graph());
  EXPECT_EQ(model.inputs.at(0).name, "x0");
  EXPECT_EQ(model.outputs.at(0).name, "y0");
}

// The check values for I = H = 1, with each order's blocks as indices into fico.
TEST(Lstm, GivesTheCheckValuesInEveryGateOrder) {
  const std::map<GateOrder, Ints> orders{
      {GateOrder::fico, {0, 1, 2, 3}}, {GateOrder::iofc, {1, 3, 0, 2}}, {GateOrder::ifco, {1, 0, 2, 3}}};
  for (const auto& [order, blocks] : orders) {
    std::vector<double> weights;
    std::vector<double> bias;
    for (const int64_t gate : blocks) {
      weights.insert(weights.end(), {0.1 * (gate + 1), 0.1 * (gate + 5)});
      bias.push_back(0.01 * (gate + 1));
    }
    TestGraph g;
    const auto fixed = [&](const Shape& shape, const std::vector<double>& values) {
      return g.constant(floats(shape, values));
    };
    g.expose(g.add_multi(ops::LSTMCell{order}, {g.given(floats({1, 1}, {1})), fixed({1, 1}, {0.5}), fixed({1, 1}, {-1}),
                                                fixed({4, 2}, weights), fixed({4}, bias)}));
    g.expose(add_packed_lstm(g, {},
                             {.x = g.given(floats({2, 1, 1}, {1, 2})),
                              .weights = fixed({1, 4, 2}, weights),
                              .bias = fixed({1, 4}, bias),
                              .gate_order = order,
                              .initial_h = fixed({1, 1, 1}, {0.5}),
                              .initial_c = fixed({1, 1, 1}, {-1})}));
    expect_in_every_form(
        g,
        {floats({1, 1}, {-0.149945}), floats({1, 1}, {-0.218070}), floats({2, 1, 1, 1}, {-0.149945, 0.109188}),
         floats({1, 1, 1}, {0.109188}), floats({1, 1, 1}, {0.163782})},
        1e-6);
  }
}

TEST(Lstm, PackedWeightsMustFillEveryDirection) {
  TestGraph g;
  const PackedLstmInputs one_way{g.variable({2, 1, 3}), g.weights({1, 8, 5})};
  EXPECT_THAT(error_of<InvalidGraph>([&] { add_packed_lstm(g, {.direction = Direction::bidirectional}, one_way); }),
              HasSubstr("[lstm.weights_shape]"));
  EXPECT_THAT(error_of<InvalidGraph>([&] { add_packed_lstm(g, {}, {one_way.x, one_way.weights, g.weights({1, 16})}); }),
              HasSubstr("[lstm.bias_shape]"));
}

TEST(LstmCell, ClipAndActivationsReachEveryForm) {
  TestGraph g;
  const Slots inputs{g.variable({2, 3}), g.variable({2, 4}), g.variable({2, 4}), g.variable({16, 7})};
  g.expose(
      g.add_multi(ops::LSTMCell{GateOrder::ifco, {{"HardSigmoid", "Elu", "Softsign"}, {0.4F, 2}, {}, 0.5F}}, inputs));
  expect_in_every_form(g, g.run_plainly(), 1e-6);
}

// I = 2 and H = 4. Each direction has weights of its own.
struct Sequence {
  ops::LSTM op;
  int64_t steps = 5;
  int64_t batch = 3;
  std::optional<Ints> lengths;
  bool has_optional_inputs = true;
  bool constant_parameters = true;
  DType dtype = DType::f32;

  TestGraph build(const std::vector<size_t>& exposed = {0, 1, 2}) const {
    TestGraph g;
    const ops::SequenceSizes size{steps, batch, 2, 4, op.direction, op.batch_major};
    const auto parameter = [&](const Tensor& value) {
      return constant_parameters ? g.constant(value) : g.given(value);
    };
    const auto drawn = [&](const Shape& shape) { return parameter(g.varied(shape, dtype)); };
    const auto optional = [&](const Shape& shape) { return has_optional_inputs ? drawn(shape) : OutputSlot{}; };
    const int64_t d = size.directions();
    const Slots outputs = g.add_multi(
        op,
        {g.given(g.varied(op.batch_major ? Shape{batch, steps, 2} : Shape{steps, batch, 2}, dtype)), drawn({d, 16, 2}),
         drawn({d, 16, 4}), optional({d, 32}), lengths ? parameter(lengths_of(*lengths)) : OutputSlot{},
         optional(size.state_shape()), optional(size.state_shape()), optional({d, 12})},
        0, "rnn");
    for (const size_t output : exposed) g.expose({outputs[output]});
    return g;
  }
};

void expect_lowering_agrees(const TestGraph& g, double tolerance = 1e-5) {
  expect_near(g.session(lowered).run(g.values), g.run_plainly(), tolerance);
}

TEST(LstmLowering, AgreesForEveryDirectionLayoutAndKindOfInput) {
  for (const Direction direction : {Direction::forward, Direction::reverse, Direction::bidirectional}) {
    for (unsigned long bits = 0; bits < 16; ++bits) {
      SCOPED_TRACE(text("direction {}, choices {:04b}", static_cast<int>(direction), bits));
      Sequence sequence{.op = {.direction = direction, .batch_major = (bits & 1) != 0},
                        .has_optional_inputs = (bits & 2) != 0,
                        .constant_parameters = (bits & 4) != 0};
      if ((bits & 8) != 0) sequence.lengths = {5, 0, 2};
      expect_lowering_agrees(sequence.build());
    }
  }
}

TEST(LstmLowering, HonoursEveryAttribute) {
  const ops::GateFunctions functions{{"HardSigmoid", "LeakyRelu", "Tanh", "Sigmoid", "ScaledTanh", "Affine"},
                                     {0.3F, 0.2F, 0.9F, 0.7F},
                                     {0.4F, 2},
                                     0.8F};
  Sequence sequence{.op = {.direction = Direction::bidirectional, .input_forget = true, .functions = functions}};
  expect_lowering_agrees(sequence.build());
  sequence.lengths = {1, 5, 3};
  expect_lowering_agrees(sequence.build());
}

TEST(LstmLowering, TakesEmptySequencesAndBatches) {
  const ops::LSTM op{.direction = Direction::bidirectional};
  expect_lowering_agrees(Sequence{.op = op, .steps = 0}.build());
  expect_lowering_agrees(Sequence{.op = op, .batch = 0}.build());
  expect_lowering_agrees(Sequence{.op = op, .steps = 0, .lengths = Ints{0, 0, 0}}.build());
}

TEST(LstmLowering, DoesNotRoundTheSumOfHalfBiases) {
  // Every gate input is -2048 + 2048 + 1, and 2049 is no f16.
  TestGraph g;
  const auto half = [](const Shape& shape, const std::vector<double>& values) {
    return Tensor::of_reals({DType::f16, shape}, values);
  };
  const OutputSlot ones = g.constant(half({1, 4, 1}, {1, 1, 1, 1}));
  g.expose(g.add_multi(ops::LSTM{}, {g.given(half({1, 1, 1}, {-2048})), ones, ones,
                                     g.constant(half({1, 8}, {2048, 2048, 2048, 2048, 1, 1, 1, 1}))}));
  expect_lowering_agrees(g, 1e-3);
}

TEST(LstmLowering, FullLengthsGiveTheStaticResult) {
  Sequence sequence{.op = {.direction = Direction::bidirectional}};
  const TestGraph fixed = sequence.build();
  sequence.lengths = {5, 5, 5};
  expect_near(sequence.build().session(lowered).run(fixed.values), fixed.session(lowered).run(fixed.values), 1e-5);
}

TEST(LstmLowering, StepsPastTheLengthAreNeverRead) {
  TestGraph g = Sequence{.op = {.direction = Direction::bidirectional}, .batch = 1, .lengths = Ints{2}}.build();
  const Tensors expected = g.run_plainly();
  for (int64_t i = 4; i < 10; ++i) g.values[0].set_real(i, NAN);
  expect_in_every_form(g, expected, 1e-6);
}

TEST(LstmLowering, LengthsStayIntegersBesideHalfData) {
  const TestGraph g = Sequence{.op = {.direction = Direction::reverse},
                               .steps = 2052,
                               .batch = 1,
                               .lengths = Ints{2049},
                               .constant_parameters = false,
                               .dtype = DType::f16}
                          .build({ops::LSTM::y});
  const Tensor y = g.session(lowered).run(g.values)[0];
  EXPECT_NE(y.real(2048 * 4), 0);
  EXPECT_EQ(y.real(2049 * 4), 0);
  EXPECT_EQ(y, g.run_plainly()[0]);
}

TEST(LstmLowering, LengthsAreCheckedOnEveryRunInEitherForm) {
  Sequence sequence{.op = {.direction = Direction::reverse}, .lengths = Ints{5, 0, 2}, .constant_parameters = false};
  const TestGraph g = sequence.build();
  for (const SessionOptions& options : {SessionOptions{}, lowered}) {
    Session session = g.session(options, {fake()});
    for (const int64_t length : {6, -1}) {
      Tensors inputs = g.values;
      inputs[ops::LSTM::lengths].set_integer(1, length);
      EXPECT_THAT(error_of<InvalidGraph>([&] { session.run(inputs); }),
                  AllOf(HasSubstr("'rnn'"), HasSubstr("[lstm.lengths_range]")));
      expect_near(session.run(g.values), g.run_plainly(), 1e-6);
    }
    EXPECT_THAT(error_of<InvalidGraph>([&] { Sequence{.lengths = Ints{6, 0, 0}}.build().session(options); }),
                HasSubstr("[lstm.lengths_range]"));
  }
}

TEST(LstmLowering, FoldsWeightsAndBuildsOnlyTheOutputsThatAreRead) {
  const Session session = Sequence{}.build({ops::LSTM::y_c}).session(lowered);
  EXPECT_EQ(count_layers(session.compiled_graph(), "Gemm"), 5);
  EXPECT_EQ(count_layers(session.compiled_graph(), "Concat"), 5);
  EXPECT_EQ(count_layers(session.compiled_graph(), "Add"), 0);
}

TEST(LstmLowering, IsAutomaticWhereTheBackendTakesOnlyTheParts) {
  const TestGraph g = Sequence{}.build();
  EXPECT_THAT(g.session({}, {fake()}).implementations(), ElementsAre("fake:LSTM"));
  const auto partial = fake("a", {"LSTM", "Add"});  // The biases are added at compile time.
  EXPECT_THAT(g.session({}, {partial, fake("b")}).implementations(), testing::Contains("a:LSTMGates"));
  EXPECT_EQ(error_of<Unsupported>([&] { g.session({.lstm = SessionOptions::Lstm::fused}, {partial}); }),
            "a dislikes LSTM");
  EXPECT_EQ(error_of<Unsupported>([&] { g.session({}, {fake("a", {"LSTM", "Gemm"})}); }), "a dislikes LSTM");
}

TEST(LstmLowering, EveryPrimitiveCountsTowardsItsOwnLayerEvenIfNamesClash) {
  TestGraph g = Sequence{}.build();
  const OutputSlot state = g.variable({1, 2});
  const Slots cell = g.add_multi(ops::LSTMCell{}, {state, state, state, g.weights({8, 4})}, 0, "rnn");
  g.expose(cell);
  const Profile profile = g.session(lowered, {fake()}).profile(g.values);
  ASSERT_EQ(profile.size(), 2);
  EXPECT_EQ(profile[0].label, "LSTM 'rnn'");
  EXPECT_EQ(profile[1].layer, cell[0].layer);
  EXPECT_EQ(profile[1].primitives.size(), 4);
  EXPECT_EQ(profile[1].implementation(), "fake:Concat, fake:Gemm, fake:LSTMGates, fake:Split");
}

}  // namespace
}  // namespace assay
