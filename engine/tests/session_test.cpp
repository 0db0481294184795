#include "engine/graph/dot.h"
#include "engine/graph/export.h"
#include "engine/model/onnx.h"
#include "engine/ops/join.h"
#include "engine/ops/reshape.h"
#include "engine/passes/assignment.h"
#include "engine/passes/edges.h"
#include "engine/session/engine_runtime.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

TestGraph chain_of(int layers, const Shape& shape = {4}) {
  TestGraph g;
  OutputSlot last = g.variable(shape);
  for (int i = 0; i < layers; ++i) last = g.add(i % 2 == 0 ? relu : sigmoid, {last}, text("l{}", i));
  g.expose({last});
  return g;
}

std::shared_ptr<FakeMemory> fake_memory(TensorFactory::Traits traits) {
  return std::make_shared<FakeMemory>(std::move(traits));
}

// Accepts every layer, and refuses it only when it comes to build it.
class LateRefuser final : public Backend {
 public:
  explicit LateRefuser(Why why) : why_(why) {}
  std::string name() const override { return "late"; }
  Description describe() const override { return {}; }
  Plan plan(const Node& /*node*/) const override {
    return Recipe{"none", [why = why_]() -> Kernel { throw Unsupported(why, "too much"); }};
  }

 private:
  Why why_;
};

TEST(Session, LetsABuildDeclineOnlyForALimitOfTheDevice) {
  const TestGraph g = chain_of(1);
  EXPECT_THROW(g.session({}, {std::make_shared<LateRefuser>(Why::device)}), Unsupported);
  EXPECT_THROW(g.session({}, {std::make_shared<LateRefuser>(Why::shape)}), DeviceError);
}

TEST(Session, RecompilesOnlyForANewTypeOrShapeValue) {
  TestGraph g;
  const OutputSlot x = g.input("x", DeclaredType{DType::f32});
  const OutputSlot rows = g.input("rows", TensorType{DType::i64, {1}});
  g.expose({g.add(ops::Reshape{}, {x, g.add(ops::Concat{}, {rows, g.list({-1})})})});
  const auto backend = fake("fake", {"Concat"});
  Session session(g.graph(), {backend}, reference::evaluate);
  const auto reshapes = [&](const Tensor& data, int64_t count) {
    return session.run(Tensors{data, Tensor::list({count})})[0] == data.reshaped({count, data.size() / count});
  };
  EXPECT_TRUE(reshapes(g.varied({6}), 2));
  EXPECT_TRUE(reshapes(g.varied({6}), 2));
  EXPECT_EQ(backend->kernels_built, 1);
  EXPECT_TRUE(reshapes(g.varied({6}), 3));
  EXPECT_THROW(session.run(Tensors{g.varied({7}), Tensor::list({3})}), InvalidGraph);
  EXPECT_TRUE(reshapes(g.varied({9}), 3));
  EXPECT_EQ(backend->kernels_built, 3);
}

TEST(Session, RefusesOtherInputsThanDeclaredAndStaysUsable) {
  TestGraph g;
  g.expose({g.add(ops::add, {g.variable({2}), g.weights({2})})});
  Session session = g.session();
  EXPECT_THAT(error_of<InvalidGraph>([&] { session.run(Tensors{g.varied({3})}); }), HasSubstr("[graph.input_type]"));
  EXPECT_THAT(error_of<InvalidGraph>([&] { session.run({}); }), HasSubstr("[graph.input_count]"));
  EXPECT_EQ(session.run(g.values), g.run_plainly());
}

TEST(Session, OutputsMayBeInputsConstantsRepeatsOrEmpty) {
  TestGraph g;
  const OutputSlot x = g.given(floats({2}, {-1, 2}));
  const Slots parts = g.add_multi(ops::Split{}, {x, g.list({0, 1, 1})}, 3);
  g.expose({x, g.list({5}), parts[2], parts[2], parts[0]});
  for (const bool guard : {false, true}) {
    EXPECT_THAT(g.session({.guard = guard}).run(g.values),
                ElementsAre(g.values[0], Tensor::list({5}), floats({1}, {2}), floats({1}, {2}), floats({0}, {})));
  }
}

