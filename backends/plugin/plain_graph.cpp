#include "backends/plugin/plain_graph.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/import.h"
#include "engine/model/functions.h"

namespace assay::plugin {
namespace {

using Infos = std::map<std::string, TensorInfo>;

Infos declared_tensors(const Model& model) {
  Infos infos;
  for (const auto* values : {&model.intermediates, &model.outputs}) {
    for (const Model::Value& value : *values) infos[value.name] = {.declared = value.type, .type = value.type.fixed()};
  }
  return infos;
}

// Whether a model is valid is for the plug-in to say, so one that the engine refuses keeps its declarations.
Infos inferred_tensors(const Model& model, std::span<const Tensor> inputs, const Evaluator& evaluate) {
  Infos infos = declared_tensors(model);
  Graph graph;
  try {
    graph = import_model(model);
    infer_types(graph, inputs, evaluate);
  } catch (const InvalidGraph&) {
    return infos;
  } catch (const Unsupported&) {
    return infos;
  }
  for (const LayerId id : graph.layers()) {
    for (size_t i = 0; i < graph.layer(id).output_count(); ++i)
      infos[graph.tensor({id, i}).name] = graph.tensor({id, i});
  }
  return infos;
}

Strings names_of(const std::vector<Model::Value>& values) {
  Strings names;
  for (const Model::Value& value : values) names.push_back(value.name);
  return names;
}

[[noreturn]] void reject_name(const std::string& name) {
  throw InvalidGraph("graph.name_defined", text("the tensor '{}' is read before anything defines it", name));
}

}  // namespace

PlainGraph::PlainGraph(Model model, std::span<const Tensor> sample_inputs, const Evaluator& evaluate)
    : model_(inline_functions(std::move(model))) {
  if (sample_inputs.size() != model_.inputs.size()) {
    throw InvalidGraph("graph.input_count",
                       text("the graph has {} inputs, but {} are given", model_.inputs.size(), sample_inputs.size()));
  }
  define_tensors(sample_inputs, evaluate);
  for (const Model::Node& node : model_.nodes) add_node(node);
  const TensorList& inputs = find_all(names_of(model_.inputs));
  const TensorList& outputs = find_all(names_of(model_.outputs));
  if (std::ranges::count(inputs, nullptr) + std::ranges::count(outputs, nullptr) > 0) reject_name("");
  graph_ = {tensors_.size(), tensors_.data(), nodes_.size(),  nodes_.data(),
            inputs.size(),   inputs.data(),   outputs.size(), outputs.data()};
}

void PlainGraph::define_tensors(std::span<const Tensor> sample_inputs, const Evaluator& evaluate) {
  Infos infos = inferred_tensors(model_, sample_inputs, evaluate);
  const auto define = [&](const std::string& name, const TensorInfo& info) {
    if (name.empty()) return;
    if (!indices_.emplace(name, tensors_.size()).second) {
      throw InvalidGraph("graph.name_unique", text("the tensor '{}' is defined twice", name));
    }
    tensors_.push_back(describe(name, info));
  };
  for (size_t i = 0; i < sample_inputs.size(); ++i) {
    const std::string& name = model_.inputs[i].name;
    define(name, {.type = sample_inputs[i].type(), .value = infos[name].value});
  }
  for (const auto& [name, value] : model_.initializers) define(name, {.type = value.type(), .value = value});
  for (const Model::Node& node : model_.nodes) {
    for (const std::string& name : node.inputs) find(name);
    for (const std::string& name : node.outputs) define(name, infos[name]);
  }
}

void PlainGraph::add_node(const Model::Node& node) {
  std::vector<AssayAttribute>& attributes = attribute_lists_.emplace_back();
  for (const auto& [name, value] : node.attributes) attributes.push_back(describe(name, value));
  const auto opset = model_.opsets.find(node.domain);
  nodes_.push_back({node.name.c_str(), node.domain.c_str(), node.op_type.c_str(),
                    opset == model_.opsets.end() ? 0 : opset->second, node.inputs.size(), find_all(node.inputs).data(),
                    node.outputs.size(), find_all(node.outputs).data(), attributes.size(), attributes.data()});
}

AssayTensor PlainGraph::describe(const std::string& name, const TensorInfo& info) {
  const TensorInfo& kept = infos_.emplace_back(info);
  const std::optional<DType> dtype = kept.type ? kept.type->dtype : kept.declared.dtype;
  if (dtype && is_low_bit(*dtype)) throw Unsupported(Why::dtype, text("Assay's plug-in interface has no {}", *dtype));
  AssayTensor tensor{.name = name.c_str(),
                     .index = tensors_.size(),
                     .type = dtype ? static_cast<AssayType>(onnx_code(*dtype)) : ASSAY_UNKNOWN,
                     .rank = -1};
  if (kept.type && is_addressable(kept.type->shape)) {
    tensor.rank = static_cast<int32_t>(kept.type->rank());
    tensor.shape = kept.type->shape.data();
    tensor.count = kept.type->size();
    tensor.size = kept.type->byte_size();
  }
  // An empty constant has no bytes to point to, and is a constant all the same.
  if (kept.value) tensor.data = kept.value->size() > 0 ? static_cast<const void*>(kept.value->bytes().data()) : &kept;
  return tensor;
}

AssayAttribute PlainGraph::describe(const std::string& name, const AttributeValue& value) {
  const char* label = name.c_str();
  const auto of_strings = [&](AssayAttributeKind kind, std::span<const std::string> words) {
    std::vector<const char*>& list = string_lists_.emplace_back();
    for (const std::string& word : words) list.push_back(word.c_str());
    return AssayAttribute{.name = label, .kind = kind, .count = list.size(), .strings = list.data()};
  };
  if (const auto* real = std::get_if<float>(&value)) return {label, ASSAY_FLOAT, 1, real};
  if (const auto* reals = std::get_if<Floats>(&value)) return {label, ASSAY_FLOATS, reals->size(), reals->data()};
  if (const auto* number = std::get_if<int64_t>(&value)) return {label, ASSAY_INT, 1, nullptr, number};
  if (const auto* list = std::get_if<Ints>(&value)) return {label, ASSAY_INTS, list->size(), nullptr, list->data()};
  if (const auto* word = std::get_if<std::string>(&value)) return of_strings(ASSAY_STRING, {word, 1});
  if (const auto* words = std::get_if<Strings>(&value)) return of_strings(ASSAY_STRINGS, *words);
  if (std::holds_alternative<Subgraph>(value)) throw Unsupported(Why::op, "a plug-in cannot be given a subgraph");
  const auto& tensor = std::get<Tensor>(value);
  attribute_tensors_.push_back(describe(name, TensorInfo{.type = tensor.type(), .value = tensor}));
  return {.name = label, .kind = ASSAY_TENSOR, .count = 1, .tensor = &attribute_tensors_.back()};
}

const AssayTensor* PlainGraph::find(const std::string& name) const {
  if (name.empty()) return nullptr;
  const auto found = indices_.find(name);
  if (found == indices_.end()) reject_name(name);
  return &tensors_[found->second];
}

const PlainGraph::TensorList& PlainGraph::find_all(const Strings& names) {
  TensorList& list = tensor_lists_.emplace_back();
  for (const std::string& name : names) list.push_back(find(name));
  return list;
}

}  // namespace assay::plugin
