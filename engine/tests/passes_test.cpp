#include "engine/op/layout_rule.h"
#include "engine/ops/conv.h"
#include "engine/ops/join.h"
#include "engine/ops/matmul.h"
#include "engine/ops/normalization.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"
#include "engine/ops/reduce.h"
#include "engine/ops/reshape.h"
#include "engine/ops/slice.h"
#include "engine/ops/softmax.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/transpose.h"
#include "engine/passes/constants.h"
#include "engine/passes/dead_layers.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

// The operators that run, once the results have been compared with those of the graph as written.
Strings kernels_of(const TestGraph& g, SessionOptions options = {}, const Backends& backends = {fake()}) {
  options.guard = true;
  Session session = g.session(options, backends);
  expect_near(session.run(g.values), g.run_plainly(), g.values[0].dtype() == DType::f16 ? 1e-2 : 1e-5);
  Strings names;
  for (const LayerId id : session.compiled_graph().layers()) {
    const Layer& layer = session.compiled_graph().layer(id);
    if (layer.backend) names.emplace_back(layer.op.name());
  }
  return names;
}

size_t transposes_in(const Strings& kernels) { return std::count(kernels.begin(), kernels.end(), "Transpose"); }

TEST(Folding, StopsAtRunTimeData) {
  TestGraph g;
  const OutputSlot folded = g.add(ops::mul, {g.add(relu, {g.weights({2})}), g.weights({2})});
  g.expose({g.add(ops::add, {g.variable({2}), folded}), folded});
  EXPECT_THAT(kernels_of(g), ElementsAre("Add"));
  EXPECT_THAT(kernels_of(g, {.fold_constants = false}), ElementsAre("Relu", "Mul", "Add"));
  fold_constants(g.graph(), reference::evaluate);
  EXPECT_EQ(count_layers(g.graph(), "Constant"), 1);
}

TEST(Folding, AnInputThatDecidesAShapeIsStillDataElsewhere) {
  TestGraph g;
  const OutputSlot x = g.variable({6});
  const OutputSlot shape = g.given(Tensor::list({2, 3}));
  g.expose({g.add(ops::Reshape{}, {x, shape}), g.add(ops::add, {shape, shape})});
  EXPECT_THAT(kernels_of(g), testing::UnorderedElementsAre("Reshape", "Add"));
}

TEST(DeadLayers, GoButInputsStay) {
  TestGraph g;
  g.add(sigmoid, {g.add(ops::add, {g.variable({2}), g.weights({2})})});
  g.expose({g.add(relu, {g.variable({2})})});
  EXPECT_THAT(kernels_of(g), ElementsAre("Relu"));
  EXPECT_THAT(kernels_of(g, {.remove_dead_layers = false}), ElementsAre("Add", "Sigmoid", "Relu"));
  remove_dead_layers(g.graph());
  EXPECT_EQ(g.graph().layers().size(), 4);
}

class Fusion : public testing::Test {
 protected:
  OutputSlot conv(DType dtype = DType::f32) {
    return g.add(ops::Conv{}, {g.given(g.varied({1, 2, 3, 3}, dtype)), g.constant(g.varied({2, 2, 2, 2}, dtype))});
  }
  OutputSlot normalized(OutputSlot x, const std::vector<double>& variances = {0.3, 1.7}) {
    const auto parameter = [&](const std::vector<double>& values) { return g.constant(floats({2}, values)); };
    return g.add(ops::BatchNormalization{.epsilon = 0.25F},
                 {x, parameter({2, -4}), parameter({0.5, 1}), parameter({-1, 0.25}), parameter(variances)});
  }

  TestGraph g;
};

TEST_F(Fusion, ConvTakesBiasNormalizationAndOneActivation) {
  const OutputSlot biased = g.add(ops::add, {g.weights({2, 1, 1}), conv()});
  g.expose({g.add(sigmoid, {g.add(relu, {normalized(biased)})})});
  EXPECT_THAT(kernels_of(g), ElementsAre("Conv", "Sigmoid"));
  EXPECT_THAT(kernels_of(g, {.fuse = false}), ElementsAre("Conv", "Add", "BatchNormalization", "Relu", "Sigmoid"));
}

TEST_F(Fusion, GemmTakesThemInEveryForm) {
  for (const bool transpose_b : {false, true}) {
    for (const Shape& addend : {Shape{}, Shape{3, 1}, Shape{3, 2}}) {
      const OutputSlot a = g.variable({3, 4});
      const OutputSlot b = g.weights(transpose_b ? Shape{2, 4} : Shape{4, 2});
      const OutputSlot product = g.add(ops::Gemm{0.5F, -2, false, transpose_b}, {a, b, g.weights(addend)});
      const OutputSlot biased = g.add(ops::add, {normalized(product), g.weights({2})});
      g.expose({g.add(ops::Clip{}, {biased, {}, g.constant(floats({}, {1.5}))})});
    }
  }
  EXPECT_EQ(kernels_of(g), Strings(6, "Gemm"));
}

