#pragma once

#include <optional>
#include <string>

#include "conformance/case/case.h"
#include "conformance/invalid/refusal.h"
#include "conformance/oracle/oracle.h"
#include "reports/result.h"

namespace assay {

// A case with all that is needed to judge any backend's outputs for it. What does not depend on a backend is
// computed once, on construction, which throws InvalidGraph for a case that is not valid, unless it is marked so.
class Judge {
 public:
  explicit Judge(Case judged);

  const Case& judged() const { return case_; }
  // Typed for a data set. Null if the reference lacks one of its operators, or the case is invalid.
  const Graph* graph(size_t set = 0) const { return sets_.empty() ? nullptr : &sets_[set].graph; }
  const std::string& why_no_oracle() const { return why_no_oracle_; }
  // For a case that is invalid on purpose. It has no outputs to judge.
  const std::optional<DueRefusal>& due_refusal() const { return due_refusal_; }
  // Whether even a right answer would be inconclusive.
  bool is_vacuous() const;

  // What is wrong in f32 may still be right in the `declared` precision.
  reports::Verdict judge(size_t set, const Tensors& outputs, std::optional<std::byte> poison = std::nullopt,
                         const LowerPrecision* declared = nullptr) const;
  // A failure if the case's stored outputs disagree with the reference.
  std::optional<reports::Verdict> check_stored_outputs() const;
  // The case with the reference's values as stored outputs, where it had none.
  Case with_stored_outputs() const;

 private:
  struct Set {
    Graph graph;
    Expectation expectation;
  };

  std::optional<reports::Verdict> check_types(const Tensors& outputs, const TensorTypes& types) const;
  reports::Verdict judge_values(const Expectation& expectation, const Tensors& outputs,
                                std::optional<std::byte> poison) const;
  reports::Verdict judge_at(const LowerPrecision* lower, size_t set, const Tensors& outputs,
                            std::optional<std::byte> poison) const;
  reports::Verdict judge_by_stored_outputs(size_t set, const Tensors& outputs) const;
  std::optional<reports::Verdict> find_convention(size_t set, const Tensors& outputs, Assumptions assumptions) const;

  Case case_;
  std::optional<DueRefusal> due_refusal_;
  Strings output_names_;
  bool has_independent_operands_ = false;
  bool has_rounded_outputs_ = false;
  std::vector<Set> sets_;
  std::string why_no_oracle_;
};

}  // namespace assay
