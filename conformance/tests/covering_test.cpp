#include <set>

#include "conformance/case/features.h"
#include "conformance/suites/covering_table.h"
#include "conformance/tests/fixtures.h"
#include "reports/coverage.h"

namespace assay {
namespace {

using FeaturePairs = std::set<std::pair<std::string, std::string>>;

Strings features_at(const CaseKey& key) {
  const std::unique_ptr<Judge> judge = generate_case(key);
  return features_of(judge->judged(), judge->graph());
}

FeaturePairs pairs_in(const Generator& generator, int64_t first, int64_t count) {
  FeaturePairs pairs;
  for (int64_t index = first; index < first + count; ++index) {
    const Strings features = features_at({.generator = &generator, .index = index});
    for (const std::string& a : features) {
      for (const std::string& b : features) {
        if (a < b && a != "size=huge" && b != "size=huge") pairs.emplace(a, b);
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
  const std::vector<Strings> cases{{"b=1", "c=1"}, {"a=1", "b=1"}, {"a=2", "b=1", "c=1"}, {"b=1", "c=1"}};
  reports::Coverage forward;
  reports::Coverage backward;
  for (size_t i = 0; i < cases.size(); ++i) {
    forward.add(cases[i]);
    backward.add(cases[cases.size() - 1 - i]);
  }
  EXPECT_THAT(forward.values, testing::ElementsAre("a=1", "a=2", "b=1", "c=1"));
  EXPECT_THAT(forward.pairs, testing::ElementsAre("x.x.", ".xxx", "xxxx", ".xxx"));
  EXPECT_EQ(forward.pair_count(), 4);
  EXPECT_EQ(backward.pairs, forward.pairs);
}

}  // namespace
}  // namespace assay
