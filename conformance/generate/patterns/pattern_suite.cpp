#include "conformance/generate/patterns/pattern_suite.h"

#include <cmath>
#include <numbers>

#include "conformance/case/validation.h"
#include "conformance/generate/generator.h"
#include "conformance/generate/patterns/idiom_reader.h"
#include "conformance/generate/patterns/near_misses.h"
#include "conformance/generate/suites/op_mix.h"
#include "conformance/generate/suites/suites.h"
#include "engine/graph/export.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

constexpr int most_pattern_attempts = 200;
// After this many, the idiom is left as it is, and then its type and operator are given up too.
constexpr int most_near_miss_attempts = 12;
constexpr int most_vacuous_attempts = 24;

uint64_t hash_of(const PatternKey& key) { return mix(mix(mix(key.seed, "pattern"), key.idiom->name), key.index); }

const std::vector<std::string_view>& operators_on_floats() {
  static const std::vector<std::string_view> ops = [] {
    std::vector<std::string_view> found;
    for (const Generator* generator : graph_fillers()) {
      if (generator->dtypes.contains(DType::f32)) found.push_back(generator->op);
    }
    return found;
  }();
  return ops;
}

// Multiples of the golden ratio fill the interval evenly, so any run of indices meets the places in turn.
size_t turn_among(size_t count, const PatternKey& key) {
  const double start = Random(mix(key.seed, key.idiom->name)).unit();
  return static_cast<size_t>(std::fmod(start + static_cast<double>(key.index) * std::numbers::phi, 1) *
                             static_cast<double>(count));
}

OutputSlot add_everyday_layer(IdiomSite site, OutputSlot data) {
  const auto everyday = everyday_operators();
  const IdiomArguments arguments{{IdiomTensors{data}, std::string(everyday[site.draw.index(everyday.size())])}};
  return std::get<IdiomTensors>(call_in_idiom(site, "layer", arguments)).at(0);
}

// Some matchers take nothing that touches the model's outputs, as none would inside a real model.
OutputSlot followed_by_reader(const IdiomSite& site, OutputSlot result, bool is_in_graph) {
  const DType dtype = site.draft.graph.type(result).dtype;
  if (is_in_graph && is_float(dtype)) return add_everyday_layer(site, result);
  if (!site.draw.percent(35) || dtype == DType::boolean) return result;
  return site.draft.builder.add(*find_operator_by_key(site.draw.one_of({"Abs", "Transpose"})), {result});
}

Case draw_idiom(const PatternKey& key, Draw& draw, bool keeps_choices) {
  Draft draft(draw.seed());
  IdiomSite site{draft, draw, keeps_choices ? key.dtype() : DType::f32, keeps_choices ? key.any_op() : ""};
  // Some stand between drawn layers, which an optimiser may rewrite together with them.
  const bool is_in_graph = !key.idiom->takes_any_operator && draw.percent(10);
  if (is_in_graph) {
    Shape shape(draw.between(2, 4));
    for (int64_t& extent : shape) extent = draw.between(2, 4);
    site.data = add_everyday_layer(site, draft.feed(draft.sample({site.dtype, shape}, Values::normal())));
  }
  for (const OutputSlot result : build_idiom(*key.idiom, site))
    draft.expose(followed_by_reader(site, result, is_in_graph));
  if (site.data && draft.graph.consumers(site.data).empty()) draft.expose(site.data);
  if (draft.graph.outputs().empty()) throw InvalidGraph("idiom.empty", "it computes nothing");
  Case made = draft.finish(draw.percent(20) ? Operator::Listing::spelled : Operator::Listing::file);
  made.dtype = site.dtype;
  return made;
}

// Each matcher lists the operator versions that it takes, so no one opset reaches them all.
void rewrite_at_opset(Case& made, int64_t opset) {
  if (made.before_change) {
    made.before_change = [before_change = made.before_change, opset] {
      Case before = before_change();
      rewrite_at_opset(before, opset);
      return before;
    };
  }
  try {
    const Graph graph = typed_graph(made);
    const auto is_bound = [&](LayerId id) { return graph.tensor({id, 0}).value.has_value(); };
    if (std::ranges::none_of(graph.inputs(), is_bound)) made.model = export_at_opset(graph, opset);
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): that opset cannot express it.
  }
}

Case draw_pattern(const PatternKey& key, Draw& draw, int attempt) {
  Case made = draw_idiom(key, draw, attempt < 2 * most_near_miss_attempts);
  const int64_t changes = attempt >= most_near_miss_attempts
                              ? 0
                              : static_cast<int64_t>(draw.weighted({key.idiom->takes_any_operator ? 150 : 14, 72, 14}));
  for (int64_t change = 0; change < changes; ++change) {
    const std::vector<NearMiss> misses = near_misses_of(made);
    // Where its own turn gives nothing valid, another is drawn.
    std::optional<Case> changed;
    for (size_t tries = 0; !changed && tries < 4; ++tries) {
      const NearMiss& miss = misses[change + tries == 0 ? turn_among(misses.size(), key) : draw.index(misses.size())];
      changed = apply_near_miss(made, miss, draw);
      if (changed && change == 0) changed->variant = miss.kind;
    }
    if (changed) made = std::move(*changed);
  }
  if (draw.percent(55)) rewrite_at_opset(made, draw.one_of({13, 13, 14, 16, 17, 17, 18, 19, 20}));
  made.id = key.id();
  made.suite = suite_names[static_cast<size_t>(Suite::pattern)];
  return made;
}

}  // namespace

std::string PatternKey::id() const {
  return text("{}/{}/{}", suite_names[static_cast<size_t>(Suite::pattern)], idiom->name, index);
}

DType PatternKey::dtype() const {
  const int64_t percent = Random(hash_of(*this)).between(0, 99);
  return percent < 80 ? DType::f32 : percent < 90 ? DType::f16 : percent < 99 ? DType::f64 : DType::bf16;
}

std::string_view PatternKey::any_op() const {
  if (!idiom->takes_any_operator) return {};
  return operators_on_floats()[static_cast<size_t>(index) % operators_on_floats().size()];
}

int64_t default_case_count(const Idiom& idiom) {
  return idiom.takes_any_operator ? 2 * std::ssize(operators_on_floats())
                                  : std::clamp<int64_t>(10 * idiom.size, 40, 160);
}

std::unique_ptr<ExpectedCase> generate_pattern_case(const PatternKey& key) {
  std::string last_error;
  for (int attempt = 0; attempt < most_pattern_attempts; ++attempt) {
    try {
      Case made;
      Draw::run(mix(hash_of(key), attempt), [&](Draw& draw) { made = draw_pattern(key, draw, attempt); });
      auto expected_case = std::make_unique<ExpectedCase>(std::move(made));
      if (expected_case->graph() == nullptr) throw Unsupported(Why::other, expected_case->why_no_oracle());
      if (!expected_case->is_vacuous() || attempt >= most_vacuous_attempts) return expected_case;
    } catch (const InvalidGraph& error) {
      last_error = error.what();
    } catch (const Unsupported& error) {
      last_error = error.what();
    }
  }
  throw BadInput(
      text("{}: the idiom {} gives no valid case: {}", key.idiom->lines.front().place, key.idiom->name, last_error));
}

}  // namespace assay
