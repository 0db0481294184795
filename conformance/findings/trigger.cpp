#include "conformance/findings/trigger.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/case/random.h"
#include "conformance/findings/precision_note.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Failure;
using reports::ignoring;
using reports::setting_of;
using reports::size_need;
using reports::Status;
using reports::Trigger;
using shrink::Shrinker;
using shrink::Trait;

constexpr const char* precision_diagnosis = "lower precision";
constexpr std::string_view content_prefix = "content ";

// With one operator there is no need to name it.
std::string unqualified(std::string words, const Strings& ops) {
  const std::string prefix = ops.size() == 1 ? ops[0] + "." : "";
  for (size_t at = words.find(prefix); !prefix.empty() && at != std::string::npos; at = words.find(prefix)) {
    words.erase(at, prefix.size());
  }
  return words;
}

constexpr std::string_view entry_suffix = " entry";

// Empty if another neighbour says it better: "dilations >= 2" says that they are given.
std::string phrase(const Shrinker::Passing& neighbour, const std::vector<Shrinker::Passing>& all) {
  const Trait& trait = neighbour.variation.removes;
  if (trait.name.ends_with(entry_suffix)) {
    return text("{} >= {}", trait.name.substr(0, trait.name.size() - entry_suffix.size()), trait.amount);
  }
  if (trait.amount > 1) return text("{} >= {}", trait.name, trait.amount);
  if (!neighbour.variation.omits || trait.name != setting_of(trait.name)) return trait.name;
  const auto says_more = [&](const Shrinker::Passing& other) {
    const std::string& name = other.variation.removes.name;
    return name == trait.name + std::string(entry_suffix) || name == trait.name + "<0" ||
           name == trait.name + " holds 0";
  };
  return std::ranges::any_of(all, says_more) ? "" : trait.name + " is given";
}

// One for each trait. Of the steps that lower an amount, the shortest says most; and integers that can only move
// together count once.
std::vector<Shrinker::Passing> distinct(std::vector<Shrinker::Passing> neighbours) {
  std::vector<Shrinker::Passing> kept;
  for (Shrinker::Passing& neighbour : neighbours) {
    const Trait& trait = neighbour.variation.removes;
    const auto same =
        std::ranges::find(kept, trait.name, [](const auto& other) { return other.variation.removes.name; });
    if (same == kept.end()) {
      kept.push_back(std::move(neighbour));
    } else if (trait.amount > 1 && trait.amount >= same->variation.removes.amount) {
      *same = std::move(neighbour);
    }
  }
  std::set<std::string> forms;
  std::erase_if(kept, [&](const Shrinker::Passing& neighbour) {
    return neighbour.variation.removes.amount > 1 &&
           !forms.insert(describe_model(parse_model(neighbour.specimen.to_case().onnx))).second;
  });
  return kept;
}

bool would_be_right(const shrink::Specimen& other, const Trial& failed) {
  try {
    return !failed.outputs.empty() && Judge(other.to_case()).judge(failed.set, failed.outputs).status == Status::pass;
  } catch (const Error&) {
    return false;
  }
}

// An attribute whose entries matter is needed, even where the model would be invalid without it.
std::optional<std::string> optional_attribute_behind(const Trait& trait, const shrink::Specimen& specimen) {
  for (const Model::Node& node : specimen.model.nodes) {
    const Operator* plain = find_operator(node.domain, node.op_type);
    for (const auto& attribute : node.attributes) {
      std::string name = text("{}.{}", node.op_type, attribute.first);
      if (trait.name != name + std::string(entry_suffix) || plain == nullptr) continue;
      if (!plain->attributes().contains(attribute.first)) return name;
    }
  }
  return std::nullopt;
}

int64_t longest_output_axis(const Graph& graph) {
  int64_t longest = 1;
  for (const LayerId id : graph.outputs()) {
    for (const int64_t extent : graph.type(graph.layer(id).source(0)).shape) longest = std::max(longest, extent);
  }
  return longest;
}

void name_conventions(Strings& notes, const Judge& judge, const Trial& failed) {
  if (!failed.verdict.failed_with(Failure::value)) return;
  const ConventionSet consulted = expect(*judge.graph(failed.set), judge.judged().data[failed.set].inputs).consulted;
  for (size_t i = 0; i < consulted.size(); ++i) {
    if (consulted[i])
      notes.push_back(text("it fits neither side of the convention {}", reference::conventions[i].name));
  }
}

}  // namespace

