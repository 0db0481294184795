#include "conformance/triage/shrink/failing.h"

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/triage/shrink/repair.h"

namespace assay::shrink {
namespace {

using reports::Verdict;

// How many passes in a row show that a failure which comes by chance is gone: one that stays would have shown seven
// times. 0 if it is too rare to tell.
int runs_to_rule_out(const ExpectedCase& expected_case, const Verdict& failure, Target& target) {
  constexpr int sample = 16;
  constexpr int expected_failures = 7;
  int failures = 0;
  for (int run = 0; run < sample; ++run)
    failures += fail_alike(try_case(expected_case, target).verdict, failure) ? 1 : 0;
  return failures == 0 ? 0 : expected_failures * sample / failures;
}

}  // namespace

Case shrinkable_case(const ExpectedCase& expected_case) {
  Case made{.model = expected_case.source().model.whole()};
  for (const DataSet& set : expected_case.source().data) made.data.push_back({set.inputs});
  Model& model = made.model.edit();
  model.metadata.erase(std::string(computed_in_key));
  model.intermediates.clear();
  declare_outputs(made, output_types(*expected_case.graph()));
  return made;
}

int64_t elements_in(const Case& source) { return largest_tensor(typed_graph(source)); }

bool have_equal_results(const Case& a, const Case& b) {
  const auto results_of = [](Case source) {
    Model& model = source.model.edit();
    model.outputs.clear();
    for (const Model::Node& node : model.nodes) model.outputs.push_back({node.outputs.at(0)});
    return values_of(expect(typed_graph(source), source.data.at(0).inputs, {.with_budgets = false}));
  };
  try {
    return results_of(a) == results_of(b);
  } catch (const Error&) {
    return false;
  }
}

std::optional<Symptom> observe(const Case& source, Target& target) {
  std::optional<ExpectedCase> expected_case;
  try {
    expected_case.emplace(source);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (expected_case->graph() == nullptr && !expected_case->due_refusal()) return std::nullopt;
  return symptom_in(*expected_case, try_case(*expected_case, target));
}

void find_cure(Failing& failing, Target& target) {
  const Verdict& failure = failing.symptom.verdict;
  const bool is_of_values =
      failure.failed_with(reports::Failure::value) || failure.failed_with(reports::Failure::unstable);
  if (failing.cure || (target.info.switches.empty() && !is_of_values)) return;
  const ExpectedCase expected_case(failing.tried);
  if (is_of_values) {
    const Trial first = try_case(expected_case, target);
    failing.varies = !fail_alike(first.verdict, failure) || (first.verdict.detail != failure.detail &&
                                                             first.outputs != try_case(expected_case, target).outputs);
  }
  const int runs = failing.varies ? runs_to_rule_out(expected_case, failure, target) : 1;
  if (runs > 0) failing.cure = find_cure(expected_case, failure, target, runs);
}

}  // namespace assay::shrink
