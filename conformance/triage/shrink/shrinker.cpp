#include "conformance/triage/shrink/shrinker.h"

#include <algorithm>
#include <numeric>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/oracle/cutter.h"
#include "conformance/triage/shrink/fingerprint.h"

namespace assay::shrink {
namespace {

using reports::Status;
using reports::Verdict;

// An evaluation of a small case costs 1.
constexpr int64_t shrinking_effort = 800;
constexpr int64_t describing_effort = 200;
// Each further node brings its own settings and constants.
constexpr int64_t effort_per_node = 30;
constexpr int64_t crash_cost = 8;
constexpr int64_t hang_cost = 25;
constexpr int64_t measured_budget_factor = 8;
constexpr int64_t elements_per_cost = 50'000;
constexpr int64_t highest_size_cost = 12;
// The oracle takes many seconds for a real model, so a fault that needs hundreds of nodes gets about ten evaluations.
constexpr int64_t nodes_per_cost = 6;

// Past this, a graph has too many integers that must agree for any one of them to move.
constexpr size_t most_nodes_to_vary = most_cheap_nodes;
constexpr size_t most_nodes_to_grow = 12;
// Each is triaged in its turn.
constexpr size_t most_other_failures = 3;
// Each is run again at every move.
constexpr size_t most_fixes = 6;

// A step may make a tensor this much larger than any of the case that failed, as when a stride is left out.
constexpr int64_t most_growth = 3;
constexpr int64_t least_size_limit = 256;

constexpr size_t setting_kind_count = 8;
constexpr std::array<VariationKind, 11> all_kinds{opset_variations,   output_variations,    type_variations,
                                                  operand_variations, attribute_variations, binding_variations,
                                                  sign_variations,    value_variations,     extent_variations,
                                                  rank_variations,    element_variations};

int64_t cost_of(const Case& source, const Verdict& verdict) {
  const int64_t further_nodes = std::max<int64_t>(0, std::ssize(source.model->nodes) - most_cheap_nodes);
  const int64_t for_size =
      std::min(highest_size_cost, 1 + given_elements(source) / elements_per_cost) + further_nodes / nodes_per_cost;
  if (verdict.status == Status::timeout) return hang_cost;
  if (verdict.has_measured_budget) return measured_budget_factor * for_size;
  return verdict.status == Status::crash ? std::max(crash_cost, for_size) : for_size;
}

std::set<Shape> shapes_in(const Case& source) {
  const Graph graph = typed_graph(source);
  std::set<Shape> shapes;
  for (const LayerId id : graph.layers()) {
    for (const OutputSlot slot : graph.layer(id).sources()) {
      if (slot) shapes.insert(graph.type(slot).shape);
    }
  }
  return shapes;
}

// Ways to give `plainer` as many elements, or as long an axis, as the tensors that it has lost.
Variations growth_to_make_up(const Case& before, const Case& plainer, int64_t most_elements) {
  const std::set<Shape> left = shapes_in(plainer);
  int64_t most_left = 1;
  for (const Shape& shape : left) most_left = std::max(most_left, element_count(shape));
  std::set<int64_t> factors;
  for (const Shape& shape : shapes_in(before)) {
    if (left.contains(shape) || element_count(shape) <= most_incidental_extent) continue;
    factors.insert({ceil_div(element_count(shape), most_left), std::ranges::max(shape), 2});
  }
  Variations all;
  for (const int64_t factor : factors)
    std::ranges::move(enlargements(plainer, factor, most_elements), std::back_inserter(all));
  return all;
}

int64_t size_limit_for(const Case& source) {
  if (is_marked_invalid(source)) return std::max(least_size_limit, given_elements(source));
  int64_t limit = least_size_limit;
  for (size_t set = 0; set < (changes_shape(source) ? source.data.size() : 1); ++set) {
    limit = std::max(limit, most_growth * largest_tensor(typed_graph(source, set)));
  }
  return limit;
}

bool have_equal_constants(const Model& a, const Model& b) {
  return std::ranges::equal(a.initializers, b.initializers, [](const auto& first, const auto& second) {
    return std::ranges::equal(first.value.bytes(), second.value.bytes());
  });
}

int64_t effort_for_nodes(const Case& source) {
  const int64_t nodes = std::ssize(source.model->nodes);
  return nodes > most_cheap_nodes ? 0 : effort_per_node * (nodes - 1);
}

// Some kinds need the types of the graph, which a case that is invalid on purpose lacks.
Variations steps_of(VariationKind kind, const Case& source) {
  try {
    return kind(source);
  } catch (const Error&) {
    if (!is_marked_invalid(source)) throw;
    return {};
  }
}

Variations with_traits(const Case& source) {
  Variations all = constant_variations(source);
  std::ranges::move(fraction_variations(source), std::back_inserter(all));
  for (const VariationKind kind : all_kinds) {
    if (kind != element_variations) std::ranges::move(kind(source), std::back_inserter(all));
  }
  std::erase_if(all, [](const Variation& variation) { return !variation.removes; });
  return all;
}

}  // namespace

Shrinker::Shrinker(Failing failing, Target& target)
    : Shrinker(
          std::move(failing), [&target](const Case& source) { return shrink::observe(source, target); },
          shrinking_effort) {
  target_ = &target;
  effort_left_ += effort_for_nodes(smallest());
}

Shrinker::Shrinker(Failing failing, Experiment experiment, int64_t effort)
    : failing_(std::move(failing)),
      first_symptom_(failing_.symptom),
      names_(names_in(smallest())),
      experiment_(std::move(experiment)),
      most_elements_(size_limit_for(smallest())),
      effort_left_(effort) {
  symptoms_[fingerprint(smallest())] = failing_.symptom;
}

std::optional<Symptom> Shrinker::observe(const Case& source) { return observe(source, fingerprint(source)); }

std::optional<Symptom> Shrinker::observe(const Case& source, uint64_t hash) {
  if (const auto found = symptoms_.find(hash); found != symptoms_.end()) return found->second;
  if (effort_left_ <= 0) return std::nullopt;
  const std::optional<Symptom>& symptom = symptoms_[hash] = experiment_(source);
  effort_left_ -= cost_of(source, symptom ? symptom->verdict : Verdict{});
  return symptom;
}

std::optional<Verdict> Shrinker::evaluate(const Case& source) {
  const std::optional<Symptom> symptom = observe(source);
  return symptom ? std::optional(symptom->verdict) : std::nullopt;
}

bool Shrinker::still_fails(const Case& source) {
  const std::optional<Verdict> verdict = evaluate(source);
  return verdict && fail_alike(*verdict, failure());
}

bool Shrinker::has_the_symptom(const Failing& candidate, Step step) const {
  const Symptom& symptom = candidate.symptom;
  if (failing_.varies) return fail_alike(symptom.verdict, failure());
  Strings names = names_in(candidate.tried);
  names.insert(names.end(), names_.begin(), names_.end());
  if (is_like(symptom, first_symptom_, names)) return true;
  if (step != Step::subgraph || !can_cause(symptom, first_symptom_)) return false;
  // A slight error is in many a subgraph whose outputs are judged more closely than before.
  if (symptom.is_slight() && !first_symptom_.is_slight()) return false;
  return symptom.message.empty() || failing_.is_curable();
}

bool Shrinker::has_the_cure(const Failing& candidate) {
  if (target_ == nullptr || !failing_.cure) return true;
  // To crash once more at every step would double the cost of shrinking a kernel's crash.
  if (failing_.cure->empty() && failure().status != Status::fail) return true;
  effort_left_ -= cost_of(candidate.tried, {.has_measured_budget = candidate.symptom.verdict.has_measured_budget});
  const Strings& cure = *failing_.cure;
  const ExpectedCase expected_case(candidate.tried);
  if (!is_cured_by(cure, expected_case, *target_)) return false;
  const auto can_be_spared = [&](const std::string& name) {
    Strings others = cure;
    std::erase(others, name);
    return is_cured_by(others, expected_case, *target_);
  };
  return cure.size() < 2 || !needs_every_switch_ || std::ranges::none_of(cure, can_be_spared);
}

bool Shrinker::is_rewritten_graph() const { return failing_.is_curable() && smallest().model->nodes.size() > 1; }

std::vector<Shrinker::Fix> Shrinker::find_fixes() {
  std::vector<Fix> fixes;
  for (const VariationKind kind : {signedness_variations, order_variations, attribute_variations, sign_variations,
                                   value_variations, operand_variations}) {
    for (const Variation& step : kind(smallest())) {
      Fix fix{kind, step.change};
      if (step.change.empty() || fixes.size() == most_fixes || std::ranges::count(fixes, fix) > 0) continue;
      const std::optional<Case> edited = after(step);
      const std::optional<Verdict> verdict = edited ? evaluate(*edited) : std::nullopt;
      if (verdict && is_right(*verdict)) fixes.push_back(std::move(fix));
    }
  }
  return fixes;
}

bool Shrinker::has_the_fixes(const Case& candidate) {
  // The node that a fix edits may be gone.
  if (!fixes_ || candidate.ops() != smallest().ops() || candidate.model->nodes.size() < smallest().model->nodes.size())
    return true;
  return std::ranges::all_of(*fixes_, [&](const Fix& fix) {
    bool is_listed = false;
    for (const Variation& step : fix.first(candidate)) {
      if (step.change != fix.second) continue;
      is_listed = true;
      const std::optional<Case> edited = varied(candidate, step, most_elements_);
      const std::optional<Verdict> verdict = edited ? evaluate(*edited) : std::nullopt;
      if (!verdict || !reports::is_failure(verdict->status)) return true;
    }
    return !is_listed && std::ranges::count(fix.first(smallest()), fix.second, &Variation::change) == 0;
  });
}

void Shrinker::keep_other(Failing other) {
  // A bug fades as its inputs get plainer, and rounding errors come and go.
  if ((other.symptom.is_slight() && is_fainter(other.symptom, first_symptom_)) || other.symptom.is_borderline() ||
      failing_.varies)
    return;
  const auto is_same = [&](const Failing& kept) { return is_like(other.symptom, kept.symptom, names_); };
  if (other_failures_.size() == most_other_failures || std::ranges::any_of(other_failures_, is_same)) return;
  other.cure.reset();
  other_failures_.push_back(std::move(other));
}

bool Shrinker::adopt(Case candidate, Step step) {
  if (candidate.model->outputs.empty()) return false;
  const uint64_t hash = fingerprint(candidate);
  if (!complexity_) complexity_ = complexity_of(smallest());
  Complexity complexity = complexity_of(candidate);
  if (step == Step::renaming ? hash == fingerprint(smallest()) : !(complexity < *complexity_)) return false;
  std::optional<Symptom> symptom = observe(candidate, hash);
  if (!symptom || !reports::is_failure(symptom->verdict.status)) return false;
  Failing next{std::move(candidate), std::move(*symptom), failing_.cure, failing_.varies};
  // A repro must pass once the fault is fixed, as log(1) with its absolute budget never would.
  if (failing_.symptom.is_conclusive && !next.symptom.is_conclusive) return false;
  if (is_other_bug_ && is_other_bug_(next)) return false;
  const bool looks_alike = has_the_symptom(next, step);
  if (!looks_alike || !has_the_cure(next)) {
    // With the same message it is the same bug, and a second one that shows once the switches are off.
    if (!looks_alike || next.symptom.message.empty()) keep_other(std::move(next));
    return false;
  }
  if (step != Step::renaming && !has_the_fixes(next.tried)) return false;
  // A case that was only just wrong takes the order of the first clear error.
  if (step == Step::subgraph || first_symptom_.is_borderline()) first_symptom_ = next.symptom;
  // With a node gone, an edit may no longer break the pattern.
  if (complexity.nodes < complexity_->nodes) fixes_.reset();
  complexity_ = std::move(complexity);
  failing_ = std::move(next);
  return true;
}

void Shrinker::drop_nodes() {
  if (smallest().model->nodes.size() < 2 || effort_left_ <= 0 || is_marked_invalid(smallest())) return;
  std::vector<size_t> kept(smallest().model->nodes.size());
  std::iota(kept.begin(), kept.end(), 0);
  const Cutter cutter(smallest());
  const auto drop = [&](int64_t first, int64_t count) {
    if (count >= std::ssize(kept) || effort_left_ <= 0) return false;
    std::vector<size_t> rest = kept;
    rest.erase(rest.begin() + first, rest.begin() + first + count);
    if (!adopt(cutter.keep(rest), Step::subgraph)) return false;
    kept = std::move(rest);
    return true;
  };
  // The end goes first, so that of several wrong parts the earliest stays.
  for (int64_t count = (std::ssize(kept) + 1) / 2; count > 0; count /= 2) {
    while (drop(std::ssize(kept) - count, count) || drop(0, count)) {
    }
  }
  for (int64_t count = std::ssize(kept) / 2; count > 0; count /= 2) {
    for (int64_t first = std::ssize(kept) - count; first >= 0; first -= count) drop(first, count);
  }
}

bool Shrinker::descend(VariationKind kind) {
  if (smallest().model->nodes.size() > most_nodes_to_vary) return false;
  const bool keeps_constants = is_rewritten_graph();
  if (keeps_constants && kind == binding_variations) return false;
  if (keeps_constants && !fixes_) fixes_ = find_fixes();
  // A pass that overlooks an exponent may overlook the order of a Sub's operands too, and that is another bug.
  const auto changes_pattern = [&](const Case& candidate) {
    if (!keeps_constants) return false;
    if (kind == order_variations) return !have_equal_results(candidate, smallest());
    return (kind == value_variations || kind == element_variations) &&
           !have_equal_constants(*candidate.model, *smallest().model);
  };
  bool has_moved = false;
  Variations steps = steps_of(kind, smallest());
  for (size_t i = 0; i < steps.size() && effort_left_ > 0;) {
    std::optional<Case> candidate = after(steps[i]);
    if (candidate && !changes_pattern(*candidate) &&
        adopt(std::move(*candidate), kind == naming_variations ? Step::renaming : Step::simpler)) {
      has_moved = true;
      steps = steps_of(kind, smallest());
    } else {
      ++i;
    }
  }
  return has_moved;
}

bool Shrinker::drop_settings() {
  // Each evaluation of a real model's layer takes seconds.
  bool has_moved = given_elements(smallest()) > elements_per_cost && descend(extent_variations);
  has_moved = descend(subgraph_variations) || has_moved;
  for (const VariationKind kind : setting_kinds()) has_moved = descend(kind) || has_moved;
  return has_moved;
}

// A setting such as padding may be needed only because it makes a tensor large enough.
bool Shrinker::trade_setting_for_size() {
  if (is_marked_invalid(smallest()) || smallest().model->nodes.size() > most_nodes_to_grow) return false;
  if (elements_in(smallest()) <= most_incidental_extent) return false;
  for (const VariationKind kind : {output_variations, operand_variations, attribute_variations, sign_variations}) {
    for (const Variation& step : kind(smallest())) {
      const std::optional<Case> plainer = step.is_decisive() ? after(step) : std::nullopt;
      for (const Variation& growth : plainer ? growth_to_make_up(smallest(), *plainer, most_elements_) : Variations()) {
        std::optional<Case> larger = effort_left_ > 0 ? varied(*plainer, growth, most_elements_) : std::nullopt;
        if (larger && adopt(std::move(*larger))) return true;
      }
    }
  }
  return false;
}

void Shrinker::finish() {
  for (bool has_moved = true; has_moved && effort_left_ > 0;) {
    const size_t nodes = smallest().model->nodes.size();
    drop_nodes();
    descend(bypass_variations);
    has_moved = smallest().model->nodes.size() < nodes;
    // No switch cures a bug in the stand-in's own kernel, so this cannot slide into one.
    if (is_rewritten_graph()) has_moved = descend(stand_in_variations) || has_moved;
    has_moved = descend(subgraph_variations) || has_moved;
    has_moved = descend(order_variations) || has_moved;
    for (const VariationKind kind : all_kinds) {
      // Single elements are worth the evaluations only once there are few.
      if (kind != element_variations || !has_moved) has_moved = descend(kind) || has_moved;
    }
    has_moved = has_moved || trade_setting_for_size();
  }
  effort_left_ = std::max<int64_t>(effort_left_, 1);
  descend(naming_variations);
}

void Shrinker::update_cure() {
  if (target_ == nullptr || !failing_.is_curable()) return;
  failing_.cure = find_cure(ExpectedCase(smallest()), failure(), *target_);
}

std::vector<Shrinker::Passing> Shrinker::passing_neighbours() {
  std::vector<Passing> found;
  if (smallest().model->nodes.size() > most_nodes_to_vary) return found;
  effort_left_ = describing_effort + effort_for_nodes(smallest());
  for (Variation& variation : with_traits(smallest())) {
    std::optional<Case> neighbour = after(variation);
    const std::optional<Verdict> verdict = neighbour ? evaluate(*neighbour) : std::nullopt;
    if (verdict && is_right(*verdict)) found.push_back({std::move(variation), std::move(*neighbour)});
  }
  return found;
}

std::span<const VariationKind> setting_kinds() { return std::span(all_kinds).first(setting_kind_count); }

Traits traits_of(const Case& source) {
  Traits traits{{Trait{Trait::Kind::elements}, elements_in(source)}};
  if (source.model->nodes.size() > most_nodes_to_vary) return traits;
  for (const Variation& variation : with_traits(source)) {
    const HeldTrait& held = variation.removes.value();
    const auto note = [&](const Trait& trait) { traits[trait] = std::max(traits[trait], held.amount); };
    note(held.trait);
    // A value also counts as its attribute being given, and one axis as an extent of its tensor.
    if (held.trait.kind == Trait::Kind::setting) note(held.trait.without_value());
    if (held.trait.kind == Trait::Kind::axis_extent) note({Trait::Kind::extent, held.trait.op, held.trait.name});
  }
  return traits;
}

}  // namespace assay::shrink
