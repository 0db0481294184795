#include "conformance/suites/suites.h"

#include <algorithm>

#include "conformance/invalid/search.h"
#include "conformance/suites/covering_table.h"
#include "conformance/suites/graph_growth.h"
#include "conformance/suites/op_mix.h"
#include "conformance/suites/single_layer.h"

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

Case draw_case(const CaseKey& key, uint64_t attempt) {
  const uint64_t seed = mix(hash_of(key), attempt);
  Random random(seed);
  Draft draft(random.bits());
  std::string variant;
  if (key.suite == Suite::layer) {
    const std::optional<LayerChoice> row = attempt < most_row_attempts ? row_of(key) : std::nullopt;
    variant = sketch_single_layer(draft, *key.generator, row.value_or(LayerChoice{seed, key.dtype()}));
  } else {
    // Optimisers match layers in their plainest forms, which sharp odds bring side by side.
    const Draw::Odds odds = random.between(0, 2) == 0 ? Draw::Odds::sharp : Draw::Odds::given;
    Draw::run(seed, [&](Draw& draw) { grow_graph(draft, draw, *key.generator, key.dtype()); }, odds);
  }

  // Some runtimes read an attribute that is spelled out differently from one that is left at its default.
  Case made = draft.finish(random.between(0, 4) == 0 ? Operator::Listing::spelled : Operator::Listing::file);
  made.variant = variant;
  return named(std::move(made), key);
}

}  // namespace

std::string CaseKey::id() const {
  return text("{}/{}/{}", suite_names[static_cast<size_t>(suite)], generator->op, index);
}

DType CaseKey::dtype() const {
  if (const std::optional<LayerChoice> row = row_of(*this)) return row->dtype;
  const DTypeSet allowed = suite_dtypes(suite, *generator);
  // A runtime that lacks the element type would refuse for that, so each rule is first tried on the common one.
  if (suite == Suite::invalid && allowed.contains(DType::f32) && index < std::ssize(rule_names(*generator))) {
    return DType::f32;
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
  // Along a chain of integer layers nothing would keep the values from overflowing, which ONNX leaves open.
  const DTypeSet floats = generator.dtypes & dtypes::floats;
  return suite == Suite::graph && !floats.empty() ? floats : generator.dtypes;
}

int64_t default_case_count(Suite suite, const Generator& generator) {
  if (suite == Suite::invalid) return std::ssize(rule_names(generator));
  if (suite == Suite::layer) return generator.default_cases;
  return std::ranges::count(everyday_operators(), generator.op) > 0 ? 12 : 4;
}

std::unique_ptr<Judge> generate_case(const CaseKey& key) {
  if (key.suite == Suite::invalid) return std::make_unique<Judge>(draw_invalid_case(key));
  std::unique_ptr<Judge> judge;
  for (uint64_t attempt = 0; attempt < most_attempts && (!judge || judge->is_vacuous()); ++attempt) {
    judge = std::make_unique<Judge>(draw_case(key, attempt));
  }
  return judge;
}

}  // namespace assay