void state_trigger(reports::Finding& finding, Shrinker& shrinker, const Judge& smallest, const Trial& failed) {
  Trigger trigger;
  Strings phrases;
  int64_t extent = 1;
  const std::vector<Shrinker::Passing> neighbours = distinct(shrinker.passing_neighbours());
  for (const Shrinker::Passing& neighbour : neighbours) {
    const Trait& trait = neighbour.variation.removes;
    if (trait.is_decisive) {
      trigger.needs.insert(trait.name);
    } else {
      trigger.at_least[trait.name] = trait.amount;
    }
    if (const auto attribute = optional_attribute_behind(trait, shrinker.smallest())) trigger.needs.insert(*attribute);
    if (trait.name.ends_with(']') || trait.name.ends_with(" extent")) extent *= trait.amount;
    if (std::string words = phrase(neighbour, neighbours); !words.empty()) phrases.push_back(std::move(words));
    finding.passes_if.push_back(unqualified(neighbour.variation.change, finding.ops));
    if (trigger.diagnosis.empty() && neighbour.variation.omits && would_be_right(neighbour.specimen, failed)) {
      trigger.diagnosis = ignoring(trait.name);
      finding.notes.push_back(
          unqualified(text("the outputs are those of the same model without {}", setting_of(trait.name)), finding.ops));
    }
  }
  extent = std::max(extent, longest_output_axis(*smallest.graph()));
  const int64_t elements = shrink::largest_tensor(*smallest.graph());
  if (extent > shrink::most_incidental_extent || elements > shrink::most_incidental_elements) {
    trigger.needs.insert(size_need);
    trigger.at_least[shrink::elements_trait] = elements;
  }
  if (const auto note = trigger.diagnosis.empty() ? precision_note(shrinker, smallest, failed) : std::nullopt) {
    trigger.diagnosis = precision_diagnosis;
    finding.notes.push_back(*note);
  }
  name_conventions(finding.notes, smallest, failed);

  const size_t nodes = shrinker.smallest().model.nodes.size();
  if (nodes > 1) phrases.insert(phrases.begin(), text("these {} nodes together", nodes));
  finding.trigger =
      phrases.empty() ? "none: every simpler case that was tried fails too" : unqualified(join(phrases), finding.ops);
  finding.conditions = {std::move(trigger)};
}

bool holds_for(const Trigger& trigger, const shrink::Traits& traits) {
  const auto has = [&](const std::string& name, int64_t least) {
    const auto found = traits.find(name);
    return found != traits.end() && found->second >= least;
  };
  if (trigger.needs.empty()) {
    return std::ranges::all_of(trigger.at_least, [&](const auto& wanted) { return has(wanted.first, wanted.second); });
  }
  return std::ranges::all_of(trigger.needs, [&](const std::string& need) {
    if (need != size_need) return has(trigger.diagnosis == ignoring(need) ? setting_of(need) : need, 1);
    const auto least = trigger.at_least.find(shrink::elements_trait);
    return least == trigger.at_least.end() || has(least->first, least->second);
  });
}

shrink::Specimen with_only(const Trigger& trigger, shrink::Specimen specimen) {
  constexpr int most_steps = 64;
  int taken = 0;
  for (const shrink::VariationKind kind : shrink::setting_kinds()) {
    shrink::Variations steps = kind(specimen);
    for (size_t i = 0; i < steps.size() && taken < most_steps;) {
      const Trait& trait = steps[i].removes;
      const bool is_kept =
          !trait.is_decisive || trigger.needs.contains(trait.name) || trigger.diagnosis == ignoring(trait.name);
      std::optional<shrink::Specimen> plainer = is_kept ? std::nullopt : shrink::varied(specimen, steps[i]);
      if (!plainer) {
        ++i;
        continue;
      }
      specimen = std::move(*plainer);
      steps = kind(specimen);
      ++taken;
    }
  }
  return specimen;
}

Trigger residue_of(const shrink::Specimen& specimen) {
  Trigger residue;
  for (const shrink::VariationKind kind : shrink::setting_kinds()) {
    for (const shrink::Variation& step : kind(specimen)) {
      if (step.removes.is_decisive) residue.needs.insert(step.removes.name);
    }
  }
  const int64_t elements = shrink::largest_tensor(specimen.typed_graph());
  if (residue.needs.empty() || elements > shrink::most_incidental_elements) {
    residue.at_least[shrink::elements_trait] = std::min(elements, shrink::most_incidental_elements + 1);
  }
  if (elements > shrink::most_incidental_elements) residue.needs.insert(size_need);
  return residue;
}

std::string finding_id(const reports::Finding& finding, std::string_view backend) {
  const Trigger& trigger = finding.conditions.at(0);
  uint64_t hash = mix(mix(mix(0, join(finding.ops)), symptom_of(finding.status, finding.reason, trigger)), backend);
  if (!trigger.diagnosis.empty()) {
    hash = mix(hash, trigger.diagnosis);
  } else if (!trigger.needs.empty()) {
    for (const std::string& need : trigger.needs) hash = mix(hash, need);
  } else {
    for (const auto& trait : trigger.at_least) hash = mix(hash, trait.first);
  }
  std::string stem = finding.ops.size() == 1 ? lower_case(finding.ops[0]).substr(0, 40) : "graph";
  // It names a folder, and a model may call its operators anything.
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text("{}-{:06x}", stem, hash >> 40);
}

std::string content_need(uint64_t content_hash) { return text("{}{:016x}", content_prefix, content_hash); }

bool is_content_trigger(const Trigger& trigger) {
  return trigger.needs.size() == 1 && trigger.needs.begin()->starts_with(content_prefix);
}

}  // namespace assay
