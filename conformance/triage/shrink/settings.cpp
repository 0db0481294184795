// Variations of what a node is given and asked for: the opset, outputs, data sets, element types, operands and
// constants.
#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/case/branches.h"
#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/validation.h"
#include "conformance/triage/shrink/variation.h"
#include "engine/graph/export.h"
#include "engine/model/functions.h"
#include "engine/model/subgraphs.h"

namespace assay::shrink {
namespace {

// Simplest first. A case moves to an earlier type of its own kind, or to f32.
constexpr std::array type_order{DType::f32,        DType::f16,        DType::bf16,    DType::f64,      DType::i32,
                                DType::i64,        DType::i8,         DType::u8,      DType::i16,      DType::u16,
                                DType::u32,        DType::u64,        DType::boolean, DType::f8e4m3fn, DType::f8e5m2,
                                DType::f8e4m3fnuz, DType::f8e5m2fnuz, DType::f4e2m1,  DType::f8e8m0,   DType::f6e2m3,
                                DType::f6e3m2,     DType::i4,         DType::u4,      DType::i2,       DType::u2};

void upgrade(Case& edited) {
  Model upgraded = export_graph(typed_graph(edited));
  upgraded.inputs = edited.model->inputs;
  upgraded.metadata = edited.model->metadata;
  upgraded.intermediates.clear();
  edited.model = std::move(upgraded);
  undeclare_outputs(edited);
}

// A fault in a layer is the same one inside a function or a branch. A custom layer keeps its function.
Variations inlining_variations(const Case& source) {
  Variations all;
  const auto is_custom = [](const Model::Node& node) { return node.domain == custom_domain; };
  if (!source.model->functions.empty() && std::ranges::none_of(source.model->nodes, is_custom)) {
    all.push_back({.apply = [](Case& edited) {
      edited.model = inline_functions(*edited.model);
      edited.model.edit().functions.clear();
    }});
  }
  for (size_t set = 0; set < source.data.size() && std::ranges::any_of(source.model->nodes, has_subgraphs); ++set) {
    all.push_back({.apply = [set](Case& edited) {
      PartialModel partial = edited.model.outline();
      inline_taken_branches(partial, edited.data[set].inputs);
      edited.model = std::move(partial.model);
    }});
  }
  return all;
}

Edit drop_output(const std::string& name) {
  return [=](Case& edited) {
    std::erase_if(edited.model.edit().outputs, [&](const Model::Value& output) { return output.name == name; });
  };
}

Edit ask_instead(size_t node, size_t index) {
  return [=](Case& edited) {
    Model& model = edited.model.edit();
    std::string& name = model.nodes[node].outputs[index];
    if (name.empty()) name = free_name(edited, output_port(model.nodes[node], index).name);
    model.outputs = {{name}};
  };
}

void add_output_steps(Variations& all, const Case& source, size_t node_index, size_t index) {
  const Model::Node& node = source.model->nodes[node_index];
  const std::string& name = node.outputs[index];
  const NodePort port = output_port(node, index);
  const HeldTrait held{port.trait(Trait::Kind::output), is_read(source, name) || (index > 0 && !port.port.is_variadic)};
  if (source.model->outputs.size() > 1) {
    all.push_back({held, port.label(source) + " is no output", drop_output(name)});
    return;
  }
  for (size_t earlier = 0; earlier < index; ++earlier) {
    const std::string other =
        port.port.is_variadic ? text("number {}", earlier) : output_port(node, earlier).label(source);
    all.push_back({held, "the output is " + other, ask_instead(node_index, earlier)});
  }
}

void add_data_set_steps(Variations& all, const Case& source) {
  const size_t count = source.data.size();
  const bool has_several_shapes = changes_shape(source);
  const HeldTrait held{{has_several_shapes ? Trait::Kind::changing_shapes : Trait::Kind::several_data_sets},
                       has_several_shapes};
  for (size_t set = 0; set < count && count > 1; ++set) {
    all.push_back({held, "every run has the same inputs", [=](Case& edited) { edited.data = {edited.data[set]}; }});
  }
  for (int64_t set = 0; set < std::ssize(source.data) && count > 2; ++set) {
    all.push_back({.apply = [=](Case& edited) { edited.data.erase(edited.data.begin() + set); }});
  }
  if (!has_several_shapes && !has_fixed_inputs(source)) {
    all.push_back({HeldTrait{{Trait::Kind::symbolic_dimension}, true}, "every dimension is fixed", fix_inputs});
  }
}

// Whether the given tensor is of this type, and holds neither a shape nor indices.
bool holds_data_of(const Case& source, const std::string& name, DType dtype) {
  if (find_given(source, name)->dtype() != dtype) return false;
  const Port port = port_reading(source, name).port;
  return is_float(dtype) || (!port.is_static && !port.is_checked);
}

Tensor converted(const Tensor& tensor, DType to) {
  Tensor result(TensorType{to, tensor.shape()});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_float(to)) {
      result.set_real(i, tensor.real(i));
    } else if (is_float(tensor.dtype())) {
      result.set_integer(i, std::abs(tensor.real(i)) < 0x1p62 ? std::llround(tensor.real(i)) : 0);
    } else {
      result.set_integer(i, tensor.integer(i));
    }
  }
  return result;
}

