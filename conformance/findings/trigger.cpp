#include "conformance/findings/trigger.h"

#include <algorithm>
#include <cmath>

#include "conformance/case/case_folder.h"
#include "conformance/case/description.h"
#include "conformance/case/random.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Trigger;
using shrink::Shrinker;
using shrink::Specimen;
using shrink::Trait;

// Up to these, extents only give a fault room to show. Past them, size is part of the cause.
constexpr int64_t most_incidental_extent = 8;
constexpr int64_t most_incidental_elements = 64;
constexpr const char* size_need = "size";
constexpr const char* elements_trait = "elements";
constexpr const char* precision_diagnosis = "lower precision";
constexpr std::string_view content_prefix = "content ";

// "Pad.mode" of "Pad.mode=reflect".
std::string setting_of(const std::string& trait) { return trait.substr(0, trait.find('=')); }
std::string ignoring(const std::string& trait) { return "ignores " + setting_of(trait); }

// With one operator there is no need to name it.
std::string unqualified(std::string words, const Strings& ops) {
  const std::string prefix = ops.size() == 1 ? ops[0] + "." : "";
  for (size_t at = words.find(prefix); !prefix.empty() && at != std::string::npos; at = words.find(prefix)) {
    words.erase(at, prefix.size());
  }
  return words;
}

std::string phrase(const Shrinker::Passing& neighbour) {
  const Trait& trait = neighbour.variation.removes;
  if (trait.amount > 1) return text("{} >= {}", trait.name, trait.amount);
  return neighbour.variation.omits && trait.name == setting_of(trait.name) ? trait.name + " is given" : trait.name;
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

bool would_be_right(const Specimen& other, const Trial& failed) {
  try {
    return !failed.outputs.empty() && Judge(other.to_case()).judge(failed.set, failed.outputs).status == Status::pass;
  } catch (const Error&) {
    return false;
  }
}

double with_bits(double value, int bits) {
  if (!std::isfinite(value)) return value;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, bits)), exponent - bits);
}

// Returns whether that changed anything.
bool round_f32(Tensors& tensors, int bits) {
  const Tensors before = tensors;
  for (Tensor& tensor : tensors) {
    for (int64_t i = 0; i < tensor.size() && tensor.dtype() == DType::f32; ++i) {
      tensor.set_real(i, with_bits(tensor.real(i), bits));
    }
  }
  return tensors != before;
}

// Errors of the size of a shorter mantissa, which vanish if the inputs have no more bits, or of outputs that have none.
std::optional<std::string> lower_precision(Shrinker& shrinker, const Trial& failed) {
  if (!failed.verdict.failed_with(Failure::value) || failed.verdict.budget_used <= 1) return std::nullopt;
  const auto fits = [&](int bits) { return failed.verdict.budget_used <= std::ldexp(1, 25 - bits); };
  const auto inputs_explain = [&](int bits) {
    Specimen rounded = shrinker.smallest();
    rounded.model.metadata.erase(std::string(independent_operands_key));
    bool has_changed = false;
    for (shrink::Leaf& leaf : rounded.leaves) has_changed = round_f32(leaf.values, bits) || has_changed;
    const std::optional<reports::Verdict> verdict = has_changed ? shrinker.evaluate(rounded) : std::nullopt;
    return verdict && shrink::is_right(*verdict);
  };
  const auto outputs_have = [&](int bits) {
    Tensors outputs = failed.outputs;
    return std::ranges::count(outputs, DType::f32, &Tensor::dtype) > 0 && !round_f32(outputs, bits);
  };
  if (fits(11) && inputs_explain(11)) return "the values fit TF32 or f16: it passes if the inputs have 11 bits";
  if (fits(8) && inputs_explain(8)) return "the values fit bf16: it passes if the inputs have 8 bits";
  if (fits(11) && outputs_have(11)) return "the values fit TF32 or f16: the outputs have 11 bits at most";
  if (fits(8) && outputs_have(8)) return "the values fit bf16: the outputs have 8 bits at most";
  return std::nullopt;
}

void name_conventions(Strings& notes, const Judge& judge, const Trial& failed) {
  if (!failed.verdict.failed_with(Failure::value)) return;
  const ConventionSet consulted = expect(*judge.graph(failed.set), judge.judged().data[failed.set].inputs).consulted;
  for (size_t i = 0; i < consulted.size(); ++i) {
    if (consulted[i])
      notes.push_back(text("it fits neither side of the convention {}", reference::conventions[i].name));
  }
}

bool has_amounts(const std::map<std::string, int64_t>& amounts, const std::map<std::string, int64_t>& least) {
  return std::ranges::all_of(least, [&](const auto& wanted) {
    const auto found = amounts.find(wanted.first);
    return found != amounts.end() && found->second >= wanted.second;
  });
}

