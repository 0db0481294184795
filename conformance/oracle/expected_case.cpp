#include "conformance/oracle/expected_case.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/oracle/comparison.h"
#include "conformance/oracle/memory_need.h"
#include "conformance/oracle/open_rules.h"
#include "conformance/oracle/random_outputs.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/graph/opsets.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

}  // namespace

ExpectedCase::ExpectedCase(Case source, OpenRules open_rules) : case_(std::move(source)) {
  if (case_.unreadable) return;
  try {
    build_oracle(case_.model.whole(), open_rules);
  } catch (const Unsupported& error) {
    sets_.clear();
    std::erase_if(doubts_, [](const Doubt& doubt) { return doubt.kind != Doubt::Kind::open_rule; });
    why_no_oracle_ = error.what();
    if (case_.has_guessed_inputs) {
      doubts_.push_back(
          {Doubt::Kind::guessed_inputs, "Assay guessed the inputs, which --dim, --range and --input choose"});
    }
  }
  if (std::ranges::none_of(case_.data, &DataSet::has_stored_outputs)) return;
  const PartialModel partial = case_.model.outline();
  stored_ = StoredOutputs(partial, case_);
  output_names_.clear();
  for (const PartialModel::Port& output : partial.outputs) output_names_.push_back(output.name);
  // Outputs that were stored under the newer opset show that it means the same here.
  if (!doubts_.empty() && std::ranges::all_of(case_.data, &DataSet::has_stored_outputs) && !check_stored_outputs()) {
    std::erase_if(doubts_, [](const Doubt& doubt) { return doubt.kind == Doubt::Kind::unknown_opset; });
  }
}

void ExpectedCase::build_oracle(const Model& model, OpenRules open_rules) {
  for (const Model::Value& output : model.outputs) output_names_.push_back(output.name);
  has_rounded_outputs_ =
      model.metadata.contains(computed_in_key) && model.metadata.find(computed_in_key)->second == "float64";
  due_refusal_ = DueRefusal::of(case_);
  if (due_refusal_) {
    case_.suite = reports::invalid_suite;
    case_.variant = due_refusal_->violation.rule;
    return;
  }
  const std::optional<int64_t> opset = unknown_opset(model);
  const std::string newer =
      opset ? text("opset {} is newer than Assay knows, and was read as opset {}", *opset, newest_opset) : "";
  if (opset) doubts_.push_back({Doubt::Kind::unknown_opset, newer});
  try {
    const Graph untyped = import_model(model);
    for (const DataSet& data : case_.data) {
      Graph typed = untyped;
      infer_types(typed, data.inputs, reference::evaluate);
      require_enough_memory(typed, case_.data.size());
      const ExpectedOutputs& set = sets_.emplace_back(std::move(typed), data.inputs, output_names_,
                                                      model.metadata.contains(independent_operands_key));
      if (const std::optional<std::string>& layer = set.expectation().undefined_layer) {
        doubts_.push_back({Doubt::Kind::undefined_result, text("ONNX does not define {} for these inputs", *layer)});
      }
      if (const std::optional<std::string> layer = find_hidden_draws(set.graph())) {
        doubts_.push_back({Doubt::Kind::hidden_draws, text("{} draws random numbers that no output shows", *layer)});
      }
      if (set.expectation().has_close_call) {
        doubts_.push_back(
            {Doubt::Kind::close_call, "rounding or a tie may decide a branch, or which elements are selected"});
      }
      if (auto stale = find_stale_shape(model, set.graph())) doubts_.push_back({Doubt::Kind::stale_shape, *stale});
    }
  } catch (const InvalidGraph& error) {
    const OpenRule* open = open_rules == OpenRules::tolerate ? find_excusing_rule(error) : nullptr;
    if (open != nullptr) {
      doubts_.push_back({Doubt::Kind::open_rule, std::string(open->reason)});
      throw Unsupported(Why::other, text("{}; {}", error.what(), open->reason));
    }
    if (!opset) throw;
    throw Unsupported(Why::op, text("{}, which does not allow this: {}", newer, error.what()));
  }
}

bool ExpectedCase::is_vacuous() const { return std::ranges::any_of(sets_, &ExpectedOutputs::is_vacuous); }

Verdict ExpectedCase::judge(size_t set, const Tensors& outputs, std::optional<std::byte> poison,
                            const LowerPrecision* declared) const {
  const DataSet& data = case_.data[set];
  if (sets_.empty()) return data.stored_outputs ? stored_.judge(data, outputs) : without_any_outputs();
  Verdict verdict = sets_[set].judge(outputs, poison, declared);
  // Stored outputs were not computed at a lower precision.
  if (!data.stored_outputs || (declared != nullptr && verdict.status == Status::pass)) return verdict;
  return weigh_stored_outputs(set, outputs, std::move(verdict));
}

