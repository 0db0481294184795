#include "conformance/shrink/shrinker.h"

#include <algorithm>
#include <numeric>

#include "conformance/case/case_folder.h"
#include "conformance/specimen/subgraph.h"
#include "engine/graph/export.h"

namespace assay::shrink {
namespace {

using reports::Status;
using reports::Verdict;

// An evaluation of a small case costs 1.
constexpr int64_t shrinking_effort = 800;
constexpr int64_t describing_effort = 200;
constexpr int64_t crash_cost = 8;
constexpr int64_t hang_cost = 25;
constexpr int64_t elements_per_cost = 50'000;
constexpr int64_t highest_size_cost = 12;

// Past this, a graph has too many integers that must agree for any one of them to move.
constexpr size_t most_nodes_to_vary = 12;

// Older opsets have other names for the same settings, which would give one fault two findings.
void upgrade(Specimen& specimen) {
  Model model = export_graph(specimen.typed_graph());
  std::erase_if(specimen.leaves, [](const Leaf& leaf) { return leaf.is_constant; });
  for (const auto& [name, value] : model.initializers) specimen.leaves.push_back({name, {value}, true});
  specimen.model = {
      .opsets = model.opsets, .nodes = model.nodes, .metadata = specimen.model.metadata, .functions = model.functions};
  for (const Model::Value& output : model.outputs) specimen.model.outputs.push_back({output.name});
}

Variations opset_variations(const Specimen& specimen) {
  const auto opset = specimen.model.opsets.find(onnx_domain);
  if (opset == specimen.model.opsets.end() || opset->second >= canonical_opset) return {};
  return {{{text("an opset before {}", canonical_opset), true}, text("the opset is {}", canonical_opset), upgrade}};
}

constexpr size_t setting_kind_count = 8;
constexpr std::array<VariationKind, 11> all_kinds{opset_variations,   output_variations,    type_variations,
                                                  operand_variations, attribute_variations, binding_variations,
                                                  sign_variations,    value_variations,     extent_variations,
                                                  rank_variations,    element_variations};

int64_t cost_of(const Specimen& specimen, const Verdict& verdict) {
  const int64_t for_size = std::min(highest_size_cost, 1 + specimen.leaf_elements() / elements_per_cost);
  if (verdict.status == Status::timeout) return hang_cost;
  return verdict.status == Status::crash ? std::max(crash_cost, for_size) : for_size;
}

// Whether another fault in an earlier layer could be behind it.
bool can_spread(const Verdict& verdict) {
  using enum reports::Failure;
  return std::ranges::any_of(std::array{value, shape, type, unwritten, unstable, claimed_then_failed},
                             [&](reports::Failure failure) { return verdict.failed_with(failure); });
}

std::set<Shape> shapes_in(const Specimen& specimen) {
  const Graph graph = specimen.typed_graph();
  std::set<Shape> shapes;
  for (const LayerId id : graph.layers()) {
    for (const OutputSlot source : graph.layer(id).sources()) {
      if (source) shapes.insert(graph.type(source).shape);
    }
  }
  return shapes;
}

// Ways to give `plainer` as many elements, or as long an axis, as the tensors that it has lost.
Variations growth_to_make_up(const Specimen& before, const Specimen& plainer) {
  const std::set<Shape> left = shapes_in(plainer);
  int64_t most_left = 1;
  for (const Shape& shape : left) most_left = std::max(most_left, element_count(shape));
  std::set<int64_t> factors;
  for (const Shape& shape : shapes_in(before)) {
    if (left.contains(shape) || element_count(shape) <= most_incidental_extent) continue;
    factors.insert({ceil_div(element_count(shape), most_left), std::ranges::max(shape), 2});
  }
  Variations all;
  for (const int64_t factor : factors) std::ranges::move(enlargements(plainer, factor), std::back_inserter(all));
  return all;
}

std::optional<Case> valid_case(const Specimen& specimen) {
  try {
    return specimen.to_case();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::unique_ptr<Judge> judge_of(Case made) {
  try {
    auto judge = std::make_unique<Judge>(std::move(made));
    return judge->graph() != nullptr ? std::move(judge) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

Variations with_traits(const Specimen& specimen) {
  Variations all = constant_variations(specimen);
  for (const VariationKind kind : all_kinds) {
    if (kind != element_variations) std::ranges::move(kind(specimen), std::back_inserter(all));
  }
  std::erase_if(all, [](const Variation& variation) { return variation.removes.name.empty(); });
  return all;
}

}  // namespace

Shrinker::Shrinker(const Judge& failed, Verdict failure, Target& target)
    : smallest_(Specimen::of(failed)),
      failure_(std::move(failure)),
      target_(target),
      effort_left_(shrinking_effort),
      is_conclusive_(!failed.is_vacuous()) {
  const uint64_t hash = content_hash(smallest_.to_case());
  verdicts_[hash] = failure_;
  left_behind_.insert(hash);
}

std::optional<Verdict> Shrinker::evaluate(const Specimen& specimen) {
  std::optional<Case> made = valid_case(specimen);
  if (!made) return std::nullopt;
  const uint64_t hash = content_hash(*made);
  if (const auto found = verdicts_.find(hash); found != verdicts_.end()) return found->second;
  if (effort_left_ <= 0) return std::nullopt;
  std::optional<Verdict>& verdict = verdicts_[hash];
  if (const std::unique_ptr<Judge> judge = judge_of(std::move(*made))) {
    verdict = try_case(*judge, target_).verdict;
    if (judge->is_vacuous()) vacuous_.insert(hash);
  }
  effort_left_ -= cost_of(specimen, verdict.value_or(Verdict{}));
  return verdict;
}

bool Shrinker::still_fails(const Specimen& specimen) {
  const std::optional<Verdict> verdict = evaluate(specimen);
  return verdict && fail_alike(*verdict, failure_);
}

bool Shrinker::adopt(Specimen candidate) {
  const std::optional<Case> made = valid_case(candidate);
  if (!made || candidate.model.outputs.empty()) return false;
  const uint64_t hash = content_hash(*made);
  if (left_behind_.contains(hash) || !still_fails(candidate)) return false;
  // A repro must pass once the fault is mended, as log(1) with its absolute budget never would.
  if (is_conclusive_ && vacuous_.contains(hash)) return false;
  is_conclusive_ = !vacuous_.contains(hash);
  left_behind_.insert(hash);
  smallest_ = std::move(candidate);
  return true;
}

bool Shrinker::isolate(const Strings& ops) {
  const std::vector<Model::Node>& nodes = smallest_.model.nodes;
  if (nodes.size() < 2) return false;
  std::optional<Cutter> cutter;
  for (size_t i = 0, tries = 0; i < nodes.size() && tries < most_nodes_to_vary; ++i) {
    if (std::ranges::count(ops, nodes[i].op_type) == 0) continue;
    ++tries;
    if (!cutter) cutter.emplace(smallest_);
    Specimen alone = cutter->keep({i});
    const std::optional<Verdict> verdict = alone.model.outputs.empty() ? std::nullopt : evaluate(alone);
    if (!verdict || !(fail_alike(*verdict, failure_) || (verdict->status == Status::fail && can_spread(failure_)))) {
      continue;
    }
    failure_ = *verdict;
    is_conclusive_ = !vacuous_.contains(content_hash(alone.to_case()));
    smallest_ = std::move(alone);
    return true;
  }
  return false;
}

void Shrinker::drop_nodes() {
  if (smallest_.model.nodes.size() < 2 || effort_left_ <= 0) return;
  std::vector<size_t> kept(smallest_.model.nodes.size());
  std::iota(kept.begin(), kept.end(), 0);
  const Cutter cutter(smallest_);
  const auto drop = [&](int64_t first, int64_t count) {
    if (count >= std::ssize(kept) || effort_left_ <= 0) return false;
    std::vector<size_t> rest = kept;
    rest.erase(rest.begin() + first, rest.begin() + first + count);
    if (!adopt(cutter.keep(rest))) return false;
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
  if (smallest_.model.nodes.size() > most_nodes_to_vary) return false;
  bool has_moved = false;
  Variations steps = kind(smallest_);
  for (size_t i = 0; i < steps.size() && effort_left_ > 0;) {
    std::optional<Specimen> candidate = varied(smallest_, steps[i]);
    if (candidate && adopt(std::move(*candidate))) {
      has_moved = true;
      steps = kind(smallest_);
    } else {
      ++i;
    }
  }
  return has_moved;
}

bool Shrinker::drop_settings() {
  // Each evaluation of a real model's layer takes seconds.
  bool has_moved = smallest_.leaf_elements() > elements_per_cost && descend(extent_variations);
  for (const VariationKind kind : setting_kinds()) has_moved = descend(kind) || has_moved;
  return has_moved;
}

// A setting such as padding may be needed only because it makes a tensor large enough.
bool Shrinker::trade_setting_for_size() {
  const int64_t elements = largest_tensor(smallest_.typed_graph());
  if (elements <= most_incidental_extent || smallest_.model.nodes.size() > most_nodes_to_vary) return false;
  for (const VariationKind kind : {output_variations, operand_variations, attribute_variations, sign_variations}) {
    for (const Variation& step : kind(smallest_)) {
      const std::optional<Specimen> plainer = step.removes.is_decisive ? varied(smallest_, step) : std::nullopt;
      for (const Variation& growth : plainer ? growth_to_make_up(smallest_, *plainer) : Variations()) {
        std::optional<Specimen> larger = effort_left_ > 0 ? varied(*plainer, growth) : std::nullopt;
        if (larger && adopt(std::move(*larger))) return true;
      }
    }
  }
  return false;
}

void Shrinker::finish() {
  for (bool has_moved = true; has_moved && effort_left_ > 0;) {
    const size_t nodes = smallest_.model.nodes.size();
    drop_nodes();
    has_moved = smallest_.model.nodes.size() < nodes;
    for (const VariationKind kind : all_kinds) {
      // Single elements are worth the evaluations only once there are few.
      if (kind != element_variations || !has_moved) has_moved = descend(kind) || has_moved;
    }
    has_moved = has_moved || trade_setting_for_size();
  }
  effort_left_ = std::max<int64_t>(effort_left_, 1);
  descend(naming_variations);
}

std::vector<Shrinker::Passing> Shrinker::passing_neighbours() {
  std::vector<Passing> found;
  if (smallest_.model.nodes.size() > most_nodes_to_vary) return found;
  effort_left_ = describing_effort;
  for (Variation& variation : with_traits(smallest_)) {
    std::optional<Specimen> neighbour = varied(smallest_, variation);
    const std::optional<Verdict> verdict = neighbour ? evaluate(*neighbour) : std::nullopt;
    if (verdict && is_right(*verdict)) found.push_back({std::move(variation), std::move(*neighbour)});
  }
  return found;
}

bool fail_alike(const Verdict& a, const Verdict& b) { return a.status == b.status && a.reason == b.reason; }

bool is_right(const Verdict& verdict) { return verdict.status == Status::pass || verdict.status == Status::convention; }

std::optional<Specimen> varied(const Specimen& specimen, const Variation& variation) {
  Specimen edited = specimen;
  try {
    variation.apply(edited);
  } catch (const Error&) {
    return std::nullopt;
  }
  edited.prune();
  return edited.complaint() ? std::nullopt : std::optional(std::move(edited));
}

std::span<const VariationKind> setting_kinds() { return std::span(all_kinds).first(setting_kind_count); }

Traits traits_of(const Specimen& specimen) {
  Traits traits{{elements_trait, largest_tensor(specimen.typed_graph())}};
  if (specimen.model.nodes.size() > most_nodes_to_vary) return traits;
  const auto note = [&](const std::string& name, int64_t amount) { traits[name] = std::max(traits[name], amount); };
  for (const Variation& variation : with_traits(specimen)) {
    const auto& [name, is_decisive, amount] = variation.removes;
    note(name, amount);
    // A choice also counts as its attribute, and an axis as its tensor's extent.
    if (const size_t end = name.find_first_of("=["); end != std::string::npos) {
      note(name.substr(0, end) + (name[end] == '[' ? " extent" : ""), amount);
    }
  }
  return traits;
}

}  // namespace assay::shrink
