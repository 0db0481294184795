#include "conformance/triage/trigger.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/case/ports.h"
#include "conformance/case/random.h"
#include "conformance/triage/pattern_details.h"
#include "conformance/triage/precision_note.h"
#include "engine/ops/catalog.h"
#include "reports/cause.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Trigger;
using shrink::HeldTrait;
using shrink::Shrinker;

const HeldTrait& removed_by(const Shrinker::Passing& neighbour) { return neighbour.variation.removes.value(); }

// Empty if another neighbour says it better: "dilations >= 2" says that they are given.
std::string phrase(const Shrinker::Passing& neighbour, const std::vector<Shrinker::Passing>& all, bool names_operator) {
  const HeldTrait& held = removed_by(neighbour);
  std::string words = trait_words(held.trait, names_operator);
  if (held.trait.kind == Trait::Kind::entry || held.amount > 1) return text("{} >= {}", words, held.amount);
  if (!neighbour.variation.omits || !held.trait.value.empty()) return words;
  const auto says_more = [&](const Shrinker::Passing& other) {
    using enum Trait::Kind;
    const Trait& trait = removed_by(other).trait;
    return trait.op == held.trait.op && trait.name == held.trait.name &&
           (trait.kind == entry || trait.kind == sign || trait.kind == zero_entry);
  };
  return std::ranges::any_of(all, says_more) ? "" : words + " is given";
}

// One for each trait. Of the steps that lower an amount, the shortest says most; and integers that can only move
// together count once.
std::vector<Shrinker::Passing> distinct(std::vector<Shrinker::Passing> neighbours) {
  std::vector<Shrinker::Passing> kept;
  for (Shrinker::Passing& neighbour : neighbours) {
    const HeldTrait& held = removed_by(neighbour);
    const auto same =
        std::ranges::find_if(kept, [&](const auto& other) { return removed_by(other).trait == held.trait; });
    if (same == kept.end()) {
      kept.push_back(std::move(neighbour));
    } else if (held.amount > 1 && held.amount >= removed_by(*same).amount) {
      *same = std::move(neighbour);
    }
  }
  // Beside a setting or a kind of value, fractions only keep a function from saturating.
  const auto removes_fractions = [](const Shrinker::Passing& neighbour) {
    return removed_by(neighbour).trait.kind == Trait::Kind::fractions;
  };
  const auto says_more = [&](const Shrinker::Passing& neighbour) {
    return removed_by(neighbour).is_decisive || (removed_by(neighbour).amount == 1 && !removes_fractions(neighbour));
  };
  if (std::ranges::any_of(kept, says_more)) std::erase_if(kept, removes_fractions);
  std::set<std::string> forms;
  std::erase_if(kept, [&](const Shrinker::Passing& neighbour) {
    return removed_by(neighbour).amount > 1 && !forms.insert(describe_model(*neighbour.tried.model)).second;
  });
  return kept;
}

// An attribute whose entries matter is needed, even where the model would be invalid without it.
bool is_entry_of_optional_attribute(const Trait& trait, const Case& edited) {
  return trait.kind == Trait::Kind::entry && std::ranges::any_of(edited.model->nodes, [&](const Model::Node& node) {
           if (operator_key(node.domain, node.op_type) != trait.op || !node.attributes.contains(trait.name))
             return false;
           const Operator* plain = find_operator(node.domain, node.op_type);
           return plain != nullptr && !plain->attributes().contains(trait.name);
         });
}

int64_t longest_output_axis(const Graph& graph) {
  int64_t longest = 1;
  for (const LayerId id : graph.outputs()) {
    for (const int64_t extent : graph.type(graph.layer(id).source(0)).shape) longest = std::max(longest, extent);
  }
  return longest;
}

