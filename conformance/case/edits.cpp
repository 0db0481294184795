#include "conformance/case/edits.h"

#include <algorithm>

#include "conformance/case/ports.h"
#include "conformance/case/validation.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/reshape.h"
#include "engine/ops/unary.h"

namespace assay {
namespace {

std::optional<size_t> input_index(const Model& model, std::string_view name) {
  const auto found = std::ranges::find(model.inputs, name, &Model::Value::name);
  return found == model.inputs.end() ? std::nullopt : std::optional<size_t>(found - model.inputs.begin());
}

// The narrowest type that admits all the values, and leaves open what `before` did.
DeclaredType declaration_for(const Tensors& values, const DeclaredType* before) {
  const Shape& shape = values.at(0).shape();
  const auto has_other_rank = [&](const Tensor& value) { return value.shape().size() != shape.size(); };
  if ((before != nullptr && !before->dimensions) || std::ranges::any_of(values, has_other_rank))
    return {values[0].dtype()};
  const bool keeps_open_axes = before != nullptr && before->dimensions->size() == shape.size();
  std::vector<Dimension> dimensions(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (keeps_open_axes && !(*before->dimensions)[axis].extent) {
      dimensions[axis] = (*before->dimensions)[axis];
    } else if (std::ranges::all_of(values, [&](const Tensor& value) { return value.shape()[axis] == shape[axis]; })) {
      dimensions[axis].extent = shape[axis];
    }
  }
  return {values[0].dtype(), std::move(dimensions)};
}

template <class T>
void erase_positions(std::vector<T>& entries, Ints positions) {
  std::ranges::sort(positions, std::greater());
  for (const int64_t position : positions) entries.erase(entries.begin() + position);
}

void erase_given(Case& edited, const std::string& name) {
  Model& model = edited.model.edit();
  std::erase_if(model.initializers, [&](const Model::Initializer& constant) { return constant.name == name; });
  const std::optional<size_t> index = input_index(model, name);
  if (!index) return;
  const auto place = static_cast<std::ptrdiff_t>(*index);
  for (DataSet& set : edited.data) set.inputs.erase(set.inputs.begin() + place);
  model.inputs.erase(model.inputs.begin() + place);
}

std::string_view stand_in_name() { return ops::Unary{ops::Unary::Function::abs}.schema().name; }

}  // namespace

Strings given_names(const Case& source) {
  Strings names;
  for (const Model::Value& input : source.model->inputs) names.push_back(input.name);
  for (const Model::Initializer& initializer : source.model->initializers) names.push_back(initializer.name);
  return names;
}

const Tensor* find_given(const Case& source, std::string_view name, size_t set) {
  if (const std::optional<size_t> index = input_index(*source.model, name))
    return &source.data.at(set).inputs.at(*index);
  const auto constant = std::ranges::find(source.model->initializers, name, &Model::Initializer::name);
  return constant == source.model->initializers.end() ? nullptr : &constant->value;
}

Tensors given_values(const Case& source, std::string_view name) {
  const std::optional<size_t> index = input_index(*source.model, name);
  if (!index) return {*find_given(source, name)};
  Tensors values;
  values.reserve(source.data.size());
  for (const DataSet& set : source.data) values.push_back(set.inputs.at(*index));
  return values;
}

int64_t given_elements(const Case& source) {
  int64_t total = 0;
  for (const Tensor& input : source.data.at(0).inputs) total += input.size();
  for (const Model::Initializer& constant : source.model->initializers) total += constant.value.size();
  return total;
}

const DeclaredType* find_declared_input(const Case& source, std::string_view name) {
  const std::optional<size_t> index = input_index(*source.model, name);
  return index ? &source.model->inputs[*index].type : nullptr;
}

bool is_constant(const Case& source, std::string_view name) {
  return std::ranges::count(source.model->initializers, name, &Model::Initializer::name) > 0;
}

bool is_output(const Case& source, std::string_view name) {
  return std::ranges::count(source.model->outputs, name, &Model::Value::name) > 0;
}

bool is_read(const Case& source, std::string_view name) {
  return std::ranges::any_of(source.model->nodes,
                             [&](const Model::Node& node) { return std::ranges::count(node.inputs, name) > 0; });
}

bool changes_shape(const Case& source, std::string_view name) {
  const std::optional<size_t> index = input_index(*source.model, name);
  return index && std::ranges::any_of(source.data, [&](const DataSet& set) {
           return set.inputs.at(*index).shape() != source.data[0].inputs.at(*index).shape();
         });
}

bool changes_shape(const Case& source) {
  return std::ranges::any_of(source.data, [&](const DataSet& set) {
    return !std::ranges::equal(set.inputs, source.data[0].inputs, {}, &Tensor::shape, &Tensor::shape);
  });
}

bool has_fixed_inputs(const Case& source) {
  return std::ranges::all_of(source.model->inputs,
                             [](const Model::Value& input) { return input.type.fixed().has_value(); });
}

bool has_data_dependent_shapes(const Case& source) {
  return std::ranges::any_of(source.model->nodes, [](const Model::Node& node) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (input_port(node, i).port.is_counted) return true;
    }
    return has_subgraphs(node);
  });
}

