#include <rapidcheck.h>

#include "engine/graph/dot.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/join.h"
#include "engine/ops/reshape.h"
#include "engine/tests/fixtures.h"

namespace assay {
namespace {

// x -> Relu 'a' -> Sigmoid 'b' -> y
class Chain : public testing::Test {
 protected:
  TestGraph g;
  Graph& graph = g.graph();
  OutputSlot x = g.variable({2});
  OutputSlot a = g.add(relu, {x}, "a");
  OutputSlot b = g.add(sigmoid, {a}, "b");
  LayerId y = g.output("y", b);
  std::string before = to_dot(graph);
};

TEST_F(Chain, DisconnectingAnotherPairHasNoEffect) {
  graph.disconnect(x, {b.layer, 0});
  EXPECT_EQ(graph.source({b.layer, 0}), a);
  EXPECT_EQ(graph.consumers(x).size(), 1);
}

TEST_F(Chain, MovingConsumersOntoTheirOwnSlotHasNoEffect) {
  graph.move_consumers(a, a);
  EXPECT_EQ(to_dot(graph), before);
  EXPECT_EQ(graph.consumers(a).size(), 1);
}

TEST_F(Chain, MovedConsumersReadTheNewSlot) {
  graph.move_consumers(a, x);
  EXPECT_EQ(graph.source({b.layer, 0}), x);
  EXPECT_TRUE(graph.consumers(a).empty());
  EXPECT_EQ(graph.consumers(x).size(), 2);
}

TEST_F(Chain, AnInsertedLayerStandsOnTheEdge) {
  const LayerId inserted = graph.insert_before({b.layer, 0}, ops::Identity{});
  EXPECT_THAT(topological_order(graph), ElementsAre(x.layer, a.layer, inserted, b.layer, y));
}

TEST_F(Chain, AFailedEditChangesNothing) {
  EXPECT_THROW(graph.connect(x, {b.layer, 0}), InvalidGraph);
  EXPECT_THROW(graph.move_consumers(a, {b.layer, 7}), InvalidGraph);
  EXPECT_THROW(graph.insert_before({b.layer, 0}, ops::Output{}), InvalidGraph);
  EXPECT_THROW(graph.erase_layer(99), InvalidGraph);
  EXPECT_THROW(g.add(ops::Concat{5}, {a, b}), InvalidGraph);
  EXPECT_EQ(to_dot(graph), before);
}

TEST_F(Chain, VerificationNamesAnUnconnectedInput) {
  graph.erase_layer(a.layer);
  EXPECT_THAT(error_of<InvalidGraph>([&] { verify(graph); }), AllOf(HasSubstr("Sigmoid 'b'"), HasSubstr("input 0")));
}

TEST_F(Chain, VerificationNamesAnUntypedSource) {
  graph.tensor(x).declared = {};
  EXPECT_THAT(error_of<InvalidGraph>([&] { verify(graph); }), HasSubstr("output 0 of Input 'x0'"));
}

TEST_F(Chain, ACycleIsNamedAndCanBeUndone) {
  graph.disconnect(x, {a.layer, 0});
  graph.connect(b, {a.layer, 0});
  EXPECT_THAT(error_of<InvalidGraph>([&] { verify(graph); }), HasSubstr("Relu 'a' -> Sigmoid 'b' -> Relu 'a'"));
  graph.disconnect(b, {a.layer, 0});
  graph.connect(x, {a.layer, 0});
  EXPECT_THAT(topological_order(graph), ElementsAre(x.layer, a.layer, b.layer, y));
}

TEST_F(Chain, OrderPutsInputsFirstOutputsLastAndTiesAsInserted) {
  const OutputSlot unused = g.add(relu, {x});
  const OutputSlot late = g.variable({1});
  EXPECT_THAT(topological_order(graph), ElementsAre(x.layer, late.layer, a.layer, b.layer, unused.layer, y));
}

TEST_F(Chain, ADeclarationMustAgreeWhereItIsKnown) {
  graph.tensor(b).declared = {DType::f32, std::vector<Dimension>(1)};
  infer_types(graph, g.values, reference::evaluate);
  EXPECT_EQ(graph.type(b).shape, Shape{2});
  graph.tensor(b).declared = DeclaredType::exactly({DType::f32, {3}});
  EXPECT_THAT(error_of<InvalidGraph>([&] { infer_types(graph, g.values, reference::evaluate); }),
              HasSubstr("[sigmoid.declared_output]"));
}

TEST(Graph, UnusedOutputsOfOneLayerAreDifferentSlots) {
  TestGraph g;
  const Slots parts = g.add_multi(ops::Split{}, {g.variable({3}), g.list({1, 2})}, 2);
  EXPECT_NE(parts[0], parts[1]);
  EXPECT_EQ(parts[1].index, 1);
  EXPECT_EQ(g.shape(parts[1]), Shape{2});
}

TEST(Inference, ASymbolStandsForOneExtent) {
  TestGraph g;
  const DeclaredType batch{DType::f32, {{{.symbol = "N"}}}};
  const OutputSlot first = g.input("a", batch);
  const OutputSlot joined = g.add(ops::Concat{}, {first, g.input("b", batch)});
  infer_types(g.graph(), Tensors{g.varied({3}), g.varied({3})}, reference::evaluate);
  EXPECT_EQ(g.shape(joined), Shape{6});
  const Tensors unequal{g.varied({3}), g.varied({4})};
  EXPECT_THAT(error_of<InvalidGraph>([&] { infer_types(g.graph(), unequal, reference::evaluate); }),
              HasSubstr("where N is 3"));
}

TEST(Dot, UsersTextStaysText) {
  TestGraph g;
  g.add(relu, {g.variable({2})}, "\"];\nevil \\N &lt;");
  EXPECT_THAT(to_dot(g.graph()), HasSubstr(R"(n1 [label="Relu\n\"];\\x0aevil \\N &amp;lt;"];)"));
}

TEST(Dot, ShowsParametersBackendsAndStrategies) {
  TestGraph g;
  g.expose({g.add(ops::Concat{1}, {g.variable({2, 3})}, "join")});
  const Session session = g.session();
  EXPECT_THAT(
      to_dot(session.compiled_graph(), session.backend_names()),
      AllOf(HasSubstr(R"("Concat\njoin\naxis=1\non reference")"), HasSubstr(R"(n0 -> n1 [label="f32[2,3]\ndirect"])")));
}

TEST(Dot, ErasedLayersLeaveNoTrace) {
  TestGraph plain;
  TestGraph edited;
  edited.graph().erase_layer(edited.list({1}).layer);
  for (TestGraph* g : {&plain, &edited}) g->expose({g->add(relu, {g->variable({2})})});
  EXPECT_EQ(to_dot(edited.graph()), to_dot(plain.graph()));
}

using Edit = std::array<uint8_t, 5>;

// Some of the slots and layers that it names do not exist.
void apply(Graph& graph, const Edit& edit) {
  const auto layer = [&](uint8_t pick) { return static_cast<LayerId>(pick % (graph.id_limit() + 1)); };
  const OutputSlot from{layer(edit[1]), edit[2] % 2U};
  const InputSlot to{layer(edit[3]), edit[4] % 2U};
  switch (edit[0] % 10) {
    case 0: graph.add_layer(relu); break;
    case 1: graph.add_layer(ops::Split{}, "", 2, 2); break;
    case 2: graph.erase_layer(from.layer); break;
    case 3: graph.disconnect(from, to); break;
    case 4: graph.disconnect(graph.source(to), to); break;
    case 5: graph.move_consumers(from, {to.layer, to.index}); break;
    case 6: graph.insert_before(to, ops::add); break;
    default: graph.connect(from, to);
  }
}

bool edges_agree_at_both_ends(const Graph& graph) {
  std::set<std::pair<OutputSlot, InputSlot>> by_source;
  std::set<std::pair<OutputSlot, InputSlot>> by_consumer;
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    for (size_t i = 0; i < layer.sources().size(); ++i) {
      if (layer.source(i)) by_source.insert({layer.source(i), {id, i}});
    }
    for (size_t i = 0; i < layer.output_count(); ++i) {
      for (const InputSlot consumer : graph.consumers({id, i})) by_consumer.insert({{id, i}, consumer});
    }
  }
  return by_source == by_consumer;
}

bool sorts_or_names_a_cycle(const Graph& graph) {
  std::set<LayerId> done;
  try {
    for (const LayerId id : topological_order(graph)) {
      for (const OutputSlot source : graph.layer(id).sources()) {
        if (source && !done.contains(source.layer)) return false;
      }
      done.insert(id);
    }
  } catch (const InvalidGraph& error) {
    return error.rule() == "graph.cycle";
  }
  return done.size() == graph.layers().size();
}

TEST(Graph, RandomEditsKeepItsInvariants) {
  const auto edits = rc::gen::container<std::vector<Edit>>(rc::gen::resize(100, rc::gen::arbitrary<Edit>()));
  EXPECT_TRUE(rc::check([&] {
    Graph graph;
    for (const Edit& edit : *edits) {
      const std::string before = to_dot(graph);
      try {
        apply(graph, edit);
      } catch (const InvalidGraph&) {
        RC_ASSERT(to_dot(graph) == before);
      }
      RC_ASSERT(edges_agree_at_both_ends(graph));
      RC_ASSERT(sorts_or_names_a_cycle(graph));
    }
  }));
}

}  // namespace
}  // namespace assay
