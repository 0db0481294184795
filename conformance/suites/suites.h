#pragma once

#include <array>
#include <memory>
#include <string>

#include "conformance/generators/generator.h"
#include "conformance/oracle/judge.h"

namespace assay {

// All but `golden` are generated.
enum class Suite { layer, graph, invalid, golden };
inline constexpr std::array<std::string_view, 4> suite_names{"layer", "graph", "invalid", "golden"};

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

// Draws again, a few times, while the oracle's budget for the case is vacuous. The invalid suite takes the
// operator's rules in turn.
std::unique_ptr<Judge> generate_case(const CaseKey& key);

}  // namespace assay
