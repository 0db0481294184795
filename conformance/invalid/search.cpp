#include "conformance/invalid/search.h"

#include <algorithm>

#include "conformance/invalid/mutation.h"
#include "conformance/invalid/refusal.h"
#include "engine/base/limits.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

constexpr int tries_per_round = 24;
// After these, a round also moves on to mutants that are still valid, and so reaches layers that no generator makes.
constexpr int plain_rounds = 12;

// Where to look for a breach of a rule, by its id. This only saves time: any other rule gets `shape_mutations`.
const std::vector<Mutation>& mutations_for(std::string_view id) {
  using enum Mutation;
  static const std::vector<Mutation> shape_mutations{
      extent,          extent, shared_extent,  rank,        element,      element,     attribute_value,
      attribute_value, graft,  attribute_form, input_count, output_count, element_type};
  static const std::map<std::string_view, std::vector<Mutation>> hints{
      {rules::input_count.id, {input_count}},
      {rules::output_count.id, {output_count}},
      {rules::input_type.id, {element_type}},
      {rules::attribute.id, {attribute_form, attribute_value}},
      {rules::declared_output.id, {declared_output}},
      {rules::size_overflow.id, {inflation, inflation, shared_extent, rank, element, attribute_value}},
  };
  const auto found = hints.find(id);
  return found == hints.end() ? shape_mutations : found->second;
}

bool is_small(const TensorTypes& types) {
  return std::ranges::all_of(types, [](const TensorType& type) { return type.size() <= most_mutated_elements; });
}

// An invalid layer has no true output types, but ONNX's format needs an element type and a rank. So that a runtime has
// no second cause to refuse, these are the valid layer's, and follow the first input where they were equal to its.
void declare_likely_outputs(Candidate& mutant, const Candidate& valid, const TensorTypes& valid_types) {
  const auto first_input = [](const Candidate& candidate) {
    const Strings& names = candidate.model.nodes.back().inputs;
    return names.empty() ? nullptr : candidate.find(names[0]);
  };
  const Tensor* before = first_input(valid);
  const Tensor* after = first_input(mutant);
  for (Model::Value& output : mutant.model.outputs) {
    const auto place = std::ranges::find(valid.model.outputs, output.name, &Model::Value::name);
    TensorType type = valid_types.at(place - valid.model.outputs.begin());
    if (before != nullptr && after != nullptr) {
      if (type.dtype == before->dtype()) type.dtype = after->dtype();
      if (type.rank() == before->shape().size()) type.shape = after->shape();
    }
    output.type = {type.dtype, std::vector<Dimension>(type.rank())};
  }
}

class Search {
 public:
  Search(std::string_view rule, uint64_t seed) : rule_(rule), id_(rule.substr(rule.find('.') + 1)), random_(seed) {}

  std::optional<Candidate> run(const Generator& generator, DType dtype, int most_rounds) {
    Candidate donor;
    for (int round = 0; round < most_rounds; ++round) {
      Candidate valid = draw_candidate(generator, dtype, random_.bits());
      if (std::optional<Candidate> found = try_around(valid, donor, round >= plain_rounds)) return found;
      donor = std::move(valid);
    }
    return std::nullopt;
  }

 private:
  std::optional<Candidate> try_around(Candidate valid, const Candidate& donor, bool may_wander) {
    const bool keeps_declarations = id_ == rules::declared_output.id;
    TensorTypes types;
    for (const Model::Value& output : valid.model.outputs) types.push_back(output.type.fixed().value());
    if (!keeps_declarations) valid.undeclare_outputs();

    const std::vector<Mutation>& mutations = mutations_for(id_);
    for (int tried = 0; tried < tries_per_round; ++tried) {
      Candidate mutant = valid;
      const Mutation mutation = mutations[random_.between(0, std::ssize(mutations) - 1)];
      const std::optional<std::string> change = mutate(mutant, mutation, random_, &donor);
      const std::optional<Examination> found = change ? examine_if_supported(mutant) : std::nullopt;
      if (!found) continue;
      if (!found->violation && may_wander && is_small(found->outputs)) {
        valid = std::move(mutant);
        types = found->outputs;
      } else if (found->violation && found->violation->rule == rule_) {
        if (!keeps_declarations) declare(mutant, *found, valid, types);
        mutant.model.metadata = {{std::string(invalid_rule_key), std::string(rule_)},
                                 {std::string(invalid_change_key), *change}};
        return mutant;
      }
    }
    return std::nullopt;
  }

  static void declare(Candidate& mutant, const Examination& found, const Candidate& valid, const TensorTypes& types) {
    if (found.outputs.empty()) declare_likely_outputs(mutant, valid, types);
    for (size_t i = 0; i < found.outputs.size(); ++i) {
      mutant.model.outputs[i].type = DeclaredType::exactly(found.outputs[i]);
    }
  }

  static std::optional<Examination> examine_if_supported(const Candidate& candidate) {
    try {
      return examine(candidate);
    } catch (const Unsupported&) {
      return std::nullopt;
    } catch (const PastLimit&) {
      return std::nullopt;
    }
  }

  std::string_view rule_;
  std::string_view id_;
  Random random_;
};

}  // namespace

Strings rule_names(const Generator& generator) {
  const auto op = std::ranges::find(catalog(), generator.op, &Operator::name);
  if (op == catalog().end()) return {};
  const Schema& schema = op->schema();
  Strings names;
  for (const Rule& rule : schema.all_rules()) names.push_back(schema.rule_name(rule.id));
  std::rotate(names.begin(), names.end() - std::ssize(schema.rules), names.end());
  return names;
}

Candidate draw_candidate(const Generator& generator, DType dtype, uint64_t seed) {
  Candidate candidate;
  Draw::run(seed, [&](Draw& draw) {
    Draft draft(draw.seed());
    Sketch sketch(draft, draw, dtype, SizeClass::tiny);
    generator.sketch(sketch);
    for (const OutputSlot result : sketch.results()) draft.expose(result);
    candidate = Candidate::of(draft.finish(Operator::Listing::file));
  });
  return candidate;
}

std::optional<Case> find_invalid_case(const Generator& generator, DType dtype, std::string_view rule, uint64_t seed,
                                      int most_rounds) {
  std::optional<Candidate> found = Search(rule, seed).run(generator, dtype, most_rounds);
  if (!found) return std::nullopt;
  Case made{.onnx = serialize_model(found->model), .data = {{std::move(found->inputs)}}};
  made.ops = list_op_types(made.onnx);
  return made;
}

}  // namespace assay
