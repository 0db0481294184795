// list-candidates SEED MUTANTS prints models with our validators' word on each, for onnx_agreement_test.py.
// A line holds, between tabs: id, the broken rule if any, "open" if ONNX leaves that rule open, the change, the
// message, the inferred outputs, and the model in hexadecimal.
#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "conformance/case/edits.h"
#include "conformance/generate/invalid/mutation.h"
#include "conformance/generate/invalid/search.h"
#include "conformance/generate/suites/suites.h"
#include "engine/base/limits.h"
#include "engine/graph/opsets.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

// ONNX's inference reads the values of initializers only.
Model with_small_inputs_fixed(const Case& candidate) {
  Model model = *candidate.model;
  model.inputs.clear();
  for (size_t i = 0; i < candidate.data[0].inputs.size(); ++i) {
    if (candidate.data[0].inputs[i].size() > 128) {
      model.inputs.push_back(candidate.model->inputs[i]);
    } else {
      model.initializers.push_back({candidate.model->inputs[i].name, candidate.data[0].inputs[i]});
    }
  }
  return model;
}

void print(const std::string& id, Case candidate, std::string_view change) {
  const Examination found = examine(candidate);
  const Violation violation = found.violation.value_or(Violation{});
  // A declaration must neither tell ONNX the answer nor be its cause to refuse.
  if (!violation.rule.ends_with(rules::declared_output.id)) undeclare_outputs(candidate);

  Strings types;
  for (const TensorType& type : found.outputs) types.push_back(text("[{},{}]", onnx_code(type.dtype), type.shape));
  std::string line = text("{}\t{}\t{}\t{}\t{}\t[{}]\t", id, violation.rule, violation.open ? "open" : "", change,
                          violation.message, join(types));
  constexpr std::string_view digits = "0123456789abcdef";
  for (const unsigned char byte : serialize_model(with_small_inputs_fixed(candidate))) {
    line += digits[byte >> 4];
    line += digits[byte & 15];
  }
  std::puts(line.c_str());
}

void print_suite(CaseKey key, int64_t count) {
  for (; key.index < count; ++key.index) {
    const std::unique_ptr<ExpectedCase> expected_case = generate_case(key);
    print(key.id(), expected_case->source(), expected_case->due_refusal() ? expected_case->due_refusal()->change : "");
  }
}

// Unlike the invalid suite's cases, these are not chosen by the validators, so they show what those wrongly accept.
void print_mutants(const Generator& generator, uint64_t seed, int64_t count) {
  Random random(mix(seed, generator.op));
  Case valid;
  Case donor;
  for (int64_t i = 0; i < count; ++i) {
    if (i % mutation_count == 0) {
      const DType dtype = CaseKey{seed, Suite::layer, &generator, i}.dtype();
      donor = std::exchange(valid, draw_valid_layer(generator, dtype, random.bits()));
    }
    Case mutant = valid;
    // We let an older opset have a newer one's types and attributes, so only the newest can be compared.
    mutant.model.edit().opsets[""] = newest_opset;
    const auto mutation = static_cast<Mutation>(i % mutation_count);
    if (mutation != Mutation::declared_output) undeclare_outputs(mutant);
    const std::optional<std::string> change = mutate(mutant, mutation, random, &donor);
    try {
      if (change) print(text("mutant/{}/{}", generator.op, i), mutant, *change);
    } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the validators give no word on it.
    } catch (const PastLimit&) {    // NOLINT(bugprone-empty-catch)
    }
  }
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  using namespace assay;
  if (argc != 3) return 2;
  const uint64_t seed = std::stoull(argv[1]);
  for (const Generator& generator : generators()) {
    if (rule_names(generator).empty()) continue;
    print_suite({seed, Suite::layer, &generator}, 6);
    for (const DType dtype : generator.dtypes.members()) {
      print(text("typed/{}/{}", generator.op, dtype), draw_valid_layer(generator, dtype, seed), "");
    }
    if (!suite_dtypes(Suite::graph, generator).empty()) print_suite({seed, Suite::graph, &generator}, 2);
    print_suite({seed, Suite::invalid, &generator}, default_case_count(Suite::invalid, generator));
    print_mutants(generator, seed, std::stoll(argv[2]));
  }
}
