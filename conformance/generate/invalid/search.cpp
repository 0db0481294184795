#include "conformance/generate/invalid/search.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/generate/invalid/mutation.h"
#include "conformance/oracle/refusal.h"
#include "engine/base/limits.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

constexpr int tries_per_round = 24;
// After these, a round also moves on to mutants that are still valid, and so reaches layers that no generator makes.
constexpr int plain_rounds = 12;
constexpr int64_t first_rare_opset = 28;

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
void declare_likely_outputs(Case& mutant, const Case& valid, const TensorTypes& valid_types) {
  const auto first_input = [](const Case& layer) {
    const Strings& names = layer.model->nodes.back().inputs;
    return names.empty() ? nullptr : find_given(layer, names[0]);
  };
  const Tensor* before = first_input(valid);
  const Tensor* after = first_input(mutant);
  for (Model::Value& output : mutant.model.edit().outputs) {
    const auto place = std::ranges::find(valid.model->outputs, output.name, &Model::Value::name);
    TensorType type = valid_types.at(place - valid.model->outputs.begin());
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

  std::optional<Case> run(const Generator& generator, DType dtype, int most_rounds) {
    Case donor;
    for (int round = 0; round < most_rounds; ++round) {
      Case valid = draw_widely_readable(generator, dtype);
      if (std::optional<Case> found = try_around(valid, donor, round >= plain_rounds)) return found;
      donor = std::move(valid);
    }
    return std::nullopt;
  }

 private:
  // A runtime that lacks the newest opsets would refuse their layers whatever the fault, so those are drawn again.
  Case draw_widely_readable(const Generator& generator, DType dtype) {
    const auto opset_of = [](const Case& layer) { return layer.model->opsets.at(""); };
    Case oldest = draw_valid_layer(generator, dtype, random_.bits());
    for (int redraws = 0; redraws < 3 && opset_of(oldest) >= first_rare_opset; ++redraws) {
      Case other = draw_valid_layer(generator, dtype, random_.bits());
      if (opset_of(other) < opset_of(oldest)) oldest = std::move(other);
    }
    return oldest;
  }

  std::optional<Case> try_around(Case valid, const Case& donor, bool may_wander) {
    const bool keeps_declarations = id_ == rules::declared_output.id;
    TensorTypes types;
    for (const Model::Value& output : valid.model->outputs) types.push_back(output.type.fixed().value());
    if (!keeps_declarations) undeclare_outputs(valid);

    const std::vector<Mutation>& mutations = mutations_for(id_);
    for (int tried = 0; tried < tries_per_round; ++tried) {
      Case mutant = valid;
      const Mutation mutation = mutations[random_.between(0, std::ssize(mutations) - 1)];
      const std::optional<std::string> change = mutate(mutant, mutation, random_, &donor);
      const std::optional<Examination> found = change ? examine_if_supported(mutant) : std::nullopt;
      if (!found) continue;
      if (!found->violation && may_wander && is_small(found->outputs)) {
        valid = std::move(mutant);
        types = found->outputs;
      } else if (found->violation && found->violation->rule == rule_) {
        if (!keeps_declarations) declare(mutant, *found, valid, types);
        mutant.model.edit().metadata = {{std::string(invalid_rule_key), std::string(rule_)},
                                        {std::string(invalid_change_key), *change}};
        return mutant;
      }
    }
    return std::nullopt;
  }

  static void declare(Case& mutant, const Examination& found, const Case& valid, const TensorTypes& types) {
    if (found.outputs.empty()) declare_likely_outputs(mutant, valid, types);
    for (size_t i = 0; i < found.outputs.size(); ++i) {
      mutant.model.edit().outputs[i].type = DeclaredType::exactly(found.outputs[i]);
    }
  }

  static std::optional<Examination> examine_if_supported(const Case& layer) {
    try {
      return examine(layer);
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
  const Operator* op = find_operator_by_key(generator.op);
  if (op == nullptr) return {};
  const Schema& schema = op->schema();
  Strings names;
  for (const Rule& rule : schema.all_rules()) names.push_back(schema.rule_name(rule.id));
  std::rotate(names.begin(), names.end() - std::ssize(schema.rules), names.end());
  return names;
}

Case draw_valid_layer(const Generator& generator, DType dtype, uint64_t seed) {
  Case layer;
  Draw::run(seed, [&](Draw& draw) {
    Draft draft(draw.seed());
    LayerBuilder layer_builder(draft, draw, dtype, SizeClass::tiny);
    generator.add_layer(layer_builder);
    for (const OutputSlot result : layer_builder.results()) draft.expose(result);
    layer = draft.finish(Operator::Listing::file);
  });
  layer.data.resize(1);
  return layer;
}

std::optional<Case> find_invalid_case(const Generator& generator, DType dtype, std::string_view rule, uint64_t seed,
                                      int most_rounds) {
  return Search(rule, seed).run(generator, dtype, most_rounds);
}

}  // namespace assay
