#pragma once

#include <memory>

#include "conformance/generate/patterns/idiom.h"
#include "conformance/oracle/expected_case.h"

namespace assay {

// A case of the suite `pattern` is a function of this alone.
struct PatternKey {
  uint64_t seed = 0;
  const Idiom* idiom = nullptr;
  int64_t index = 0;

  // "pattern/layer_norm/17"
  std::string id() const;
  // Of the idiom's data. It does not generate the case.
  DType dtype() const;
  // The operator that the idiom's any() stands for. They take turns. Empty if it has none.
  std::string_view any_op() const;
};

// In proportion to the places in it that can be changed.
int64_t default_case_count(const Idiom& idiom);

// The idiom as it is, or one of its near misses. Successive indices take those in turn. The case's variant says which
// kind of change was made.
std::unique_ptr<ExpectedCase> generate_pattern_case(const PatternKey& key);

}  // namespace assay