TEST(Session, RunsAChainOf100000Layers) {
  TestGraph g;
  const OutputSlot one = g.constant(floats({}, {1}));
  OutputSlot last = g.given(floats({1}, {0}));
  for (int i = 0; i < 100'000; ++i) last = g.add(ops::add, {last, one});
  g.expose({last});
  EXPECT_THAT(g.session().run(g.values), ElementsAre(floats({1}, {100'000})));
}

TEST(Session, ProfilesByUsersLayer) {
  TestGraph g;
  const OutputSlot folded = g.add(relu, {g.weights({2})}, "folded");
  g.expose({g.add(relu, {g.add(ops::add, {g.variable({2}), folded}, "sum")}, "last")});
  const auto device = fake("device", {"Add"});
  device->memory = {fake_memory({"device"})};
  const Profile profile = g.session({}, {device, fake("host")}).profile(g.values);
  ASSERT_EQ(profile.size(), 3);
  EXPECT_TRUE(profile[0].primitives.empty());
  EXPECT_EQ(profile[1].implementation(), "host:Add");
  EXPECT_EQ(profile[2].label, "Relu 'last'");
  ASSERT_EQ(profile[2].implementation(), "copy, device:Relu");
  EXPECT_EQ(profile[2].seconds(), profile[2].primitives[0].seconds + profile[2].primitives[1].seconds);
}

TEST(Options, TakesItsOwnKeysAndRefusesBadValues) {
  SessionOptions options;
  EXPECT_TRUE(options.set("layout", "NHWC") && options.set("lstm", "lowered") && options.set("fuse", "off"));
  EXPECT_EQ(options.layout, Layout::channels_last);
  EXPECT_EQ(options.lstm, SessionOptions::Lstm::lowered);
  EXPECT_FALSE(options.fuse);
  EXPECT_FALSE(options.set("isa", "avx2"));
  EXPECT_EQ(error_of<BadInput>([&] { options.set("layout", "chw"); }), "layout=chw: expected one of nchw, nhwc");
  EXPECT_THROW(options.set("placement_seed", "-1"), BadInput);
}

TEST(Assignment, TakesTheFirstBackendThatSupportsALayer) {
  EXPECT_THAT(chain_of(2).session({}, {fake("a", {"Relu"}), fake("b")}).implementations(),
              ElementsAre("b:Relu", "a:Sigmoid"));
}

TEST(Assignment, ARefusalGivesEveryReasonAndBuildsNothing) {
  const auto a = fake("a", {"Sigmoid"});
  EXPECT_EQ(error_of<Unsupported>([&] { chain_of(2).session({}, {a}); }), "a dislikes Sigmoid");
  EXPECT_EQ(error_of<Unsupported>([&] { chain_of(2).session({}, {a, fake("b", {"Sigmoid"})}); }),
            "no backend supports Sigmoid 'l1' (a: a dislikes Sigmoid; b: b dislikes Sigmoid)");
  EXPECT_EQ(a->kernels_built, 0);
}

TEST(Assignment, ASeedPlacesLayersRepeatablyAmongTheirSupporters) {
  const TestGraph g = chain_of(40);
  const Backends backends{fake("a", {"Relu"}), fake("b")};
  const auto placed = [&](uint64_t seed) {
    Session session = g.session({.placement_seed = seed}, backends);
    EXPECT_THAT(session.implementations(), testing::UnorderedElementsAre("a:Sigmoid", "b:Sigmoid", "b:Relu"));
    EXPECT_EQ(session.run(g.values), g.run_plainly());
    return to_dot(session.compiled_graph(), session.backend_names());
  };
  EXPECT_EQ(placed(1), placed(1));
  EXPECT_NE(placed(1), placed(2));
}

TEST(EngineRuntime, RunsOurOperatorsAndHonoursAModelsSeed) {
  const TestGraph g = chain_of(40);
  const auto runtime = make_engine_runtime({fake("a"), fake("b")}, reference::evaluate, {});
  EXPECT_EQ(runtime->info().name, "a+b");
  EXPECT_THAT(runtime->info().native_ops, testing::Contains("ai.assay.Stack"));
  Model model = export_graph(g.graph());
  EXPECT_THAT(runtime->prepare(serialize_model(model), g.values)->implementations(),
              ElementsAre("a:Relu", "a:Sigmoid"));
  model.metadata.emplace(placement_seed_key, "3");
  const auto prepared = runtime->prepare(serialize_model(model), g.values);
  EXPECT_EQ(prepared->implementations().size(), 4);
  EXPECT_EQ(prepared->run(g.values, std::byte{1}), g.run_plainly());
}

// A Relu on one backend feeds two Sigmoids on another.
class Edges : public testing::Test {
 protected:
  Edges() {
    const OutputSlot shared = g.add(relu, {g.variable({4})}, "producer");
    g.expose({g.add(ops::add, {g.add(sigmoid, {shared}, "consumer"), g.add(sigmoid, {shared})})});
  }

  // Copies and imports.
  std::pair<size_t, size_t> transfers(SessionOptions options = {}) {
    options.guard = true;
    EXPECT_EQ(g.session(options, {producer, consumer}).run(g.values), g.run_plainly());
    options.guard = false;
    Session session = g.session(options, {producer, consumer});
    EXPECT_EQ(session.run(g.values), g.run_plainly());
    return {count_layers(session.compiled_graph(), "Copy"), count_layers(session.compiled_graph(), "Import")};
  }

  TestGraph g;
  std::shared_ptr<FakeBackend> producer = fake("p", {"Sigmoid", "Add"});
  std::shared_ptr<FakeBackend> consumer = fake("c");
};

TEST_F(Edges, AreDirectThroughTheFactoryThatSavesCopies) {
  producer->memory = {fake_memory({"private"}), host_memory()};
  EXPECT_THAT(transfers(), testing::Pair(0, 0));
}

TEST_F(Edges, ConsumersShareOneCopy) {
  consumer->memory = {fake_memory({"device"})};
  EXPECT_THAT(transfers(), testing::Pair(1, 0));
}

TEST_F(Edges, ImportWhereKindsMeetUnlessThatIsOff) {
  consumer->memory = {fake_memory({.name = "device", .imports = host_pointer})};
  EXPECT_THAT(transfers(), testing::Pair(0, 1));
  EXPECT_THAT(transfers({.import_memory = false}), testing::Pair(1, 0));
}

TEST_F(Edges, UnmappableMemoryIsReachedByImportsAlone) {
  g.expose({g.add(ops::add, {g.variable({4}), g.weights({4})})});
  consumer->memory = {fake_memory({"sealed", false, host_pointer, host_pointer})};
  EXPECT_THAT(transfers(), testing::Pair(0, 4));
}

TEST_F(Edges, OneThatNothingCanBridgeNamesBothLayers) {
  consumer->memory = {fake_memory({"sealed", false, dma_buf, dma_buf})};
  EXPECT_THAT(error_of<Unsupported>([&] { transfers(); }),
              AllOf(HasSubstr("Relu 'producer'"), HasSubstr("Sigmoid 'consumer'")));
}

TEST_F(Edges, ThePassIsIdempotent) {
  producer->memory = {fake_memory({"private"}), fake_memory({.name = "shared", .exports = dma_buf})};
  for (const uint32_t imports : {no_memory_kind, dma_buf}) {
    consumer->memory = {fake_memory({.name = "device", .imports = imports})};
    const Backends backends{producer, consumer};
    const Strings names{"p", "c"};
    Graph graph = g.graph();
    assign_backends(graph, backends);
    const TensorFactories first = connect_edges(graph, backends);
    const std::string dot = to_dot(graph, names);
    EXPECT_THAT(dot, HasSubstr(imports == dma_buf ? "\\nimport" : "\\ncopy"));
    EXPECT_TRUE(connect_edges(graph, backends) == first);
    EXPECT_EQ(to_dot(graph, names), dot);
  }
}

TEST(Memory, AChainOf50NeedsAtMostThreeIntermediates) {
  const TestGraph g = chain_of(50, {1000});
  const auto memory = fake_memory({"counted"});
  const auto backend = fake();
  backend->memory = {memory};
  Session session = g.session({}, {backend});
  EXPECT_LE(memory->allocated, 3 * 4000);
  EXPECT_EQ(session.intermediate_bytes(), memory->allocated);
  EXPECT_EQ(session.run(g.values), g.run_plainly());
  EXPECT_EQ(g.session({.reuse_memory = false}).intermediate_bytes(), 51 * 4000);
}

TEST(Memory, TensorsOutliveTheLayersBeforeTheirLastReader) {
  TestGraph g;
  const OutputSlot early = g.add(relu, {g.variable({3})});
  OutputSlot last = g.add(sigmoid, {early});
  g.expose({last});
  for (int i = 0; i < 4; ++i) last = g.add(ops::Concat{}, {g.add(sigmoid, {last}), last});
  g.expose({g.add(ops::Concat{}, {last, early})});
  for (const bool guard : {false, true}) {
    Session session = g.session({.guard = guard});
    EXPECT_EQ(session.run(g.values), g.run_plainly());
    EXPECT_EQ(session.run(g.values, std::byte{7}), g.run_plainly());
  }
}

TEST(Memory, ConstantsAreReleasedAndPlacedOnlyForKernelsWithoutACopy) {
  TestGraph g;
  const OutputSlot weights = g.weights({1000});
  g.expose({g.add(ops::add, {g.add(ops::mul, {g.variable({1000}), weights}), weights})});
  for (const bool copies : {false, true}) {
    const auto memory = fake_memory({"counted"});
    const auto backend = fake();
    backend->memory = {memory};
    backend->copies_constants = copies;
    Session session = g.session({}, {backend});
    EXPECT_EQ(memory->allocated - session.intermediate_bytes(), copies ? 0 : 4000);
    const Graph& compiled = session.compiled_graph();
    EXPECT_EQ(count_layers(compiled, "Constant"), 0);
    EXPECT_EQ(count_layers(compiled, "ReleasedConstant"), 1);
    EXPECT_EQ(session.run(g.values), g.run_plainly());
  }
}

// The Add reads a constant, and its output takes over the block of a larger tensor.
class Guards : public testing::Test {
 protected:
  Guards() {
    const Slots parts = g.add_multi(ops::Split{}, {g.variable({64}), g.list({3, 61})}, 2);
    g.expose({g.add(ops::add, {parts[0], g.weights({3})}, "sum")});
  }

  Session guarded() { return g.session({.guard = true}, {backend, reference::make_backend()}); }

  void stray(std::span<Buffer* const> Buffers::* side, size_t index, int offset) {
    backend->launch = [=](const Kernel& kernel, const Buffers& buffers) {
      kernel(buffers);
      (buffers.*side)[index]->host_address()[offset] ^= std::byte{1};
    };
  }

  std::string fault() {
    try {
      guarded().run(g.values);
    } catch (const MemoryFault& error) {
      return text("{}: {}", name_of(error.kind()), error.what());
    }
    return "none";
  }

  TestGraph g;
  std::shared_ptr<FakeBackend> backend = fake("fake", {"Split"});
};

TEST_F(Guards, CatchAWriteJustOutsideAnOutput) {
  stray(&Buffers::outputs, 0, 12);
  EXPECT_EQ(fault(), "overrun: Add 'sum' on fake wrote outside its output 0, at byte offset 12 of f32[3] (12 bytes)");
  stray(&Buffers::outputs, 0, -1);
  EXPECT_THAT(fault(), HasSubstr("outside its output 0, at byte offset -1"));
}

TEST_F(Guards, CatchAWriteInOrAroundAnInput) {
  for (const size_t input : {0, 1}) {
    stray(&Buffers::inputs, input, 5);
    EXPECT_THAT(fault(),
                HasSubstr(text("input-changed: Add 'sum' on fake changed its input {}, at byte offset 5", input)));
    stray(&Buffers::inputs, input, 12);
    EXPECT_THAT(fault(), HasSubstr(text("overrun: Add 'sum' on fake wrote outside its input {}", input)));
  }
}

TEST_F(Guards, AreAsWideAsTheMemorysAlignment) {
  backend->memory = {fake_memory({.name = "device", .slice_alignment = 4096})};
  stray(&Buffers::outputs, 0, -4096);
  EXPECT_THAT(fault(), HasSubstr("outside its output 0, at byte offset -4096"));
}

TEST_F(Guards, CoverImportedAndCopiedInputs) {
  stray(&Buffers::inputs, 0, 5);
  for (const uint32_t imports : {no_memory_kind, host_pointer}) {
    backend->memory = {fake_memory({.name = "device", .imports = imports})};
    EXPECT_THAT(fault(), HasSubstr("changed its input 0"));
  }
}

TEST_F(Guards, AnUnwrittenOutputAndAReadPastAConstantShowEachRunsPoison) {
  std::byte past_the_end{};
  backend->launch = [&](const Kernel&, const Buffers& buffers) {
    past_the_end = buffers.inputs[1]->host_address()[12];
  };
  Session session = guarded();
  for (const std::byte poison : {std::byte{0xA5}, std::byte{0x3C}}) {
    EXPECT_EQ(session.run(g.values, poison)[0], Tensor({DType::f32, {3}}, std::vector(12, poison)));
    EXPECT_EQ(past_the_end, poison);
  }
}

}  // namespace
}  // namespace assay