// A port that takes just one type keeps it.
Edit retype(DType from, DType to) {
  return [=](Case& edited) {
    for (const std::string& name : given_names(edited)) {
      const DTypeSet allowed = port_reading(edited, name).port.dtypes;
      if (!holds_data_of(edited, name, from) || (!allowed.empty() && !allowed.contains(to))) continue;
      change_given(edited, name, [&](Tensor& value, size_t /*set*/) { value = converted(value, to); });
    }
  };
}

Edit read_own_copy(size_t node, size_t index) {
  return [=](Case& edited) {
    std::string& name = edited.model.edit().nodes[node].inputs[index];
    const std::string copy = free_name(edited, name);
    if (is_constant(edited, name)) {
      set_given(edited, copy, *find_given(edited, name));
    } else {
      add_input(edited, copy, given_values(edited, name), find_declared_input(edited, name));
    }
    name = copy;
  };
}

Edit omit_operand(size_t node, size_t index, bool is_variadic) {
  return [=](Case& edited) {
    Strings& inputs = edited.model.edit().nodes[node].inputs;
    inputs[index].clear();
    if (is_variadic) inputs.erase(inputs.begin() + static_cast<int64_t>(index));
  };
}

// With it, a step is repaired only by giving tensors the shapes that the rules expect.
std::vector<Edit> no_remedies(const Case& /*broken*/, int64_t /*most_elements*/) { return {}; }

Variation rebinding(const Case& source, const std::string& name) {
  const NodePort port = port_reading(source, name);
  if (is_constant(source, name)) {
    return {HeldTrait{port.trait(Trait::Kind::constant), true}, port.label(source) + " is an input",
            [=](Case& edited) { make_input(edited, name); }};
  }
  return {HeldTrait{port.trait(Trait::Kind::run_time_input), true}, port.label(source) + " is a constant",
          [=](Case& edited) { make_constant(edited, name); }};
}

// For a case of one node. Its inputs then also come in the order of the ports.
void name_after_ports(Case& edited) {
  const Model::Node& node = edited.model->nodes[0];
  std::map<std::string, std::string> names;
  std::set<std::string> taken;
  for (const Strings* side : {&node.inputs, &node.outputs}) {
    for (size_t i = 0; i < side->size(); ++i) {
      const NodePort port = side == &node.inputs ? input_port(node, i) : output_port(node, i);
      std::string name = port.port.is_variadic ? text("{}{}", port.name, i) : port.name;
      while (!taken.insert(name).second) name += '_';
      if (!(*side)[i].empty()) names.emplace((*side)[i], name);
    }
  }
  rename_tensors(edited, names);
  sort_given(edited, edited.model->nodes[0].inputs);
}

}  // namespace

// Older opsets have other names for the same settings, which would give one fault two findings.
Variations opset_variations(const Case& source) {
  const auto opset = source.model->opsets.find(onnx_domain);
  if (opset == source.model->opsets.end() || opset->second >= canonical_opset) return inlining_variations(source);
  return {{HeldTrait{{Trait::Kind::old_opset}, true}, text("the opset is {}", canonical_opset), upgrade}};
}

Variations output_variations(const Case& source) {
  Variations all;
  for (size_t node = source.model->nodes.size(); node-- > 0;) {
    const Strings& names = source.model->nodes[node].outputs;
    for (size_t i = names.size(); i-- > 0;) {
      if (is_output(source, names[i])) add_output_steps(all, source, node, i);
    }
  }
  add_data_set_steps(all, source);
  return all;
}

