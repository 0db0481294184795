#pragma once

#include <functional>

#include "conformance/case/case.h"
#include "conformance/case/random.h"

namespace assay {

// One-step changes that know no operator.
enum class Mutation {
  extent,           // Of one axis of one tensor.
  shared_extent,    // Wherever it occurs.
  rank,             // An axis more or fewer, none at all, or as many as there can be.
  inflation,        // An empty tensor's extent grows as far as it can, which allocates nothing.
  element_type,     // Of one tensor, or of all that have it.
  element,          // One value of an input that decides a shape or is checked at run time.
  attribute_value,  // A number, a word, an entry of a list, or a list's length.
  attribute_form,   // Of another kind, missing, or unknown.
  input_count,
  output_count,
  declared_output,
  graft,  // An attribute or an input is taken over from the donor.
};
inline constexpr int mutation_count = static_cast<int>(Mutation::graft) + 1;

// Says what it changed. Nothing if it found no place to apply, and then the case is as it was. The result may be
// valid or not, and is always fit to serialize. No tensor grows past `most_mutated_elements`, but an output may.
// `donor` is another model with the same operator.
std::optional<std::string> mutate(Case& mutant, Mutation mutation, Random& random, const Case* donor = nullptr);
inline constexpr int64_t most_mutated_elements = 1 << 16;

// The same for a fuzzer, which also wants what no sensible model has: numbers at the edges of their types, in any
// tensor, and more axes than Assay takes. `scramble` changes a word.
using Scramble = std::function<void(std::string& word)>;
std::optional<std::string> mutate_wildly(Case& mutant, Mutation mutation, Random& random, const Scramble& scramble);

}  // namespace assay
