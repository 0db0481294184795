// Variations of what a node is given and asked for: outputs, element types, operands, attributes and constants.
#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/shrink/lists.h"
#include "conformance/shrink/variation.h"

namespace assay::shrink {
namespace {

// Simplest first. A case moves to an earlier type of its own kind, or to f32.
constexpr std::array type_order{DType::f32, DType::f16, DType::bf16, DType::f64, DType::i32, DType::i64,    DType::i8,
                                DType::u8,  DType::i16, DType::u16,  DType::u32, DType::u64, DType::boolean};

std::string free_name(const Specimen& specimen, std::string wish) {
  const auto is_taken = [&] {
    return specimen.leaf(wish) != nullptr || std::ranges::any_of(specimen.model.nodes, [&](const Model::Node& node) {
             return std::ranges::count(node.outputs, wish) > 0;
           });
  };
  while (is_taken()) wish += '_';
  return wish;
}

void hide(Specimen& specimen, const std::string& name) {
  std::erase_if(specimen.model.outputs, [&](const Model::Value& output) { return output.name == name; });
}

Edit ask_instead(size_t node, size_t index) {
  return [=](Specimen& specimen) {
    std::string& name = specimen.model.nodes[node].outputs[index];
    if (name.empty()) name = free_name(specimen, output_port(specimen.model.nodes[node], index).name);
    specimen.model.outputs = {{name}};
  };
}

void add_output_steps(Variations& all, const Specimen& specimen, size_t node_index, size_t index) {
  const Model::Node& node = specimen.model.nodes[node_index];
  const std::string& name = node.outputs[index];
  const NodePort port = output_port(node, index);
  const bool is_inner = specimen.is_read(name);
  Trait trait{text("output {}", port.qualified()), is_inner || (index > 0 && !port.port.is_variadic)};
  if (specimen.model.outputs.size() > 1) {
    all.push_back({trait, port.qualified() + " is no output", [=](Specimen& s) { hide(s, name); }});
    return;
  }
  for (size_t earlier = 0; earlier < index; ++earlier) {
    const std::string other =
        port.port.is_variadic ? text("number {}", earlier) : output_port(node, earlier).qualified();
    all.push_back({trait, "the output is " + other, ask_instead(node_index, earlier)});
  }
}

bool holds_data(const Specimen& specimen, const Leaf& leaf) {
  const Port port = port_of(specimen, leaf).port;
  return is_float(leaf.dtype()) || (!port.is_static && !port.is_checked);
}

Tensor converted(const Tensor& tensor, DType to) {
  Tensor result(TensorType{to, tensor.shape()});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_float(to)) {
      result.set_real(i, tensor.real(i));
    } else {
      result.set_integer(i, tensor.integer(i));
    }
  }
  return result;
}

// A port that takes just one type keeps it.
Edit retype(DType from, DType to) {
  return [=](Specimen& specimen) {
    for (Leaf& leaf : specimen.leaves) {
      const DTypeSet allowed = port_of(specimen, leaf).port.dtypes;
      if (leaf.dtype() != from || !holds_data(specimen, leaf) || (!allowed.empty() && !allowed.contains(to))) continue;
      for (Tensor& value : leaf.values) value = converted(value, to);
    }
  };
}

Edit read_own_copy(size_t node, size_t index) {
  return [=](Specimen& specimen) {
    std::string& name = specimen.model.nodes[node].inputs[index];
    Leaf copy = *specimen.leaf(name);
    name = copy.name = free_name(specimen, name);
    specimen.leaves.push_back(std::move(copy));
  };
}

Edit omit_operand(size_t node, size_t index, bool is_variadic) {
  return [=](Specimen& specimen) {
    Strings& inputs = specimen.model.nodes[node].inputs;
    inputs[index].clear();
    if (is_variadic) inputs.erase(inputs.begin() + static_cast<int64_t>(index));
    specimen.prune();
    mend(specimen, {});
  };
}