std::set<DType> data_types(const Case& source) {
  std::set<DType> types;
  for (const std::string& name : given_names(source)) {
    const DType dtype = find_given(source, name)->dtype();
    if (holds_data_of(source, name, dtype) && !port_reading(source, name).port.is_static) types.insert(dtype);
  }
  return types;
}

std::optional<Case> in_type(const Case& source, DType from, DType to) {
  const auto keeps_numbers = [&](const Tensor& value) {
    const Tensor other = converted(value, to);
    for (int64_t i = 0; i < value.size(); ++i) {
      if (other.real(i) != value.real(i) && !(std::isnan(other.real(i)) && std::isnan(value.real(i)))) return false;
    }
    return true;
  };
  for (const std::string& name : given_names(source)) {
    if (holds_data_of(source, name, from) && !std::ranges::all_of(given_values(source, name), keeps_numbers))
      return std::nullopt;
  }
  // The numbers stay, so no tensor grows.
  return varied(source, {.apply = retype(from, to)}, INT64_MAX);
}

int64_t type_complexity(DType dtype) { return std::ranges::find(type_order, dtype) - type_order.begin(); }

Variations type_variations(const Case& source) {
  Variations all;
  const Strings names = given_names(source);
  for (const DType from : type_order) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return holds_data_of(source, name, from); }))
      continue;
    for (const DType to : std::span(type_order.begin(), std::ranges::find(type_order, from))) {
      if (to != DType::f32 && is_float(to) != is_float(from)) continue;
      all.push_back({HeldTrait{type_trait(from), true}, text("the type is {}", to), retype(from, to)});
    }
  }
  return all;
}

Variations signedness_variations(const Case& source) {
  if (!data_types(source).contains(DType::i8)) return {};
  const auto shift = [](Tensor& value, size_t /*set*/) {
    Tensor shifted(TensorType{DType::u8, value.shape()});
    for (int64_t i = 0; i < value.size(); ++i) shifted.set_integer(i, value.integer(i) - INT8_MIN);
    value = std::move(shifted);
  };
  return {{.change = "every i8 is a u8", .apply = [=](Case& edited) {
             for (const std::string& name : given_names(edited)) {
               if (holds_data_of(edited, name, DType::i8)) change_given(edited, name, shift);
             }
           }}};
}

Variations operand_variations(const Case& source) {
  Variations all;
  std::set<std::string> read;
  for (size_t index = 0; index < source.model->nodes.size(); ++index) {
    const Model::Node& node = source.model->nodes[index];
    const int64_t count = std::ssize(node.inputs);
    for (size_t i = node.inputs.size(); i-- > 0;) {
      if (node.inputs[i].empty()) continue;
      const NodePort port = input_port(node, i);
      if (port.port.is_optional) {
        all.push_back({.removes = HeldTrait{port.trait(Trait::Kind::setting), true},
                       .change = port.label(source) + " is left out",
                       .apply = omit_operand(index, i, false),
                       .repairs = {no_remedies},
                       .omits = true});
      } else if (port.port.is_variadic && count > 1) {
        all.push_back({.removes = HeldTrait{port.trait(Trait::Kind::inputs), false, count},
                       .change = text("{} has {} input{}", port.op, count - 1, count == 2 ? "" : "s"),
                       .apply = omit_operand(index, i, true),
                       .repairs = {no_remedies}});
      }
      if (find_given(source, node.inputs[i]) != nullptr && !read.insert(node.inputs[i]).second) {
        all.push_back({HeldTrait{{Trait::Kind::shared_operand}, true}, "each operand is a tensor of its own",
                       read_own_copy(index, i)});
      }
    }
  }
  return all;
}

// In the plainest case data are inputs, and what decides a shape is constant.
Variations binding_variations(const Case& source) {
  Variations all;
  for (const std::string& name : given_names(source)) {
    // With no input left, a runtime would fold the node and never run its kernel.
    if (!is_constant(source, name) && source.model->inputs.size() == 1) continue;
    if (is_constant(source, name) != port_reading(source, name).port.is_static) all.push_back(rebinding(source, name));
  }
  return all;
}

Variations constant_variations(const Case& source) {
  Variations all;
  for (size_t i = 1; i < source.model->inputs.size(); ++i)
    all.push_back(rebinding(source, source.model->inputs[i].name));
  return all;
}

Variations naming_variations(const Case& source) {
  return source.model->nodes.size() == 1 ? Variations{{.apply = name_after_ports}} : Variations();
}

}  // namespace assay::shrink