std::string free_name(const Case& source, std::string wish) {
  const auto makes_it = [&](const Model::Node& node) { return std::ranges::count(node.outputs, wish) > 0; };
  while (find_given(source, wish) != nullptr || std::ranges::any_of(source.model->nodes, makes_it)) wish += '_';
  return wish;
}

void set_given(Case& edited, const std::string& name, Tensor value) {
  Model& model = edited.model.edit();
  const auto constant = std::ranges::find(model.initializers, name, &Model::Initializer::name);
  if (const std::optional<size_t> index = input_index(model, name)) {
    model.inputs[*index].type = DeclaredType::exactly(value.type());
    for (DataSet& set : edited.data) set.inputs.at(*index) = value;
  } else if (constant != model.initializers.end()) {
    constant->value = std::move(value);
  } else {
    model.initializers.push_back({name, std::move(value)});
  }
}

void add_input(Case& edited, const std::string& name, const Tensors& values, const DeclaredType* like) {
  DeclaredType type = declaration_for(values, like);
  edited.model.edit().inputs.push_back({name, std::move(type)});
  for (size_t set = 0; set < edited.data.size(); ++set) edited.data[set].inputs.push_back(values.at(set));
}

void change_given(Case& edited, std::string_view name, const std::function<void(Tensor&, size_t set)>& change) {
  Model& model = edited.model.edit();
  if (const std::optional<size_t> index = input_index(model, name)) {
    for (size_t set = 0; set < edited.data.size(); ++set) change(edited.data[set].inputs.at(*index), set);
    DeclaredType& type = model.inputs[*index].type;
    type = declaration_for(given_values(edited, name), &type);
  }
  for (Model::Initializer& constant : model.initializers) {
    if (constant.name == name) change(constant.value, 0);
  }
}

void squeeze_given(Case& edited, std::string_view name, const Ints& axes) {
  if (const std::optional<size_t> index = input_index(*edited.model, name)) {
    auto& dimensions = edited.model.edit().inputs[*index].type.dimensions;
    if (dimensions) erase_positions(*dimensions, axes);
  }
  change_given(edited, name, [&](Tensor& value, size_t /*set*/) {
    Shape shape = value.shape();
    erase_positions(shape, axes);
    value = value.reshaped(shape);
  });
}

void make_constant(Case& edited, const std::string& name) {
  Tensor value = *find_given(edited, name);
  erase_given(edited, name);
  set_given(edited, name, std::move(value));
}

void make_input(Case& edited, const std::string& name) {
  const Tensors values(edited.data.size(), *find_given(edited, name));
  erase_given(edited, name);
  add_input(edited, name, values);
}