// Without a flag such as transA or layout, two axes of an operand trade places.
std::vector<Edit> axis_swaps(const Specimen& specimen) {
  std::vector<Edit> edits;
  for (size_t i = 0; i < specimen.leaves.size(); ++i) {
    Shape shape = specimen.leaves[i].shape();
    if (shape.size() < 2 || shape[0] == shape[1]) continue;
    std::swap(shape[0], shape[1]);
    edits.emplace_back([=](Specimen& edited) {
      for (Tensor& value : edited.leaves[i].values) {
        if (value.size() == element_count(shape)) value = value.reshaped(shape);
      }
    });
  }
  return edits;
}

Edit set_attribute(size_t node, const std::string& name, const AttributeValue& value) {
  return [=](Specimen& specimen) { specimen.model.nodes[node].attributes[name] = value; };
}

// With one direction less, a list with entries for each keeps its first or its second half.
std::vector<Edit> list_halves(const Specimen& specimen, size_t node, bool keeps_end) {
  std::vector<Edit> edits;
  for (const auto& [name, value] : specimen.model.nodes[node].attributes) {
    const auto* words = std::get_if<Strings>(&value);
    if (words == nullptr || words->size() < 2) continue;
    const auto middle = words->begin() + std::ssize(*words) / 2;
    edits.push_back(
        set_attribute(node, name, keeps_end ? Strings(middle, words->end()) : Strings(words->begin(), middle)));
  }
  return edits;
}

// Without its padding, a window may no longer fit into the image.
std::vector<Edit> wider_images(const Specimen& specimen, size_t node) {
  const Strings& inputs = specimen.model.nodes[node].inputs;
  std::vector<Edit> edits;
  for (const IntegerList& list : integer_lists(specimen)) {
    if (list.kind != IntegerList::Kind::extents || inputs.empty() || specimen.leaves[list.owner].name != inputs[0])
      continue;
    for (const int64_t least : {2, 3, 5, 9}) {
      Shape shape = list.read(specimen);
      for (size_t axis = 2; axis < shape.size(); ++axis) shape[axis] = std::max(shape[axis], least);
      if (shape == list.read(specimen) || !is_addressable(shape) || element_count(shape) > specimen.most_elements)
        continue;
      edits.emplace_back([=](Specimen& edited) {
        if (list.length(edited) == shape.size()) list.write(edited, shape);
      });
    }
  }
  return edits;
}

Edit omit_attribute(size_t node, const std::string& name) {
  return [=](Specimen& specimen) {
    const AttributeValue value = specimen.model.nodes[node].attributes.extract(name).mapped();
    const auto* number = std::get_if<int64_t>(&value);
    const bool is_count = number != nullptr && *number > 1;
    std::vector<Edit> remedies =
        is_count ? edits_that_follow(specimen, *number, 1) : list_halves(specimen, node, false);
    if (!is_count) std::ranges::move(axis_swaps(specimen), std::back_inserter(remedies));
    if (name == "pads" || name == "auto_pad") remedies = wider_images(specimen, node);
    mend(specimen, remedies, true);
  };
}

// A choice that holds a simpler one, so that a fault in that shows in both.
struct SimplerChoice {
  std::string_view attribute;
  std::string_view from;
  std::string_view to;
};
constexpr std::array simpler_choices{SimplerChoice{"direction", "bidirectional", "reverse"},
                                     SimplerChoice{"auto_pad", "SAME_LOWER", "SAME_UPPER"}};

Edit pad_explicitly(size_t node, int64_t before, int64_t after) {
  return [=](Specimen& specimen) {
    Model::Node& padded = specimen.model.nodes[node];
    const Leaf* input = specimen.leaf(padded.inputs[0]);
    if (input == nullptr || input->shape().size() < 3) return;
    Ints pads(input->shape().size() - 2, before);
    pads.resize(2 * pads.size(), after);
    padded.attributes.erase("auto_pad");
    padded.attributes["pads"] = pads;
  };
}

