#include "engine/graph/import.h"

#include <algorithm>
#include <unordered_map>

#include "engine/graph/builder.h"
#include "engine/graph/opsets.h"
#include "engine/model/functions.h"
#include "engine/model/subgraphs.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/ops/control_flow.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

std::string why_unknown(const Model::Node& node) {
  const auto mentions = [&](std::string_view word) { return node.op_type.find(word) != std::string::npos; };
  const char* needed = nullptr;
  if (node.domain.ends_with(".training")) {
    needed = "training";
  } else if (node.domain == onnx_domain && (mentions("Sequence") || mentions("Optional"))) {
    needed = "sequences and optionals";
  } else if (node.domain == onnx_domain && (mentions("String") || mentions("Regex"))) {
    needed = "strings";
  }
  if (needed != nullptr) return text("{} is for {}, which Assay does not support", node.op_type, needed);
  return text("the operator {}{}{} is not implemented", node.domain, node.domain.empty() ? "" : ".", node.op_type);
}

using NodeTest = std::function<bool(const Model::Node&)>;

// Only the forms of old opsets ask it anything, so it collects the names on first use.
class DeclaredTensors final : public ModelTensors {
 public:
  explicit DeclaredTensors(const Model& model) : model_(model) {}

  DeclaredType declared_type(const std::string& name) override { return types()[name]; }

  std::string unused_name() override {
    std::string name;
    do name = text("upgraded{}", ++names_made_);
    while (!types().try_emplace(name).second);
    return name;
  }

 private:
  std::map<std::string, DeclaredType>& types() {
    if (!types_.empty()) return types_;
    for (const auto* values : {&model_.inputs, &model_.intermediates, &model_.outputs}) {
      for (const Model::Value& value : *values) types_[value.name] = value.type;
    }
    for (const auto& [name, value] : model_.initializers) types_[name] = DeclaredType::exactly(value.type());
    for (const Model::Node& node : model_.nodes) {
      for (const std::string& name : node.outputs) types_.try_emplace(name);
    }
    return types_;
  }

  const Model& model_;
  std::map<std::string, DeclaredType> types_;
  size_t names_made_ = 0;
};

class Importer {
 public:
  Importer(const Model& model, NodeTest is_custom) : model_(model), is_custom_(std::move(is_custom)) {}

  Graph run() && {
    for (const Model::Value& input : model_.inputs) define(input.name, builder_.input(input.name, input.type));
    for (const auto& [name, value] : model_.initializers) define(name, builder_.constant(value, name));

    // Edges come last, so that a cycle is reported as one, and not as a name that is missing.
    for (const Model::Node& node : model_.nodes) add_node(node);
    for (const auto& [id, names] : unconnected_) connect_inputs(id, names);

    for (const Model::Value& value : model_.intermediates) {
      const auto found = tensors_.find(value.name);
      if (found != tensors_.end() && !graph_.layer(found->second.layer).op.is<ops::Input>()) {
        graph_.tensor(found->second).declared.dtype = value.type.dtype;
      }
    }
    for (const Model::Value& output : model_.outputs) {
      connect_inputs(graph_.add_layer(ops::Output{output.type}, output.name), {output.name});
    }
    return std::move(graph_);
  }

 private:
  void define(const std::string& name, OutputSlot slot) {
    if (!tensors_.emplace(name, slot).second) {
      throw InvalidGraph("graph.name_unique", text("the tensor '{}' is defined twice", name));
    }
    graph_.tensor(slot).name = name;
  }

  int64_t opset_of(const Model::Node& node, const Schema& schema) const {
    const auto found = model_.opsets.find(node.domain);
    if (found == model_.opsets.end()) {
      throw InvalidGraph("graph.opset_imported", text("no opset is imported for the domain of {}", node.op_type));
    }
    if (found->second < schema.oldest_opset) {
      throw Unsupported(Why::op, text("{} is supported from opset {}, and the model has opset {}", node.op_type,
                                      schema.oldest_opset, found->second));
    }
    return std::min(found->second, newest_opset);
  }