void fix_inputs(Case& edited) {
  std::vector<Model::Value>& inputs = edited.model.edit().inputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    inputs[i].type = DeclaredType::exactly(edited.data.at(0).inputs.at(i).type());
}

void rename_tensors(Case& edited, const std::map<std::string, std::string>& new_names) {
  const auto rename = [&](std::string& name) {
    if (const auto found = new_names.find(name); found != new_names.end()) name = found->second;
  };
  Model& model = edited.model.edit();
  for (Model::Node& node : model.nodes) {
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
  }
  for (auto* values : {&model.inputs, &model.outputs, &model.intermediates})
    std::ranges::for_each(*values, rename, &Model::Value::name);
  std::ranges::for_each(model.initializers, rename, &Model::Initializer::name);
}

void sort_given(Case& edited, const Strings& order) {
  const Case before = edited;
  Model& model = edited.model.edit();
  const auto place = [&](const auto& given) { return std::ranges::find(order, given.name); };
  std::ranges::stable_sort(model.initializers, {}, place);
  std::ranges::stable_sort(model.inputs, {}, place);
  for (size_t set = 0; set < edited.data.size(); ++set) {
    for (size_t i = 0; i < model.inputs.size(); ++i)
      edited.data[set].inputs.at(i) = *find_given(before, model.inputs[i].name, set);
  }
}

Model::Node stand_in_for(const std::string& operand, const std::string& result) {
  return {.op_type = std::string(stand_in_name()), .inputs = {operand}, .outputs = {result}};
}

bool is_stand_in(const Model::Node& node) { return node.op_type == stand_in_name() && node.domain == onnx_domain; }

Model::Node copy_node(const std::string& operand, const std::string& result) {
  return {.op_type = std::string(ops::Identity().schema().name), .inputs = {operand}, .outputs = {result}};
}

bool is_copy(const Model::Node& node) {
  return node.op_type == ops::Identity().schema().name && node.domain == onnx_domain;
}

void output_shape_only(Case& edited) {
  const std::string shape = free_name(edited, "shape");
  Model& model = edited.model.edit();
  model.nodes.push_back(
      {.op_type = std::string(ops::ShapeOf().schema().name), .inputs = {model.outputs[0].name}, .outputs = {shape}});
  model.outputs = {{shape}};
  declare_outputs(edited);
}

void erase_if_unread(Case& edited, const std::string& name) {
  if (!is_read(edited, name)) erase_given(edited, name);
}

void erase_unused(Case& edited) {
  const auto is_unused = [&](const std::string& name) { return !is_output(edited, name) && !is_read(edited, name); };
  for (const std::string& name : given_names(edited)) {
    if (is_unused(name)) erase_given(edited, name);
  }
  for (Model::Node& node : edited.model.edit().nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (output_port(node, i).port.is_optional && is_unused(node.outputs[i])) node.outputs[i].clear();
    }
    for (Strings* names : {&node.inputs, &node.outputs}) {
      while (!names->empty() && names->back().empty()) names->pop_back();
    }
  }
}

void undeclare_outputs(Case& edited) {
  for (Model::Value& output : edited.model.edit().outputs) output.type = {};
}

void declare_outputs(Case& edited) { declare_outputs(edited, output_types(typed_graph(edited))); }

void declare_outputs(Case& edited, const TensorTypes& types) {
  const bool is_fixed = has_fixed_inputs(edited) && !has_data_dependent_shapes(edited);
  Model& model = edited.model.edit();
  const bool has_open_rank =
      std::ranges::any_of(model.inputs, [](const Model::Value& input) { return !input.type.dimensions; });
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    DeclaredType& type = model.outputs[i].type = DeclaredType::exactly(types.at(i));
    if (!is_fixed) type.dimensions.emplace(types[i].rank());
    if (has_open_rank) type.dimensions.reset();
  }
}

}  // namespace assay
