// The fuzzers' own parts, without libFuzzer.
#include <gtest/gtest.h>

#include <map>

#include "conformance/case/validation.h"
#include "engine/base/limits.h"
#include "fuzz/models/encoding.h"
#include "fuzz/models/mutation.h"
#include "fuzz/seeds/seeds.h"
#include "fuzz/target.h"

namespace assay::fuzz {
namespace {

std::map<std::string_view, Strings> few_seeds() {
  std::map<std::string_view, Strings> seeds;
  const SeedSink sow = [&](std::string_view target, std::string_view bytes) { seeds[target].emplace_back(bytes); };
  sow_generated_cases(1, sow);
  sow_other_forms(sow);
  return seeds;
}

bool is_valid(std::string_view bytes) {
  const std::optional<Case> decoded = decode_case(bytes);
  return decoded && is_accepted([&] { typed_graph(*decoded); });
}

TEST(Seeds, EveryTargetHasSomeAndSamplesAreValid) {
  auto seeds = few_seeds();
  for (const Target& target : targets()) {
    EXPECT_FALSE(seeds[target.name].empty()) << target.name;
    for (const std::string& seed : seeds[target.name]) EXPECT_TRUE(!target.takes_cases || is_valid(seed));
  }
  EXPECT_EQ(seeds.size(), targets().size());
}

// A mutator that only broke models, or never did, would leave half of the code unfuzzed.
TEST(Mutation, GivesValidAndInvalidModelsAlike) {
  const Strings samples = few_seeds().at("validators");
  lower_limits();
  int valid = 0;
  int invalid = 0;
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    const std::string& sample = samples[seed % samples.size()];
    const std::string mutated = mutate_encoded_case(sample, seed * 7919, [](std::string& word) { word += 'x'; });
    if (mutated != sample) ++(is_valid(mutated) ? valid : invalid);
  }
  reset_limits();
  EXPECT_GT(valid, 400);
  EXPECT_GT(invalid, 400);
}

}  // namespace
}  // namespace assay::fuzz