void name_conventions(Strings& notes, const ExpectedCase& expected_case, const Trial& failed) {
  if (!failed.verdict.failed_with(Failure::value)) return;
  const ConventionSet consulted =
      expect(*expected_case.graph(failed.set), expected_case.source().data[failed.set].inputs).consulted;
  for (size_t i = 0; i < consulted.size(); ++i) {
    if (consulted[i])
      notes.push_back(text("it fits neither side of the convention {}", reference::conventions[i].name));
  }
}

// With no traits yet.
Trigger bare_trigger(const shrink::Failing& failing) {
  return {.ops = failing.tried.ops(),
          .links = links_in(failing.tried),
          .switches = failing.cure,
          .error_order = failing.varies ? "gross" : failing.symptom.error_order()};
}

// Adds what tells two findings apart that have the same operators and needs.
uint64_t mix_symptom(uint64_t hash, const reports::Finding& finding) {
  const Trigger& trigger = finding.conditions.at(0);
  if (trigger.diagnosis || trigger.error_order.empty()) return hash;
  if (trigger.error_order == "nan") hash = mix(hash, trigger.error_order);
  for (const std::string& name : finding.switches) hash = mix(hash, name);
  for (const std::string& link : trigger.links) hash = mix(hash, link);
  for (const std::string& detail : trigger.details.value_or(std::set<std::string>())) hash = mix(hash, detail);
  if (!finding.bounds || finding.bounds->messages.empty()) return hash;
  for (const std::string& word : reports::own_words(*finding.bounds->messages.begin(), {finding.smallest}))
    hash = mix(hash, word);
  return hash;
}

}  // namespace

void state_trigger(reports::Finding& finding, Shrinker& shrinker, const ExpectedCase& smallest, const Trial& failed,
                   Target& target) {
  Trigger trigger = bare_trigger(shrinker.failing());
  Strings phrases;
  int64_t extent = 1;
  const bool names_operator = finding.ops.size() > 1;
  const std::vector<Shrinker::Passing> neighbours = distinct(shrinker.passing_neighbours());
  for (const Shrinker::Passing& neighbour : neighbours) {
    const auto& [trait, is_decisive, amount] = removed_by(neighbour);
    if (is_decisive) {
      trigger.needs.insert(trait);
    } else {
      trigger.at_least[trait] = amount;
    }
    if (is_entry_of_optional_attribute(trait, shrinker.smallest()))
      trigger.needs.insert({Trait::Kind::setting, trait.op, trait.name});
    if (trait.is_extent()) extent *= amount;
    if (std::string words = phrase(neighbour, neighbours, names_operator); !words.empty())
      phrases.push_back(std::move(words));
    finding.passes_if.push_back(neighbour.variation.change);
    if (!trigger.diagnosis && neighbour.variation.omits && would_be_right(neighbour.tried, failed)) {
      trigger.diagnosis = trait.without_value();
      finding.notes.push_back("the outputs are those of the same model without " +
                              trait_words(trait.without_value(), names_operator));
    }
  }
  const auto details = find_pattern_details(shrinker, target);
  trigger.details = names_of(details);
  for (const PatternDetail& detail : details.value_or(std::vector<PatternDetail>())) {
    finding.passes_if.push_back(detail.change);
    if (detail.is_taken) finding.notes.push_back("the outputs are those of the same model where " + detail.change);
  }
  extent = std::max(extent, longest_output_axis(*smallest.graph()));
  const int64_t elements = shrink::largest_tensor(*smallest.graph());
  if (extent > shrink::most_incidental_extent || elements > shrink::most_incidental_elements) {
    trigger.needs.insert({Trait::Kind::size});
    trigger.at_least[{Trait::Kind::elements}] = elements;
  }
  if (const auto note = !trigger.diagnosis ? precision_note(shrinker, target) : std::nullopt) {
    trigger.diagnosis = Trait{.kind = Trait::Kind::lower_precision, .value = std::string(note->precision->name)};
    finding.notes.push_back(note->words);
  }
  trigger.is_lossy = is_loss_on_purpose(shrinker.failing(), target);
  if (trigger.is_lossy) finding.notes.emplace_back("the backend gives up accuracy there on purpose");
  name_conventions(finding.notes, smallest, failed);

  const size_t nodes = shrinker.smallest().model->nodes.size();
  if (nodes > 1) phrases.insert(phrases.begin(), text("these {} nodes together", nodes));
  finding.trigger = phrases.empty() ? "none: every simpler case that was tried fails too" : join(phrases);
  finding.switches = trigger.switches.value_or(Strings());
  finding.conditions = {std::move(trigger)};
}