TEST_F(Fusion, LeavesAnIntermediateThatHasAnotherReader) {
  const OutputSlot shared = conv();
  g.expose({g.add(relu, {shared}), shared});
  EXPECT_THAT(kernels_of(g), ElementsAre("Conv", "Relu"));
}

TEST_F(Fusion, LeavesSharedWeightsAsTheyWere) {
  const OutputSlot first = conv();
  g.expose({normalized(first), g.add(ops::Conv{}, Slots(g.graph().layer(first.layer).sources()))});
  EXPECT_THAT(kernels_of(g), ElementsAre("Conv", "Conv"));
}

TEST_F(Fusion, LeavesWhatIsNotAConstantForEachChannel) {
  g.expose({g.add(ops::add, {conv(), g.weights({2})})});
  g.expose({g.add(ops::add, {conv(), g.weights({1, 1, 2, 1, 1})})});
  g.expose({g.add(ops::Clip{}, {conv(), g.variable({})})});
  EXPECT_THAT(kernels_of(g), ElementsAre("Conv", "Add", "Conv", "Add", "Conv", "Clip"));
}

TEST_F(Fusion, NeedsTheBackendToPlanTheResult) {
  g.expose({g.add(relu, {normalized(conv())})});
  const auto backend = fake();
  backend->refuses = [](const Node& node) { return node.op.is<ops::Conv>() && node.op.as<ops::Conv>()->activation; };
  EXPECT_THAT(kernels_of(g, {}, {backend}), ElementsAre("Conv", "Relu"));
}

TEST_F(Fusion, ScalesHalfWeightsOnlyWithoutRounding) {
  g.expose({normalized(conv(DType::f16))});
  g.expose({normalized(conv(DType::f16), {0.75, 3.75})});
  EXPECT_THAT(kernels_of(g), ElementsAre("Conv", "BatchNormalization", "Conv"));
}

TEST_F(Fusion, KeepsSumsOfIntegersExact) {
  g.expose({normalized(g.add(ops::Gemm{}, {g.variable({1, 2}), g.constant(floats({2, 2}, {3, -1, 5, 7}))}))});
  EXPECT_THAT(kernels_of(g), ElementsAre("Gemm", "BatchNormalization"));
}

std::shared_ptr<FakeBackend> channels_last_backend() {
  auto backend = fake();
  backend->layout = Layout::channels_last;
  return backend;
}

// A variable of that shape which layout inference holds in `order`.
OutputSlot held_in(TestGraph& g, const Shape& shape, const Permutation& order) {
  return g.add(ops::Transpose{inverse(order)}, {g.variable(permuted(shape, order))});
}

std::vector<Permutation> permutations_of(size_t rank) {
  std::vector<Permutation> all{identity_permutation(rank)};
  for (Permutation p = all[0]; std::next_permutation(p.begin(), p.end());) all.push_back(p);
  return all;
}

TEST(Layouts, AChannelsLastChainHasTransposesOnlyAtItsBorders) {
  TestGraph g;
  const OutputSlot x = g.variable({2, 3, 6, 5});
  const OutputSlot left = g.add(ops::Conv{}, {x, g.weights({4, 3, 2, 2})});
  const OutputSlot right = g.add(ops::MaxPool{.window = {.kernel_shape = {2, 2}}}, {x});
  const OutputSlot joined = g.add(ops::Concat{1}, {g.weights({2, 1, 5, 4}), left, right});
  const OutputSlot scaled = g.add(ops::mul, {g.variable({8, 1, 1}), g.add(ops::add, {joined, g.weights({4})})});
  const OutputSlot pooled = g.add(ops::AveragePool{.window = {.kernel_shape = {2, 2}}}, {scaled});
  g.expose({g.add(relu, {g.add(ops::Stack{-2}, {pooled, g.add(sigmoid, {pooled})})})});

  for (const Strings& kernels :
       {kernels_of(g, {}, {channels_last_backend()}), kernels_of(g, {.layout = Layout::channels_last})}) {
    EXPECT_EQ(transposes_in(kernels), 2);
    EXPECT_EQ(kernels.front(), "Transpose");
    EXPECT_EQ(kernels.back(), "Transpose");
  }
  EXPECT_EQ(transposes_in(kernels_of(g, {.layout = Layout::channels_first}, {channels_last_backend()})), 0);
  EXPECT_EQ(transposes_in(kernels_of(g, {.infer_layouts = false}, {channels_last_backend()})), 0);
}

TEST(Layouts, TransposesThatCancelVanish) {
  TestGraph g;
  const OutputSlot image = g.add(ops::Transpose{{0, 3, 1, 2}}, {g.variable({1, 4, 5, 3})});
  g.expose({g.add(ops::Transpose{{0, 2, 3, 1}}, {g.add(ops::Conv{}, {image, g.weights({2, 3, 2, 2})})})});
  EXPECT_THAT(kernels_of(g, {}, {channels_last_backend()}), ElementsAre("Conv"));
}