void add_choice_steps(Variations& all, size_t node, const NodePort& port, const Trait& trait, const std::string& word) {
  if (port.name == "auto_pad" && word.starts_with("SAME")) {
    for (const auto& [before, after] : {std::pair(1, 1), std::pair(0, 1)}) {
      all.push_back({trait, "the pads are given", pad_explicitly(node, before, after)});
    }
  }
  for (const SimplerChoice& choice : simpler_choices) {
    if (choice.attribute != port.name || choice.from != word) continue;
    // It shows nothing about the trait, since the simpler choice is as good a cause.
    all.push_back({.apply = [=](Specimen& specimen) {
      set_attribute(node, port.name, std::string(choice.to))(specimen);
      mend(specimen, list_halves(specimen, node, true));
    }});
  }
}

void add_attribute_steps(Variations& all, size_t node, const NodePort& port, const AttributeValue& value) {
  // A word or a type chooses among separate pieces of code. A number is one piece's argument.
  const bool is_choice = std::holds_alternative<std::string>(value) || names_a_type(port.name);
  const auto* word = std::get_if<std::string>(&value);
  const Trait trait{port.qualified() + (is_choice ? "=" + (word != nullptr ? *word : printable(value)) : ""), true};
  all.push_back({trait, port.qualified() + " is left out", omit_attribute(node, port.name), true});
  if (word != nullptr) add_choice_steps(all, node, port, trait, *word);
  const AttributeValue f32_code = int64_t{onnx_code(DType::f32)};
  if (names_a_type(port.name) && value != f32_code) {
    all.push_back({trait, port.qualified() + " is f32", set_attribute(node, port.name, f32_code)});
  }
  const auto* real = std::get_if<float>(&value);
  if (real == nullptr || *real == 2 || *real == 0.5F) return;
  all.push_back({.apply = set_attribute(node, port.name, std::abs(*real) < 1 ? 0.5F : 2.0F)});
}

void rebind(Specimen& specimen, size_t index) {
  Leaf& leaf = specimen.leaves[index];
  leaf.is_constant = !leaf.is_constant;
  leaf.values.resize(leaf.is_constant ? 1 : specimen.set_count, Tensor(leaf.values[0]));
}

Variation rebinding(const Specimen& specimen, size_t index) {
  const Leaf& leaf = specimen.leaves[index];
  const std::string name = port_of(specimen, leaf).qualified();
  const std::array<std::string, 2> forms{name + " is an input", name + " is a constant"};
  return {
      {forms[leaf.is_constant ? 1 : 0], true}, forms[leaf.is_constant ? 0 : 1], [=](Specimen& s) { rebind(s, index); }};
}

Edit keep_set(size_t set) {
  return [=](Specimen& specimen) {
    specimen.set_count = 1;
    for (Leaf& leaf : specimen.leaves) leaf.values = {leaf.values[leaf.is_constant ? 0 : set]};
  };
}

void name_after_ports(Specimen& specimen) {
  Model::Node& node = specimen.model.nodes[0];
  std::map<std::string, std::string> names{{"", ""}};
  std::set<std::string> taken;
  for (const Strings* side : {&node.inputs, &node.outputs}) {
    for (size_t i = 0; i < side->size(); ++i) {
      const NodePort port = side == &node.inputs ? input_port(node, i) : output_port(node, i);
      std::string name = port.port.is_variadic ? text("{}{}", port.name, i) : port.name;
      while (!taken.insert(name).second) name += '_';
      names.emplace((*side)[i], name);
    }
  }
  const auto rename = [&](std::string& name) { name = names.try_emplace(name, name).first->second; };
  std::ranges::for_each(node.inputs, rename);
  std::ranges::for_each(node.outputs, rename);
  for (Leaf& leaf : specimen.leaves) rename(leaf.name);
  for (Model::Value& output : specimen.model.outputs) rename(output.name);
  std::ranges::stable_sort(specimen.leaves, {},
                           [&](const Leaf& leaf) { return std::ranges::find(node.inputs, leaf.name); });
}

}  // namespace

