#include "conformance/oracle/judge.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/oracle/comparison.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

TensorTypes types_of(const Expectation& expectation) {
  TensorTypes types;
  for (const Expected& output : expectation.outputs) types.push_back(output.values.type());
  return types;
}

bool has_vacuous_output(const Expectation& expectation) {
  return std::any_of(expectation.outputs.begin(), expectation.outputs.end(), is_vacuous);
}

std::string names_of(ConventionSet set) {
  Strings names;
  for (size_t i = 0; i < set.size(); ++i) {
    if (set[i]) names.emplace_back(reference::conventions[i].name);
  }
  return join(names, "+");
}

// Every subset but the empty one, smaller ones first.
std::vector<ConventionSet> subsets_of(ConventionSet set) {
  std::vector<ConventionSet> subsets;
  for (uint64_t bits = set.to_ullong(); bits != 0; bits = (bits - 1) & set.to_ullong()) subsets.emplace_back(bits);
  std::stable_sort(subsets.begin(), subsets.end(),
                   [](ConventionSet a, ConventionSet b) { return a.count() < b.count(); });
  return subsets;
}

}  // namespace

Judge::Judge(Case judged) : case_(std::move(judged)) {
  if (case_.unreadable) return;
  const Model model = parse_model(case_.onnx);
  for (const Model::Value& output : model.outputs) output_names_.push_back(output.name);
  has_independent_operands_ = model.metadata.contains(independent_operands_key);
  has_rounded_outputs_ =
      model.metadata.contains(computed_in_key) && model.metadata.find(computed_in_key)->second == "float64";
  try {
    due_refusal_ = DueRefusal::of(model, case_.data.at(0).inputs);
    if (due_refusal_) {
      case_.suite = reports::invalid_suite;
      case_.variant = due_refusal_->violation.rule;
      return;
    }
    const Graph untyped = import_model(model);
    for (const DataSet& data : case_.data) {
      Set& set = sets_.emplace_back(Set{untyped});
      infer_types(set.graph, data.inputs, reference::evaluate);
      set.expectation = expect(set.graph, data.inputs);
    }
  } catch (const Unsupported& error) {
    sets_.clear();
    why_no_oracle_ = error.what();
  }
}

bool Judge::is_vacuous() const {
  return std::any_of(sets_.begin(), sets_.end(), [](const Set& set) { return has_vacuous_output(set.expectation); });
}

Verdict Judge::judge(size_t set, const Tensors& outputs, std::optional<std::byte> poison,
                     const LowerPrecision* declared) const {
  if (sets_.empty()) return judge_by_stored_outputs(set, outputs);
  if (std::optional<Verdict> mismatch = check_types(outputs, types_of(sets_[set].expectation))) return *mismatch;
  Verdict verdict = judge_at(nullptr, set, outputs, poison);
  return verdict.status == Status::fail && declared != nullptr ? judge_at(declared, set, outputs, poison) : verdict;
}

Verdict Judge::judge_at(const LowerPrecision* lower, size_t set, const Tensors& outputs,
                        std::optional<std::byte> poison) const {
  const auto& [graph, shared] = sets_[set];
  const Tensors& inputs = case_.data[set].inputs;
  const Assumptions assumptions{.observed = outputs, .lower_precision = lower};
  Verdict first = shared.used_observation || lower != nullptr
                      ? judge_values(expect(graph, inputs, assumptions), outputs, poison)
                      : judge_values(shared, outputs, poison);
  if (first.status != Status::fail) return first;

  // The lanes are a statistical estimate, so a failure must stand under other noise too.
  Assumptions other_noise = assumptions;
  other_noise.noise_seed = 1;
  Verdict second = judge_values(expect(graph, inputs, other_noise), outputs, poison);
  if (second.status != Status::fail) return second;
  return find_convention(set, outputs, assumptions).value_or(first);
}

std::optional<Verdict> Judge::find_convention(size_t set, const Tensors& outputs, Assumptions assumptions) const {
  for (const ConventionSet alternatives : subsets_of(sets_[set].expectation.consulted)) {
    assumptions.alternatives = alternatives;
    const Expectation expectation = expect(sets_[set].graph, case_.data[set].inputs, assumptions);
    Verdict verdict = judge_values(expectation, outputs, std::nullopt);
    if (verdict.status == Status::fail) continue;
    // An alternative may leave a result open, which is no fault of the case.
    if (verdict.status == Status::pass || !has_vacuous_output(sets_[set].expectation)) {
      verdict.status = Status::convention;
      verdict.reason = names_of(alternatives);
    }
    return verdict;
  }
  return std::nullopt;
}

