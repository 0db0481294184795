#pragma once

#include <array>
#include <memory>
#include <string>

#include "conformance/case/features.h"
#include "conformance/generate/generator.h"
#include "conformance/oracle/expected_case.h"

namespace assay {

// The first three are generated for each operator. patterns/ makes the last.
enum class Suite { layer, graph, invalid, golden, pattern };
inline constexpr std::array<std::string_view, 5> suite_names{"layer", "graph", "invalid", "golden", "pattern"};

// A generated case is a function of this alone.
struct CaseKey {
  uint64_t seed = 0;
  Suite suite = Suite::layer;
  const Generator* generator = nullptr;
  int64_t index = 0;

  // "layer/LSTM/17". The seed is not part of it.
  std::string id() const;
  // Cheap: it does not generate the case.
  DType dtype() const;
};

// The element types that a suite draws for an operator. None if it has no cases for it.
DTypeSet suite_dtypes(Suite suite, const Generator& generator);
int64_t default_case_count(Suite suite, const Generator& generator);

// Those that a layer case will have, unless it must be drawn again. It draws no value, and so is cheap.
Features foresee_features(const CaseKey& key);

// Draws again, a few times, while the oracle's budget for the case is vacuous. The invalid suite takes the
// operator's rules in turn.
std::unique_ptr<ExpectedCase> generate_case(const CaseKey& key);

}  // namespace assay
