// Variations that leave out an attribute, or give it a simpler value.
#include <algorithm>
#include <cmath>

#include "conformance/case/edits.h"
#include "conformance/triage/shrink/lists.h"
#include "conformance/triage/shrink/variation.h"

namespace assay::shrink {
namespace {

Edit set_attribute(size_t node, const std::string& name, const AttributeValue& value) {
  return [=](Case& edited) { edited.model.edit().nodes[node].attributes[name] = value; };
}

// Without a flag that transposes an operand, two of its axes trade places.
std::vector<Edit> axis_swaps(const Case& broken) {
  std::vector<Edit> edits;
  for (const std::string& name : given_names(broken)) {
    Shape shape = find_given(broken, name)->shape();
    if (shape.size() < 2 || shape[0] == shape[1] || changes_shape(broken, name)) continue;
    std::swap(shape[0], shape[1]);
    edits.emplace_back([=](Case& edited) {
      change_given(edited, name, [&](Tensor& value, size_t /*set*/) {
        if (value.size() == element_count(shape)) value = value.reshaped(shape);
      });
    });
  }
  return edits;
}

// When a recurrent layer loses a direction, a list with entries for each keeps its first or its second half.
std::vector<Edit> list_halves(const Case& broken, size_t node, bool keeps_end) {
  std::vector<Edit> edits;
  for (const auto& [name, value] : broken.model->nodes[node].attributes) {
    const auto* words = std::get_if<Strings>(&value);
    if (words == nullptr || words->size() < 2) continue;
    const auto middle = words->begin() + std::ssize(*words) / 2;
    edits.push_back(
        set_attribute(node, name, keeps_end ? Strings(middle, words->end()) : Strings(words->begin(), middle)));
  }
  return edits;
}

// Without its padding, a window may no longer fit into the image.
Remedies wider_image(size_t node) {
  return [=](const Case& broken, int64_t most_elements) {
    std::vector<Edit> edits;
    const Strings& inputs = broken.model->nodes[node].inputs;
    const Tensor* image = inputs.empty() ? nullptr : find_given(broken, inputs[0]);
    if (image == nullptr || changes_shape(broken, inputs[0])) return edits;
    for (const int64_t least : {2, 3, 5, 9}) {
      Shape shape = image->shape();
      for (size_t axis = 2; axis < shape.size(); ++axis) shape[axis] = std::max(shape[axis], least);
      if (shape == image->shape() || !is_addressable(shape) || element_count(shape) > most_elements) continue;
      edits.emplace_back([shape, name = inputs[0]](Case& edited) { resize_given(edited, name, shape); });
    }
    return edits;
  };
}

Remedies remedies_without(size_t node, Role role, const AttributeValue& value) {
  if (holds_pads(role) || role == Role::auto_pad) return wider_image(node);
  // A count, such as that of a convolution's groups, is 1 by default.
  if (const auto* count = std::get_if<int64_t>(&value); count != nullptr && *count > 1)
    return follow_integer(*count, 1);
  return [=](const Case& broken, int64_t /*most_elements*/) {
    std::vector<Edit> edits = list_halves(broken, node, false);
    std::ranges::move(axis_swaps(broken), std::back_inserter(edits));
    return edits;
  };
}

// Replaces the attribute `word_name`, which implies some padding, by the attribute `pads_name`.
Edit pad_explicitly(size_t node, const std::string& word_name, const std::string& pads_name, int64_t before,
                    int64_t after) {
  return [=](Case& edited) {
    Model::Node& padded = edited.model.edit().nodes[node];
    const Tensor* input = find_given(edited, padded.inputs[0]);
    if (input == nullptr || input->shape().size() < 3) return;
    Ints pads(input->shape().size() - 2, before);
    pads.resize(2 * pads.size(), after);
    padded.attributes.erase(word_name);
    padded.attributes[pads_name] = pads;
  };
}

void add_word_steps(Variations& all, const Case& source, size_t node, const HeldTrait& held) {
  const std::string& name = held.trait.name;
  const std::vector<AttributeSpec> specs = attribute_specs(source.model->nodes[node]);
  const auto spec = std::ranges::find(specs, name, &AttributeSpec::name);
  if (spec == specs.end()) return;
  const auto word = std::ranges::find(spec->words, held.trait.value, &WordSpec::word);
  if (word == spec->words.end()) return;

  const auto pads = std::ranges::find(specs, Role::pads, &AttributeSpec::role);
  if (word->implies_pads && pads != specs.end()) {
    for (const auto& [before, after] : {std::pair(1, 1), std::pair(0, 1)}) {
      all.push_back(
          {held, text("the {} are given", pads->name), pad_explicitly(node, name, pads->name, before, after)});
    }
  }
  if (word->simpler.empty()) return;
  // This step shows nothing about the trait, since the simpler word is as good a cause.
  all.push_back(
      {.apply = set_attribute(node, name, std::string(word->simpler)),
       .repairs = {[=](const Case& broken, int64_t /*most_elements*/) { return list_halves(broken, node, true); }}});
}

// The word that any other in the attribute's list can give way to. Empty if there is none.
std::string filler_of(const AttributeSpec& spec) {
  const auto filler = std::ranges::find(spec.words, true, &WordSpec::is_filler);
  return filler == spec.words.end() ? "" : std::string(filler->word);
}

void add_word_list_steps(Variations& all, const Case& source, size_t node, const NodePort& port, const Strings& words) {
  const std::vector<AttributeSpec> specs = attribute_specs(source.model->nodes[node]);
  const auto spec = std::ranges::find(specs, port.name, &AttributeSpec::name);
  const std::string filler = spec == specs.end() ? "" : filler_of(*spec);
  for (const std::string& word : std::set(words.begin(), words.end())) {
    if (filler.empty() || word == filler) continue;
    Strings others = words;
    std::ranges::replace(others, word, filler);
    all.push_back({HeldTrait{port.trait(Trait::Kind::setting, word), true},
                   text("{} has {} for {}", port.label(source), filler, word), set_attribute(node, port.name, others)});
  }
}

void add_attribute_steps(Variations& all, const Case& source, size_t node, const NodePort& port) {
  const AttributeValue& value = source.model->nodes[node].attributes.at(port.name);
  const auto* word = std::get_if<std::string>(&value);
  const bool is_type = port.port.role == Role::dtype;
  // A word or a type chooses among separate pieces of code, so its value is part of the trait. A number is only an
  // argument of one piece.
  const HeldTrait held{port.trait(Trait::Kind::setting, word != nullptr ? *word
                                                        : is_type       ? printable(value)
                                                                        : ""),
                       true};
  all.push_back(
      {.removes = held,
       .change = port.label(source) + " is left out",
       .apply = [node, name = port.name](Case& edited) { edited.model.edit().nodes[node].attributes.erase(name); },
       .repairs = {remedies_without(node, port.port.role, value), true},
       .omits = true});
  if (word != nullptr) add_word_steps(all, source, node, held);
  if (const auto* words = std::get_if<Strings>(&value)) add_word_list_steps(all, source, node, port, *words);
  const AttributeValue f32_code = int64_t{onnx_code(DType::f32)};
  if (is_type && value != f32_code) {
    all.push_back({held, port.label(source) + " is f32", set_attribute(node, port.name, f32_code)});
  }
  const auto* real = std::get_if<float>(&value);
  if (real == nullptr || *real == 2 || *real == 0.5F) return;
  all.push_back({.apply = set_attribute(node, port.name, std::abs(*real) < 1 ? 0.5F : 2.0F)});
}

// How many steps lead from this word to the simplest, or to explicit padding.
int64_t word_complexity(const AttributeSpec& spec, std::string_view word) {
  const auto found = std::ranges::find(spec.words, word, &WordSpec::word);
  if (found == spec.words.end()) return 0;
  return (found->implies_pads ? 1 : 0) + (found->simpler.empty() ? 0 : 1 + word_complexity(spec, found->simpler));
}

}  // namespace

int64_t attribute_complexity(const Model::Node& node) {
  int64_t sum = std::ssize(node.attributes);
  if (sum == 0) return 0;
  for (const AttributeSpec& spec : attribute_specs(node)) {
    const auto given = node.attributes.find(std::string(spec.name));
    if (given == node.attributes.end()) continue;
    const AttributeValue& value = given->second;
    if (const auto* word = std::get_if<std::string>(&value)) sum += word_complexity(spec, *word);
    if (const auto* words = std::get_if<Strings>(&value))
      sum += std::ssize(*words) - std::ranges::count(*words, filler_of(spec));
    if (const auto* real = std::get_if<float>(&value)) sum += *real == 2 || *real == 0.5F ? 0 : 1;
    if (spec.role == Role::dtype && value != AttributeValue(int64_t{onnx_code(DType::f32)})) ++sum;
  }
  return sum;
}

Variations attribute_variations(const Case& source) {
  Variations all;
  for (size_t node = 0; node < source.model->nodes.size(); ++node) {
    for (const NodePort& port : attribute_ports(source.model->nodes[node]))
      add_attribute_steps(all, source, node, port);
  }
  return all;
}

}  // namespace assay::shrink
