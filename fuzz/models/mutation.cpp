#include "fuzz/models/mutation.h"

#include "engine/base/limits.h"
#include "fuzz/models/encoding.h"
#include "fuzz/models/restructuring.h"

namespace assay::fuzz {
namespace {

// Those that tend to keep a model valid come more than once.
constexpr std::array likely_mutations{Mutation::element,
                                      Mutation::element,
                                      Mutation::element,
                                      Mutation::extent,
                                      Mutation::shared_extent,
                                      Mutation::shared_extent,
                                      Mutation::rank,
                                      Mutation::inflation,
                                      Mutation::element_type,
                                      Mutation::attribute_value,
                                      Mutation::attribute_value,
                                      Mutation::attribute_value,
                                      Mutation::attribute_value,
                                      Mutation::attribute_form,
                                      Mutation::input_count,
                                      Mutation::output_count};

// A mutation may find no place to apply, such as one of attributes in a Relu.
constexpr int most_tries = 8;

void mutate_once(Case& mutant, Random& random, const Scramble& scramble) {
  for (int i = 0; i < most_tries && random.between(0, 2) > 0; ++i) {
    const Mutation mutation = likely_mutations.at(random.between(0, std::ssize(likely_mutations) - 1));
    if (mutate_wildly(mutant, mutation, random, scramble)) return;
  }
  restructure(mutant, random, scramble);
}

}  // namespace

std::string mutate_encoded_case(std::string_view bytes, unsigned seed, const Scramble& scramble) {
  Case mutant =
      decode_case(bytes).value_or(Case{.model = Model{.opsets = {{"", canonical_opset}}}, .data = {DataSet{}}});
  Random random(seed);
  try {
    mutate_once(mutant, random, scramble);
  } catch (const PastLimit&) {
    return std::string(bytes);
  }
  expose_results(mutant);
  return encode_case(mutant);
}

}  // namespace assay::fuzz