Verdict ExpectedCase::judge_encoded(size_t set, const Strings& outputs) const {
  const DataSet& data = case_.data[set];
  return data.encoded_outputs ? stored_.judge_encoded(data, outputs) : without_any_outputs();
}

std::optional<Verdict> ExpectedCase::judge_types(size_t set, const TensorTypes& types) const {
  if (!sets_.empty()) return compare_types(output_names_, types_of(sets_[set].expectation()), types);
  const std::optional<Tensors>& stored = case_.data[set].stored_outputs;
  return stored ? compare_types(output_names_, types_of(*stored), types) : std::nullopt;
}

Verdict ExpectedCase::unless_doubted(const Verdict& verdict) const {
  const auto doubt = std::ranges::find_if(doubts_, [&](const Doubt& entry) { return entry.explains(verdict); });
  return doubt == doubts_.end() ? verdict : doubt->excuse(verdict);
}

Verdict ExpectedCase::without_any_outputs() const {
  return {.status = Status::inconclusive, .reason = "no outputs are stored, and " + why_no_oracle_};
}

// Stored outputs decide what the oracle cannot, and a test's own tolerance may demand more than the budget. They never
// excuse an error that is outside the budget.
Verdict ExpectedCase::weigh_stored_outputs(size_t set, const Tensors& outputs, Verdict by_oracle) const {
  const DataSet& data = case_.data[set];
  Verdict by_stored = stored_.judge(data, outputs);
  if (by_stored.status == Status::pass) {
    by_stored.arithmetic = by_oracle.arithmetic;
    return unless_doubted(by_oracle).status == Status::inconclusive ? by_stored : by_oracle;
  }
  if (by_oracle.status != Status::pass || has_rounded_outputs_) return by_oracle;
  // The oracle's values are not rounded between layers. A tolerance that a run which stores each layer's result must
  // miss, as in Log(ReduceSum(Exp(x))) near 0, is no fault of a backend.
  const Expectation by_layers = expect(sets_[set].graph(), data.inputs, {.with_budgets = false});
  if (stored_.judge(data, values_of(by_layers)).status != Status::pass) return by_oracle;
  const Tolerance tolerance = case_.tolerance.value_or(Tolerance{});
  by_stored.detail =
      text("{}: within Assay's budget, but not within rtol={:g} and atol={:g} of the stored output, which {} demands",
           by_stored.detail, tolerance.relative, tolerance.absolute,
           case_.tolerance ? "the test's data.json" : "ONNX's test runner");
  if (case_.tolerance) return by_stored;
  by_oracle.detail = by_stored.detail;
  return by_oracle;
}

std::optional<std::string> ExpectedCase::find_disagreement(const Expectation& expectation,
                                                           const Tensors& stored) const {
  if (const std::optional<Verdict> mismatch = compare_types(output_names_, types_of(expectation), types_of(stored)))
    return mismatch->detail;
  const Tolerance tolerance = case_.tolerance.value_or(Tolerance{});
  for (size_t i = 0; i < stored.size(); ++i) {
    const Expected& expected = expectation.outputs[i];
    for (int64_t at = 0; at < stored[i].size(); ++at) {
      const bool agrees = has_rounded_outputs_ ? is_rounding_of(expected, stored[i], at)
                                               : is_close(stored[i], expected.values, at, tolerance) ||
                                                     is_within_budget(expected, stored[i], at);
      if (!agrees) return describe_element(output_names_[i], expected, stored[i], at);
    }
  }
  return std::nullopt;
}

std::optional<Verdict> ExpectedCase::check_stored_outputs() const {
  for (size_t set = 0; set < sets_.size(); ++set) {
    const DataSet& data = case_.data[set];
    if (!data.stored_outputs) continue;
    const Expectation expectation = draws_at_random(sets_[set].graph())
                                        ? expect(sets_[set].graph(), data.inputs, {.observed = *data.stored_outputs})
                                        : sets_[set].expectation();
    const std::optional<std::string> disagreement =
        has_rounded_outputs_ ? find_disagreement(expect(sets_[set].graph(), data.inputs, {.steps_from_outputs = false}),
                                                 *data.stored_outputs)
                             : find_disagreement(expectation, *data.stored_outputs);
    const auto fits = [&](const Expectation& other) { return !find_disagreement(other, *data.stored_outputs); };
    if (!disagreement || (!has_rounded_outputs_ && sets_[set].holds_by_convention(fits))) continue;
    return Verdict::failed(Failure::stored_output,
                           text("data set {} disagrees with the reference: {}", set, *disagreement));
  }
  return std::nullopt;
}

Case ExpectedCase::with_stored_outputs() const {
  Case complete = case_;
  for (size_t set = 0; set < sets_.size(); ++set) {
    std::optional<Tensors>& stored = complete.data[set].stored_outputs;
    if (!stored) stored = values_of(sets_[set].expectation());
  }
  return complete;
}

}  // namespace assay