bool is_loss_on_purpose(const shrink::Failing& failing, const Target& target) {
  const auto is_lossy = [&](const std::string& name) {
    return std::ranges::count(target.info.lossy_switches, name) > 0;
  };
  return failing.symptom.verdict.failed_with(Failure::value) && failing.symptom.error < shrink::nan_error &&
         failing.cure && std::ranges::any_of(*failing.cure, is_lossy);
}

int64_t longest_extent(const Trigger& trigger) {
  int64_t longest = 1;
  for (const auto& [trait, amount] : trigger.at_least) longest = std::max(longest, trait.is_extent() ? amount : 1);
  return longest;
}

std::set<std::string> links_in(const Case& source) {
  std::set<std::string> links;
  std::map<std::string, std::string> makers;
  for (const Model::Node& node : source.model->nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const auto maker = makers.find(node.inputs[i]);
      if (maker == makers.end() || node.inputs[i].empty()) continue;
      const NodePort port = input_port(node, i);
      links.insert(text("{}>{}.{}", maker->second, port.op, port.name));
    }
    for (const std::string& name : node.outputs) makers[name] = operator_key(node.domain, node.op_type);
  }
  return links;
}

Trigger residue_of(const shrink::Failing& failing) {
  const Case& edited = failing.tried;
  Trigger residue = bare_trigger(failing);
  residue.is_shortcut = true;
  for (const shrink::VariationKind kind : shrink::setting_kinds()) {
    for (const shrink::Variation& step : kind(edited)) {
      if (step.is_decisive()) residue.needs.insert(step.removes.value().trait);
    }
  }
  const int64_t elements = shrink::elements_in(edited);
  if (residue.needs.empty() || elements > shrink::most_incidental_elements) {
    residue.at_least[{Trait::Kind::elements}] = std::min(elements, shrink::most_incidental_elements + 1);
  }
  if (elements > shrink::most_incidental_elements) residue.needs.insert({Trait::Kind::size});
  return residue;
}

std::string finding_id(const reports::Finding& finding, std::string_view backend) {
  const Trigger& trigger = finding.conditions.at(0);
  const reports::FailureMode mode = mode_of(finding, trigger);
  uint64_t hash = mix(mix(mix(0, backend), name_of(mode.status)), mode.reason);
  if (trigger.is_lossy) return text("precision-{:06x}", mix(hash, join(finding.switches)) >> 40);
  if (is_of_lower_precision(trigger)) return text("precision-{:06x}", hash >> 40);
  for (const std::string& op : finding.ops) hash = mix(hash, op);
  hash = mix(hash, trigger.diagnosis ? 1 : 0);
  for (const Trait& trait : key_traits(trigger)) {
    hash = mix(mix(mix(mix(mix(hash, name_of(trait.kind)), trait.op), trait.name), trait.value), trait.axis);
  }
  hash = mix_symptom(hash, finding);
  std::string stem = finding.ops.size() == 1 ? lower_case(finding.ops[0]).substr(0, 40) : "graph";
  // It names a folder, and a model may call its operators anything.
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text("{}-{:06x}", stem, hash >> 40);
}

Trait content_need(uint64_t content_hash) {
  return {.kind = Trait::Kind::content, .value = text("{:016x}", content_hash)};
}

}  // namespace assay
