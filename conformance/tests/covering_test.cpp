#include <set>

#include "conformance/case/features.h"
#include "conformance/generate/suites/covering_table.h"
#include "conformance/tests/fixtures.h"
#include "reports/coverage.h"

namespace assay {
namespace {

using FeaturePairs = std::set<std::pair<Trait, Trait>>;

FeaturePairs pairs_in(const Generator& generator, int64_t first, int64_t count) {
  FeaturePairs pairs;
  for (int64_t index = first; index < first + count; ++index) {
    const std::unique_ptr<ExpectedCase> made = generate_case({.generator = &generator, .index = index});
    // Every twelfth case is made symbolic, whatever the table holds.
    if (first > 0 && made->source().variant == "symbolic") continue;
    const Features features = features_of(made->source(), made->graph());
    for (const Trait& a : features) {
      for (const Trait& b : features) {
        if (a < b && a != huge_size() && b != huge_size()) pairs.emplace(a, b);
      }
    }
  }
  return pairs;
}

TEST(CoveringTable, ItsRowsReachThePairsThatManyRandomCasesDo) {
  for (const char* op : {"Gemm", "Clip", "ArgMax"}) {
    const Generator& generator = *find_generator(op);
    int64_t rows = 0;
    while (covering_row(0, generator, rows)) ++rows;
    const FeaturePairs table = pairs_in(generator, 0, rows);
    const FeaturePairs random = pairs_in(generator, rows, 3 * rows);
    const auto lacking = std::ranges::count_if(random, [&](const auto& pair) { return !table.contains(pair); });
    EXPECT_LE(lacking, std::ssize(random) / 50) << op << " has " << rows << " rows";
    EXPECT_GT(table.size(), random.size()) << op;
  }
}

TEST(Coverage, ItCountsPairsWhateverTheOrderOfTheCases) {
  const Trait a1 = Trait::feature("a", "1");
  const Trait a2 = Trait::feature("a", "2");
  const Trait b = Trait::feature("b", "1");
  const Trait c = Trait::feature("c", "1");
  const std::vector<Features> cases{{b, c}, {a1, b}, {a2, b, c}, {b, c}};
  reports::Coverage forward;
  reports::Coverage backward;
  for (size_t i = 0; i < cases.size(); ++i) {
    forward.add(cases[i]);
    backward.add(cases[cases.size() - 1 - i]);
  }
  EXPECT_THAT(forward.values, testing::ElementsAre(a1, a2, b, c));
  EXPECT_THAT(forward.pairs, testing::ElementsAre("x.x.", ".xxx", "xxxx", ".xxx"));
  EXPECT_EQ(forward.pair_count(), 4);
  EXPECT_EQ(backward.pairs, forward.pairs);
}

}  // namespace
}  // namespace assay