bool holds_for(const Trigger& trigger, const Specimen& specimen, bool is_lenient) {
  std::map<std::string, int64_t> traits = shrink::traits_of(specimen);
  if (trigger.needs.contains(size_need)) {
    const auto least = trigger.at_least.find(elements_trait);
    if (least != trigger.at_least.end() && shrink::largest_tensor(specimen.typed_graph()) < least->second) return false;
    traits[size_need] = 1;
  }
  for (const std::string& need : trigger.needs) {
    if (!traits.contains(trigger.diagnosis == ignoring(need) ? setting_of(need) : need)) return false;
  }
  return is_lenient || !trigger.needs.empty() || has_amounts(traits, trigger.at_least);
}

Specimen with_only(const Trigger& trigger, Specimen specimen) {
  constexpr int most_steps = 64;
  int taken = 0;
  for (const shrink::VariationKind kind : shrink::setting_kinds()) {
    shrink::Variations steps = kind(specimen);
    for (size_t i = 0; i < steps.size() && taken < most_steps;) {
      const Trait& trait = steps[i].removes;
      const bool is_kept =
          !trait.is_decisive || trigger.needs.contains(trait.name) || trigger.diagnosis == ignoring(trait.name);
      std::optional<Specimen> plainer = is_kept ? std::nullopt : shrink::varied(specimen, steps[i]);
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

}  // namespace

void state_trigger(reports::Finding& finding, Shrinker& shrinker, const Judge& smallest, const Trial& failed) {
  Trigger trigger;
  Strings phrases;
  int64_t extent = 1;
  for (const Shrinker::Passing& neighbour : distinct(shrinker.passing_neighbours())) {
    const Trait& trait = neighbour.variation.removes;
    if (trait.is_decisive) {
      trigger.needs.insert(trait.name);
    } else {
      trigger.at_least[trait.name] = trait.amount;
    }
    if (trait.name.ends_with(']') || trait.name.ends_with(" extent")) extent *= trait.amount;
    phrases.push_back(phrase(neighbour));
    finding.passes_if.push_back(unqualified(neighbour.variation.change, finding.ops));
    if (trigger.diagnosis.empty() && neighbour.variation.omits && would_be_right(neighbour.specimen, failed)) {
      trigger.diagnosis = ignoring(trait.name);
      finding.notes.push_back(
          unqualified(text("the outputs are those of the same model without {}", setting_of(trait.name)), finding.ops));
    }
  }
  const int64_t elements = shrink::largest_tensor(*smallest.graph());
  if (extent > most_incidental_extent || elements > most_incidental_elements) {
    trigger.needs.insert(size_need);
    trigger.at_least[elements_trait] = elements;
  }
  if (const auto note = trigger.diagnosis.empty() ? lower_precision(shrinker, failed) : std::nullopt) {
    trigger.diagnosis = precision_diagnosis;
    finding.notes.push_back(*note);
  }
  name_conventions(finding.notes, smallest, failed);

  const size_t nodes = shrinker.smallest().model.nodes.size();
  if (nodes > 1) phrases.insert(phrases.begin(), text("these {} nodes together", nodes));
  finding.trigger = phrases.empty() ? "none found: no simpler case passes" : unqualified(join(phrases), finding.ops);
  finding.conditions = {std::move(trigger)};
}

bool explains(const Trigger& trigger, Shrinker& shrinker, bool is_lenient) {
  return holds_for(trigger, shrinker.smallest(), is_lenient) &&
         shrinker.still_fails(with_only(trigger, shrinker.smallest()));
}

std::string symptom_of(Status status, const std::string& reason, const Trigger& trigger) {
  // A setting that is misread changes the shape of some results, and only the values of others.
  const bool is_misread = reason == name_of(Failure::shape) && !trigger.needs.empty();
  return text("{} {}", name_of(status), is_misread ? name_of(Failure::value) : reason);
}

bool accounts_for(const Trigger& general, const Trigger& specific) {
  if (!general.diagnosis.empty() && !specific.diagnosis.empty()) return general.diagnosis == specific.diagnosis;
  if (general.needs == specific.needs && !general.needs.empty()) return true;
  if (general.diagnosis != specific.diagnosis || general.needs.empty() != specific.needs.empty()) return false;
  return std::ranges::includes(specific.needs, general.needs) &&
         (general.needs.contains(size_need) || has_amounts(specific.at_least, general.at_least));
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

Trigger content_trigger(const Case& identified) {
  return {.needs = {text("{}{:016x}", content_prefix, content_hash(identified))}};
}

bool is_content_trigger(const Trigger& trigger) {
  return trigger.needs.size() == 1 && trigger.needs.begin()->starts_with(content_prefix);
}

}  // namespace assay
