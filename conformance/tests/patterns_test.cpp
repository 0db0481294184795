// Idioms are read as they are written, and their near misses differ from them in one thing.
#include <gmock/gmock.h>

#include <set>

#include "conformance/case/description.h"
#include "conformance/case/validation.h"
#include "conformance/generate/patterns/idiom_reader.h"
#include "conformance/generate/patterns/near_misses.h"
#include "conformance/generate/patterns/pattern_suite.h"

namespace assay {
namespace {

Case case_of_idiom(const std::string& source) {
  IdiomLibrary library;
  library.read(source, "mine.txt");
  Draft draft(0);
  Draw::run(0, [&](Draw& draw) {
    for (const OutputSlot result : build_idiom(library.idioms.at(0), {draft, draw, DType::f32}, library))
      draft.expose(result);
  });
  return draft.finish(Operator::Listing::file);
}

TEST(Idioms, ExpandMacrosAndArithmetic) {
  const Case made = case_of_idiom(
      "macro twice(t) = Add(t, t)\r\n\r\nidiom a  # A remark.\n N = 3\n Reshape(twice(data([2, 2 * N])), [-1, N])");
  EXPECT_EQ(made.ops(), (Strings{"Add", "Reshape"}));
  EXPECT_EQ(output_types(typed_graph(made)), (TensorTypes{{DType::f32, {4, 3}}}));
}

TEST(Idioms, NameTheLineThatMakesNoSense) {
  for (const char* line : {"Rleu(data([2]))", "Relu(data([2])", "Relu(data(2))", "Relu(data([2]))}"}) {
    EXPECT_THAT([&] { case_of_idiom(text("idiom a\n{}", line)); },
                testing::ThrowsMessage<BadInput>(testing::HasSubstr("mine.txt:2: ")))
        << line;
  }
}

TEST(NearMisses, AreValidAndOfEveryKind) {
  const Case idiom = case_of_idiom("idiom a\n x = data([2, 3])\n Mul(x, Softmax(Add(x, 0.5)))");
  std::set<std::string> kinds;
  Draw::run(0, [&](Draw& draw) {
    for (const NearMiss& miss : near_misses_of(idiom)) {
      const std::optional<Case> changed = apply_near_miss(idiom, miss, draw);
      if (!changed) continue;
      kinds.emplace(miss.kind);
      EXPECT_FALSE(examine(*changed).violation) << describe_model(*changed->model);
      EXPECT_LE(changed->model->nodes.size(), idiom.model->nodes.size() + 1);
    }
  });
  EXPECT_THAT(kinds, testing::UnorderedElementsAre("attribute", "constant-or-input", "inner-output", "operand-order",
                                                   "other-source", "second-reader", "shape", "sibling", "value",
                                                   "vanishing-node"));
}

TEST(Patterns, AreAFunctionOfTheirKey) {
  for (const Idiom& idiom : idiom_library().idioms) {
    const PatternKey key{1, &idiom, 5};
    EXPECT_EQ(*generate_pattern_case(key)->source().model.bytes(), *generate_pattern_case(key)->source().model.bytes())
        << key.id();
  }
}

}  // namespace
}  // namespace assay
