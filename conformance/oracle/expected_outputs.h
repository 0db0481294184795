#pragma once

#include <optional>

#include "conformance/case/case.h"
#include "conformance/oracle/evaluator.h"
#include "conformance/oracle/spread.h"
#include "reports/result.h"

namespace assay {

// What the oracle expects of a graph for one data set. It finds the strictest way of computing, and the fewest
// conventions, that a backend's outputs fit. For use by one thread at a time.
class ExpectedOutputs {
 public:
  // With independent operands, the errors of long dot products are also held to a statistical limit.
  ExpectedOutputs(Graph typed, Tensors inputs, Strings names, bool has_independent_operands);

  const Graph& graph() const { return graph_; }
  // At the grade `standard`.
  const Expectation& expectation() const { return expectation_; }
  // Whether the derived budget of an output is too wide to prove anything.
  bool is_vacuous() const { return is_vacuous_; }

  // What is wrong in f32 may still be right in the `declared` precision.
  reports::Verdict judge(const Tensors& outputs, std::optional<std::byte> poison, const LowerPrecision* declared) const;

  // Whether the test holds under an alternative of a convention that has a bearing on the graph.
  bool holds_by_convention(const std::function<bool(const Expectation&)>& test) const;

 private:
  using Verdict = reports::Verdict;

  Verdict find_grade(const Assumptions& assumptions, std::optional<std::byte> poison) const;
  Verdict judge_thoroughly(const Assumptions& assumptions, std::optional<std::byte> poison) const;
  Verdict confirm_failure(Assumptions assumptions, const Verdict& failure) const;
  std::optional<Verdict> find_convention(Assumptions assumptions) const;
  Verdict judge_values(const Expectation& expectation, std::span<const Tensor> outputs,
                       std::optional<std::byte> poison) const;
  Verdict judge_by_spread(const Tensors& outputs, const LowerPrecision* declared, const Verdict& derived) const;
  bool moves_outside_spread(const Assumptions& assumptions) const;
  bool has_16_bit_layers(const LowerPrecision* lower) const;

  Graph graph_;
  Tensors inputs_;
  Strings names_;
  bool has_independent_operands_;
  Expectation expectation_;
  bool is_vacuous_;
  mutable std::optional<std::optional<Spread>> spread_;  // At the grade `standard`, once it was needed.
};

TensorTypes types_of(const Expectation& expectation);
TensorTypes types_of(std::span<const Tensor> tensors);
Tensors values_of(const Expectation& expectation);

// A failure if the types differ. `names` are those of the wanted outputs.
std::optional<reports::Verdict> compare_types(const Strings& names, const TensorTypes& wanted, const TensorTypes& got);

}  // namespace assay