  void add_custom_layer(const Model::Node& node) {
    if (has_subgraphs(node))
      throw Unsupported(Why::attribute, text("the custom layer {} has a subgraph", node.op_type));
    const LayerId id = graph_.add_layer(ops::Custom(node, model_), node.name);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].empty()) define(node.outputs[i], {id, i});
    }
    unconnected_.emplace_back(id, node.inputs);
  }

  const Operator* find_known(const Model::Node& node) const {
    if (const Operator* known = find_operator(node.domain, node.op_type)) return known;
    const auto opset = model_.opsets.find(node.domain);
    return opset == model_.opsets.end() ? nullptr : find_renamed_operator(node.domain, node.op_type, opset->second);
  }

  // A subgraph is imported only when it runs, so it takes along what it must know of the model around it.
  Attributes attributes_with_scope(Model::Node node) {
    for (const Model::Node* inner : inner_nodes(node)) {
      if (find_known(*inner) != nullptr || !is_custom_(*inner)) continue;
      throw Unsupported(Why::op, text("the custom layer {} stands in a subgraph", inner->op_type));
    }
    const size_t captured = captured_count(node);
    edit_subgraphs(node, [&](Model& graph) {
      graph.opsets = model_.opsets;
      for (size_t i = 1; i <= std::min(captured, graph.inputs.size()); ++i) {
        graph.inputs[graph.inputs.size() - i].type = declared_.declared_type(node.inputs[node.inputs.size() - i]);
      }
    });
    return std::move(node.attributes);
  }

  void add_node(const Model::Node& node) {
    const Operator* known = find_known(node);
    if (known == nullptr && is_custom_(node)) return add_custom_layer(node);
    if (known == nullptr) throw Unsupported(Why::op, why_unknown(node));
    const Schema& schema = known->schema();
    const std::string label = node.name.empty() ? std::string(schema.name) : text("{} '{}'", schema.name, node.name);
    ImportedNode form{.model = declared_,
                      .op = *known,
                      .opset = opset_of(node, schema),
                      .attributes = has_subgraphs(node) ? attributes_with_scope(node) : node.attributes,
                      .inputs = node.inputs,
                      .outputs = node.outputs,
                      .output_count = named_count(node.outputs)};
    try {
      make_canonical(form);
      for (size_t i = 0; i < std::max(schema.outputs.size(), form.output_count); ++i) {
        require(schema.output(i).is_optional || (i < node.outputs.size() && !node.outputs[i].empty()),
                rules::output_count, "output {} ({}) is missing", i, schema.output(i).name);
      }
    } catch (const RuleViolation& violation) {
      throw known->invalid(violation, label);
    }
    for (const ImportedNode::Neighbour& neighbour : form.before) add_neighbour(neighbour);
    add_layer(form, node.name, label);
    for (const ImportedNode::Neighbour& neighbour : form.after) add_neighbour(neighbour);
  }

  void add_neighbour(const ImportedNode::Neighbour& neighbour) {
    const LayerId id = graph_.add_layer(neighbour.op);
    define(neighbour.output, {id, 0});
    unconnected_.emplace_back(id, neighbour.inputs);
  }

  // Takes the form's inputs.
  void add_layer(ImportedNode& form, const std::string& name, const std::string& label) {
    const LayerId id =
        graph_.add_layer(form.op.with_attributes(form.attributes, label), name, form.input_count(), form.output_count);
    graph_.layer(id).opset = form.opset;
    for (auto& [input, value] : form.new_inputs) graph_.connect(builder_.constant(std::move(value)), {id, input});
    for (size_t i = 0; i < form.output_count; ++i) {
      if (!form.outputs[i].empty()) define(form.outputs[i], {id, i});
    }
    for (size_t i = form.output_count; i < form.outputs.size(); ++i) {
      dropped_[form.outputs[i]] = text("output {} of {} is unsupported at opset {}", i, form.op.name(), form.opset);
    }
    unconnected_.emplace_back(id, std::move(form.inputs));
  }

  void connect_inputs(LayerId id, const Strings& names) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty()) continue;
      const auto found = tensors_.find(names[i]);
      if (found == tensors_.end()) {
        if (dropped_.contains(names[i])) throw Unsupported(Why::op, dropped_.at(names[i]));
        throw InvalidGraph("graph.name_defined",
                           text("{} reads the tensor '{}', which nothing defines", graph_.layer(id).label(), names[i]));
      }
      graph_.connect(found->second, {id, i});
    }
  }

  const Model& model_;
  NodeTest is_custom_;
  DeclaredTensors declared_{model_};
  Graph graph_;
  GraphBuilder builder_{graph_};
  std::unordered_map<std::string, OutputSlot> tensors_;
  std::vector<std::pair<LayerId, Strings>> unconnected_;  // Each layer with the names of its inputs.
  std::map<std::string, std::string> dropped_;  // Outputs of old forms that are left out, each with the refusal.
};

}  // namespace

Graph import_model(const Model& model, const std::function<bool(std::string_view type)>& is_served) {
  const NodeTest is_custom = [&](const Model::Node& node) {
    return node.domain == custom_domain || (is_served && is_served(node.op_type));
  };
  if (model.functions.empty()) return Importer(model, is_custom).run();
  const Model inlined = inline_functions(model, [&](const Model::Node& node) {
    return is_custom(node) || find_operator(node.domain, node.op_type) != nullptr;
  });
  return Importer(inlined, is_custom).run();
}

std::optional<int64_t> unknown_opset(const Model& model) {
  const auto found = model.opsets.find(onnx_domain);
  if (found == model.opsets.end() || found->second <= newest_opset) return std::nullopt;
  return found->second;
}

std::optional<std::string> find_stale_shape(const Model& model, const Graph& typed) {
  std::multimap<std::string_view, const DeclaredType*> declared;
  for (const auto* values : {&model.intermediates, &model.outputs}) {
    for (const Model::Value& value : *values) declared.emplace(value.name, &value.type);
  }
  for (const LayerId id : typed.layers()) {
    const auto* flow = typed.layer(id).op.as<ops::ControlFlow>();
    if (flow != nullptr && flow->trace && flow->trace->stale_shape) return flow->trace->stale_shape;
    for (size_t i = 0; i < typed.layer(id).output_count(); ++i) {
      const TensorInfo& info = typed.tensor({id, i});
      for (auto [at, end] = declared.equal_range(info.name); at != end; ++at) {
        if (!info.type || at->second->admits(*info.type)) continue;
        return text("the model declares '{}' as {}, but it is {}", info.name, *at->second, *info.type);
      }
    }
  }
  return std::nullopt;
}

}  // namespace assay