TEST(Layouts, ARefusedLayoutIsGivenUpUnlessItIsForced) {
  TestGraph g;
  g.expose({g.add(ops::GlobalAveragePool{}, {g.variable({1, 2, 3, 4})})});
  const auto backend = channels_last_backend();
  backend->refuses = [](const Node& node) {
    const auto* pool = node.op.as<ops::GlobalAveragePool>();
    return pool != nullptr && pool->data_layout == Layout::channels_last;
  };
  EXPECT_THAT(kernels_of(g, {}, {backend}), ElementsAre("GlobalAveragePool"));
  EXPECT_THROW(g.session({.layout = Layout::channels_last}, {backend}), Unsupported);
}

TEST(Layouts, ANewTransposeGoesToABackendThatTakesIt) {
  TestGraph g;
  g.expose({g.add(ops::GlobalAveragePool{}, {g.variable({1, 2, 3, 4})})});
  EXPECT_THAT(g.session({.layout = Layout::channels_last}, {fake("a", {"Transpose"}), fake("b")}).implementations(),
              ElementsAre("b:Transpose", "a:GlobalAveragePool"));
}

TEST(Layouts, EveryRuleHoldsInEveryOrder) {
  for (const Permutation& order : permutations_of(4)) {
    SCOPED_TRACE(printable(order));
    TestGraph g;
    const OutputSlot x = held_in(g, {4, 3, 2, 6}, order);
    const OutputSlot channel = g.constant(floats({3}, {1, 2, 3}));
    g.expose({g.add(ops::Softmax{-3}, {x}), g.add(ops::Identity{}, {x}), g.add(ops::Transpose{{2, 0, 3, 1}}, {x}),
              g.add(ops::Pad{}, {x, g.list({1, 0, 2, -1, 0, 1, 0, 3})}),
              g.add(ops::Pad{}, {x, g.list({1, 2}), {}, g.list({-1})}),
              g.add(ops::Slice{}, {x, g.list({1, 0}), g.list({3, 2})}),
              g.add(ops::Reduce{.keep_dims = false}, {x, g.list({1, -2})}), g.add(ops::Reduce{}, {x, g.list({0})}),
              g.add(ops::Reduce{.keep_dims = false}, {x}), g.add(ops::Reshape{}, {x, g.list({8, -1})}),
              g.add(ops::sub, {held_in(g, {3, 1, 6}, {2, 0, 1}), x}), g.add(ops::mul, {x, g.variable({})}),
              g.add(ops::Concat{-1}, {x, g.variable({4, 3, 2, 1})}),
              g.add(ops::BatchNormalization{}, {x, channel, channel, channel, channel}),
              g.add(ops::Conv{}, {x, g.variable({2, 3, 1, 2})}), g.add(ops::SpaceToBatchNd{{2, 3}}, {x}),
              g.add(ops::BatchToSpaceNd{{1, 2}, {}, Layout::channels_last}, {x})});
    g.expose(g.add_multi(ops::Split{-1, 2}, {x}, 2));
    g.expose(g.add_multi(ops::MaxPool{.window = {.kernel_shape = {2, 2}}}, {x}));
    kernels_of(g, {.layout = Layout::channels_first});
    kernels_of(g, {.layout = Layout::channels_last});
  }
}

TEST(StackLayout, GivesTheDocumentedOrders) {
  const std::vector<std::tuple<int64_t, int64_t, Permutation>> examples{
      {1, 1, {0, 1, 4, 2, 3}}, {-2, 3, {0, 4, 1, 3, 2}}, {-1, 4, {0, 3, 1, 2, 4}}};
  const LayoutQuery query{Operands({6, Operand{{DType::f32, {2, 5, 7, 3}}}}), {6, Permutation{0, 3, 1, 2}}};
  for (const auto& [axis, physical, order] : examples) {
    const LayoutChoice choice = Operator(ops::Stack{axis}).layout(query);
    EXPECT_EQ(choice.op->as<ops::Stack>()->axis, physical);
    EXPECT_EQ(choice.outputs[0], order);
  }
}

// The constant comes first, so that its order is not the common one.
void check_stack(const Shape& shape, const Permutation& order, const Permutation& other_order, int64_t axis) {
  SCOPED_TRACE(text("orders {} and {}, axis {}", order, other_order, axis));
  TestGraph g;
  const OutputSlot constant = g.weights(shape);
  const OutputSlot first = held_in(g, shape, order);
  g.expose({g.add(ops::Stack{axis}, {constant, first, held_in(g, shape, other_order), first})});
  Session session = g.session();
  EXPECT_EQ(session.run(g.values), g.run_plainly());
  EXPECT_EQ(count_layers(session.compiled_graph(), "Transpose"), !is_identity(order) + (order != other_order));
}

TEST(StackLayout, HoldsForEveryPermutationAndAxisUpToRankFour) {
  const Shape extents{2, 3, 5, 2};
  for (int64_t rank = 0; rank <= 4; ++rank) {
    const std::vector<Permutation> orders = permutations_of(rank);
    for (int64_t axis = -rank - 1; axis <= rank; ++axis) {
      for (size_t i = 0; i < orders.size(); ++i) {
        const Permutation& other = orders[(i + axis + rank + 1) % orders.size()];
        check_stack({extents.begin(), extents.begin() + rank}, orders[i], other, axis);
      }
    }
  }
}

}  // namespace
}  // namespace assay
