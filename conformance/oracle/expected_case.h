#pragma once

#include <optional>
#include <string>

#include "conformance/case/case.h"
#include "conformance/oracle/doubt.h"
#include "conformance/oracle/expected_outputs.h"
#include "conformance/oracle/refusal.h"
#include "conformance/oracle/stored_outputs.h"
#include "reports/result.h"

namespace assay {

// A case with all that is needed to judge any backend's outputs for it. What does not depend on a backend is
// computed once, on construction, which throws InvalidGraph for a case that is not valid, unless it is marked so.
class ExpectedCase {
 public:
  // What becomes of a case that breaks only a rule on which ONNX is silent. Generators and the shrinker want it
  // refused. A user's file may be valid ONNX all the same, so it is kept, and has no oracle.
  enum class OpenRules { refuse, tolerate };

  explicit ExpectedCase(Case source, OpenRules open_rules = OpenRules::refuse);

  const Case& source() const { return case_; }
  // Typed for a data set. Null if the reference lacks one of its operators, or the case is invalid.
  const Graph* graph(size_t set = 0) const { return sets_.empty() ? nullptr : &sets_[set].graph(); }
  // At the grade `standard`. The case must have a graph.
  const Expectation& expectation(size_t set) const { return sets_.at(set).expectation(); }
  const std::string& why_no_oracle() const { return why_no_oracle_; }
  // For a case that is invalid on purpose. It has no outputs to judge.
  const std::optional<DueRefusal>& due_refusal() const { return due_refusal_; }
  // Whether a derived budget is too wide to prove anything.
  bool is_vacuous() const;

  // What is wrong in f32 may still be right in the `declared` precision.
  reports::Verdict judge(size_t set, const Tensors& outputs, std::optional<std::byte> poison = std::nullopt,
                         const LowerPrecision* declared = nullptr) const;
  // For a case that is_encoded.
  reports::Verdict judge_encoded(size_t set, const Strings& outputs) const;
  // A failure if outputs cannot have these types, whatever their values.
  std::optional<reports::Verdict> judge_types(size_t set, const TensorTypes& types) const;
  // The verdict as it is, or inconclusive if it is a failure that a doubt about the case explains.
  reports::Verdict unless_doubted(const reports::Verdict& verdict) const;
  // A failure if the case's stored outputs disagree with the reference, under every convention.
  std::optional<reports::Verdict> check_stored_outputs() const;
  // The case with the reference's values as stored outputs, where it had none.
  Case with_stored_outputs() const;

 private:
  void build_oracle(const Model& model, OpenRules open_rules);
  reports::Verdict weigh_stored_outputs(size_t set, const Tensors& outputs, reports::Verdict by_oracle) const;
  reports::Verdict without_any_outputs() const;
  std::optional<std::string> find_disagreement(const Expectation& expectation, const Tensors& stored) const;

  Case case_;
  std::optional<DueRefusal> due_refusal_;
  Strings output_names_;
  bool has_rounded_outputs_ = false;
  std::vector<ExpectedOutputs> sets_;
  std::string why_no_oracle_;
  StoredOutputs stored_;
  std::vector<Doubt> doubts_;
};

}  // namespace assay