Variations output_variations(const Specimen& specimen) {
  Variations all;
  for (size_t node = specimen.model.nodes.size(); node-- > 0;) {
    const Strings& names = specimen.model.nodes[node].outputs;
    for (size_t i = names.size(); i-- > 0;) {
      if (specimen.is_output(names[i])) add_output_steps(all, specimen, node, i);
    }
  }
  for (size_t set = 0; set < specimen.set_count && specimen.set_count > 1; ++set) {
    all.push_back({{"two data sets"}, "every run has the same inputs", keep_set(set)});
  }
  return all;
}

Variations type_variations(const Specimen& specimen) {
  Variations all;
  for (const DType from : type_order) {
    const auto has_type = [&](const Leaf& leaf) { return leaf.dtype() == from && holds_data(specimen, leaf); };
    if (std::ranges::none_of(specimen.leaves, has_type)) continue;
    for (const DType to : std::span(type_order.begin(), std::ranges::find(type_order, from))) {
      if (to != DType::f32 && is_float(to) != is_float(from)) continue;
      all.push_back({{std::string(printable(from)), true}, text("the type is {}", to), retype(from, to)});
    }
  }
  return all;
}

Variations operand_variations(const Specimen& specimen) {
  Variations all;
  std::set<std::string> read;
  for (size_t index = 0; index < specimen.model.nodes.size(); ++index) {
    const Model::Node& node = specimen.model.nodes[index];
    const int64_t count = std::ssize(node.inputs);
    for (size_t i = node.inputs.size(); i-- > 0;) {
      if (node.inputs[i].empty()) continue;
      const NodePort port = input_port(node, i);
      if (port.port.is_optional) {
        all.push_back(
            {{port.qualified(), true}, port.qualified() + " is left out", omit_operand(index, i, false), true});
      } else if (port.port.is_variadic && count > 1) {
        all.push_back({{port.qualified() + " count", false, count},
                       text("{} has {} input{}", port.op, count - 1, count == 2 ? "" : "s"),
                       omit_operand(index, i, true)});
      }
      if (specimen.leaf(node.inputs[i]) != nullptr && !read.insert(node.inputs[i]).second) {
        all.push_back(
            {{"one tensor read twice", true}, "each operand is a tensor of its own", read_own_copy(index, i)});
      }
    }
  }
  return all;
}

Variations attribute_variations(const Specimen& specimen) {
  Variations all;
  for (size_t index = 0; index < specimen.model.nodes.size(); ++index) {
    const Model::Node& node = specimen.model.nodes[index];
    for (const auto& [name, value] : node.attributes) add_attribute_steps(all, index, {node.op_type, name}, value);
  }
  return all;
}

// In the plainest case data are inputs, and what decides a shape is constant.
Variations binding_variations(const Specimen& specimen) {
  Variations all;
  const auto inputs = std::ranges::count(specimen.leaves, false, &Leaf::is_constant);
  for (size_t i = 0; i < specimen.leaves.size(); ++i) {
    const Leaf& leaf = specimen.leaves[i];
    // With no input left, a runtime would fold the node and never run its kernel.
    if (!leaf.is_constant && inputs == 1) continue;
    if (leaf.is_constant != port_of(specimen, leaf).port.is_static) all.push_back(rebinding(specimen, i));
  }
  return all;
}

Variations constant_variations(const Specimen& specimen) {
  Variations all;
  bool is_first = true;
  for (size_t i = 0; i < specimen.leaves.size(); ++i) {
    if (!specimen.leaves[i].is_constant && !std::exchange(is_first, false)) all.push_back(rebinding(specimen, i));
  }
  return all;
}

Variations naming_variations(const Specimen& specimen) {
  return specimen.model.nodes.size() == 1 ? Variations{{.apply = name_after_ports}} : Variations();
}

}  // namespace assay::shrink