std::optional<Verdict> Judge::check_types(const Tensors& outputs, const TensorTypes& types) const {
  if (outputs.size() != types.size()) {
    return Verdict::failed(Failure::shape, text("expected {} outputs, got {}", types.size(), outputs.size()));
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (outputs[i].type() == types[i]) continue;
    return Verdict::failed(outputs[i].dtype() == types[i].dtype ? Failure::shape : Failure::type,
                           text("{} expected {}, got {}", output_names_[i], types[i], outputs[i].type()));
  }
  return std::nullopt;
}

Verdict Judge::judge_values(const Expectation& expectation, const Tensors& outputs,
                            std::optional<std::byte> poison) const {
  Verdict verdict;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Expected& expected = expectation.outputs[i];
    const Comparison comparison = compare(expected, outputs[i], poison);
    verdict.budget_used = std::max(verdict.budget_used, comparison.budget_used);
    verdict.median_tolerance = std::max(verdict.median_tolerance, median_tolerance(expected));
    if (verdict.status == Status::fail) continue;

    if (comparison.wrong > 0) {
      verdict.fail(comparison.poisoned == comparison.wrong ? Failure::unwritten : Failure::value,
                   text("{}; {} of {} elements are wrong",
                        describe_element(output_names_[i], expected, outputs[i], comparison.first_wrong),
                        comparison.wrong, outputs[i].size()));
    } else if (has_independent_operands_ && outputs[i].dtype() == DType::f32 && comparison.typical_errors > 1) {
      verdict.fail(Failure::value, text("the errors in {} are {:.2g} times what long f32 sums allow on average",
                                        output_names_[i], comparison.typical_errors));
    } else if (assay::is_vacuous(expected)) {
      verdict.status = Status::inconclusive;
      verdict.reason = text("the error budget of {} is too wide to prove anything", output_names_[i]);
    }
  }
  return verdict;
}

Verdict Judge::judge_by_stored_outputs(size_t set, const Tensors& outputs) const {
  const std::optional<Tensors>& stored = case_.data[set].stored_outputs;
  if (!stored) return {.status = Status::inconclusive, .reason = "no outputs are stored, and " + why_no_oracle_};

  TensorTypes types;
  for (const Tensor& tensor : *stored) types.push_back(tensor.type());
  Verdict verdict = check_types(outputs, types).value_or(Verdict{});
  for (size_t i = 0; i < outputs.size() && verdict.status == Status::pass; ++i) {
    for (int64_t at = 0; at < outputs[i].size() && verdict.status == Status::pass; ++at) {
      if (is_close((*stored)[i], outputs[i], at)) continue;
      verdict.fail(Failure::value, describe_element(output_names_[i], {(*stored)[i]}, outputs[i], at));
    }
  }
  verdict.by_stored_outputs = true;
  return verdict;
}

std::optional<Verdict> Judge::check_stored_outputs() const {
  for (size_t set = 0; set < sets_.size(); ++set) {
    const std::optional<Tensors>& stored = case_.data[set].stored_outputs;
    if (!stored) continue;
    const auto disagreement = [&](const std::string& detail) {
      return Verdict::failed(Failure::stored_output, text("data set {} disagrees with the reference: {}", set, detail));
    };
    std::optional<Expectation> unrounded;
    if (has_rounded_outputs_)
      unrounded = expect(sets_[set].graph, case_.data[set].inputs, {.steps_from_outputs = false});
    const Expectation& expectation = unrounded ? *unrounded : sets_[set].expectation;
    if (const std::optional<Verdict> mismatch = check_types(*stored, types_of(expectation))) {
      return disagreement(mismatch->detail);
    }
    for (size_t i = 0; i < stored->size(); ++i) {
      const Expected& expected = expectation.outputs[i];
      const Tensor& tensor = (*stored)[i];
      for (int64_t at = 0; at < tensor.size(); ++at) {
        if (has_rounded_outputs_ ? is_rounding_of(expected, tensor, at)
                                 : is_close(tensor, expected.values, at) || is_within_budget(expected, tensor, at))
          continue;
        return disagreement(describe_element(output_names_[i], expected, tensor, at));
      }
    }
  }
  return std::nullopt;
}

Case Judge::with_stored_outputs() const {
  Case complete = case_;
  for (size_t set = 0; set < sets_.size(); ++set) {
    std::optional<Tensors>& stored = complete.data[set].stored_outputs;
    if (stored) continue;
    stored.emplace();
    for (const Expected& output : sets_[set].expectation.outputs) stored->push_back(output.values);
  }
  return complete;
}

}  // namespace assay
