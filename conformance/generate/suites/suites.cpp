#include "conformance/generate/suites/suites.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/generate/invalid/search.h"
#include "conformance/generate/suites/covering_table.h"
#include "conformance/generate/suites/exported_forms.h"
#include "conformance/generate/suites/graph_growth.h"
#include "conformance/generate/suites/op_mix.h"
#include "conformance/generate/suites/open_shapes.h"
#include "conformance/generate/suites/single_layer.h"
#include "engine/ops/catalog.h"
#include "engine/ops/random_draw.h"

namespace assay {
namespace {

constexpr uint64_t most_attempts = 8;
// A row of the covering table gets other values this often before its layer is given up.
constexpr uint64_t most_row_attempts = 3;

uint64_t hash_of(const CaseKey& key) {
  return mix(mix(mix(key.seed, suite_names[static_cast<size_t>(key.suite)]), key.generator->op), key.index);
}

Case named(Case made, const CaseKey& key) {
  made.id = key.id();
  made.suite = suite_names[static_cast<size_t>(key.suite)];
  made.op = key.generator->op;
  made.dtype = key.dtype();
  return made;
}

// A rule that is out of the search's reach from this element type yields its turn to the next.
Case draw_invalid_case(const CaseKey& key) {
  const Strings rules = rule_names(*key.generator);
  for (size_t turn = 0; turn < rules.size(); ++turn) {
    const std::string& rule = rules[(key.index + turn) % rules.size()];
    std::optional<Case> made = find_invalid_case(*key.generator, key.dtype(), rule, hash_of(key));
    if (made) return named(std::move(*made), key);
  }
  throw std::logic_error("no rule could be broken");
}

std::optional<LayerChoice> row_of(const CaseKey& key) {
  return key.suite == Suite::layer ? covering_row(key.seed, *key.generator, key.index) : std::nullopt;
}

// Past the default count, every other layer is a plain one, with at most a feature or two that are unusual.
LayerChoice layer_choice(const CaseKey& key, uint64_t attempt) {
  const bool is_plain = key.index >= key.generator->default_cases && key.index % 2 == 0;
  const std::optional<LayerChoice> row = attempt < most_row_attempts ? row_of(key) : std::nullopt;
  return row.value_or(LayerChoice{.seed = mix(hash_of(key), attempt),
                                  .dtype = key.dtype(),
                                  .odds = is_plain ? Draw::Odds::sharp : Draw::Odds::given});
}

// Besides the plain cases, some have symbolic dimensions, and some graphs have model-local functions.
enum class CaseForm { plain, symbolic, functions };

CaseForm form_of(const CaseKey& key) {
  // A custom layer declares its own shapes, and has its own function.
  if (find_operator_by_key(key.generator->op) == nullptr) return CaseForm::plain;
  if (key.suite == Suite::layer) return key.index % 12 == 11 ? CaseForm::symbolic : CaseForm::plain;
  if (key.index % 5 != 4) return CaseForm::plain;
  return key.index % 15 == 14 ? CaseForm::functions : CaseForm::symbolic;
}

// A case whose shapes cannot change stays as it is.
Case with_symbols(Case made, Suite suite, Random& random) {
  if (suite == Suite::graph) compute_shapes(made, random);
  std::optional<Case> open = with_open_shapes(made, random);
  if (!open) return made;
  if (open->variant.empty()) open->variant = "symbolic";
  return std::move(*open);
}

Case draw_case(const CaseKey& key, uint64_t attempt, CaseForm form) {
  const uint64_t seed = mix(hash_of(key), attempt);
  Random random(seed);
  Draft draft(random.bits());
  std::string variant;
  if (key.suite == Suite::layer) {
    variant = draw_single_layer(draft, *key.generator, layer_choice(key, attempt));
  } else {
    // Optimisers match layers in their plainest forms, which sharp odds bring side by side.
    const Draw::Odds odds = random.between(0, 2) == 0 ? Draw::Odds::sharp : Draw::Odds::given;
    // In a long graph, nearly every extent is tied to some constant or attribute.
    const auto nodes = form == CaseForm::symbolic ? std::optional<size_t>(random.between(2, 7)) : std::nullopt;
    Draw::run(seed, [&](Draw& draw) { grow_graph(draft, draw, *key.generator, key.dtype(), nodes); }, odds);
  }

  // Some runtimes read an attribute that is spelled out differently from one that is left at its default.
  Case made = draft.finish(random.between(0, 4) == 0 ? Operator::Listing::spelled : Operator::Listing::file);
  made.variant = variant;
  if (has_data_dependent_shapes(made)) declare_outputs(made);
  if (form == CaseForm::symbolic) made = with_symbols(std::move(made), key.suite, random);
  if (form == CaseForm::functions) move_into_functions(made, random);
  return named(std::move(made), key);
}

std::unique_ptr<ExpectedCase> draw_expected_case(const CaseKey& key, uint64_t attempt) {
  const CaseForm form = form_of(key);
  try {
    return std::make_unique<ExpectedCase>(draw_case(key, attempt, form));
  } catch (const InvalidGraph&) {
    if (form != CaseForm::symbolic) throw;
    // At another shape, a computed index has left its range.
    return std::make_unique<ExpectedCase>(draw_case(key, attempt, CaseForm::plain));
  }
}

}  // namespace

std::string CaseKey::id() const {
  return text("{}/{}/{}", suite_names[static_cast<size_t>(suite)], generator->op, index);
}

DType CaseKey::dtype() const {
  if (const std::optional<LayerChoice> row = row_of(*this)) return row->dtype;
  const DTypeSet allowed = suite_dtypes(suite, *generator);
  // A runtime that lacks the element type would refuse for that, so each rule is first tried on the common one.
  if (suite == Suite::invalid && index < std::ssize(rule_names(*generator))) {
    if (allowed.contains(DType::f32)) return DType::f32;
    if (allowed.contains(DType::i64)) return DType::i64;
  }
  Random random(hash_of(*this));
  // Most of what backends run is f32. The more other types an operator takes, the more cases they get.
  const std::vector<DType> members = allowed.members();
  const int64_t f32_share = members.size() > 4 ? 55 : 72;
  if (allowed.contains(DType::f32) && random.between(0, 99) < f32_share) return DType::f32;
  return members[random.between(0, std::ssize(members) - 1)];
}

DTypeSet suite_dtypes(Suite suite, const Generator& generator) {
  if (suite == Suite::invalid && rule_names(generator).empty()) return {};
  // A graph is grown by the values of its layers, and random ones are not known until the backend has run.
  const Operator* op = find_operator_by_key(generator.op);
  if (suite == Suite::graph && op != nullptr && op->is<ops::RandomDraw>()) return {};
  // Along a chain of integer layers nothing would keep the values from overflowing, which ONNX leaves open.
  const DTypeSet floats = generator.dtypes & dtypes::floats;
  if (suite == Suite::graph && !floats.empty()) return floats;
  // A runtime that lacks a low-bit type would refuse a graph or an invalid layer for that alone.
  return suite == Suite::layer ? generator.dtypes : generator.dtypes & dtypes::all;
}

int64_t default_case_count(Suite suite, const Generator& generator) {
  if (suite == Suite::invalid) return std::ssize(rule_names(generator));
  if (suite == Suite::layer) return generator.default_cases;
  return std::ranges::count(everyday_operators(), generator.op) > 0 ? 15 : 5;
}

Features foresee_features(const CaseKey& key) {
  Draft draft(std::nullopt);
  Case outline = named({.variant = draw_single_layer(draft, *key.generator, layer_choice(key, 0))}, key);
  if (outline.variant.empty() && form_of(key) == CaseForm::symbolic) outline.variant = "symbolic";
  return features_of(outline, &draft.graph);
}

std::unique_ptr<ExpectedCase> generate_case(const CaseKey& key) {
  if (key.suite == Suite::invalid) return std::make_unique<ExpectedCase>(draw_invalid_case(key));
  std::unique_ptr<ExpectedCase> expected_case;
  for (uint64_t attempt = 0; attempt < most_attempts && (!expected_case || expected_case->is_vacuous()); ++attempt) {
    expected_case = draw_expected_case(key, attempt);
  }
  return expected_case;
}

}  // namespace assay
