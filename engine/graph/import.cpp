#include "engine/graph/import.h"

#include <algorithm>
#include <unordered_map>

#include "engine/graph/builder.h"
#include "engine/graph/old_forms.h"
#include "engine/graph/opsets.h"
#include "engine/model/functions.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

// Trailing empty names say nothing.
size_t named_count(const Strings& names) {
  return names.rend() - std::find_if(names.rbegin(), names.rend(), [](const auto& name) { return !name.empty(); });
}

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

class Importer {
 public:
  Importer(const Model& model, NodeTest is_custom) : model_(model), is_custom_(std::move(is_custom)) {}

  Graph run() && {
    for (const Model::Value& input : model_.inputs) define(input.name, builder_.input(input.name, input.type));
    for (const auto& [name, value] : model_.initializers) define(name, builder_.constant(value, name));

    // Edges come last, so that a cycle is reported as one, and not as a name that is missing.
    std::vector<LayerId> layers;
    layers.reserve(model_.nodes.size());
    for (const Model::Node& node : model_.nodes) layers.push_back(add_layer(node));
    for (size_t i = 0; i < layers.size(); ++i) connect_inputs(layers[i], model_.nodes[i].inputs);

    for (const Model::Value& value : model_.intermediates) {
      const auto found = tensors_.find(value.name);
      if (found != tensors_.end() && !graph_.layer(found->second.layer).op.is<ops::Input>()) {
        graph_.tensor(found->second).declared = value.type;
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
    if (node.domain == onnx_domain && found->second > newest_opset) {
      throw Unsupported(
          Why::op, text("the model has opset {}, and the newest that Assay knows is {}", found->second, newest_opset));
    }
    return found->second;
  }

  LayerId add_custom_layer(const Model::Node& node) {
    const LayerId id = graph_.add_layer(ops::Custom(node, model_), node.name);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].empty()) define(node.outputs[i], {id, i});
    }
    return id;
  }

  LayerId add_layer(const Model::Node& node) {
    const Operator* known = find_operator(node.domain, node.op_type);
    if (known == nullptr && is_custom_(node)) return add_custom_layer(node);
    if (known == nullptr) throw Unsupported(Why::op, why_unknown(node));
    const Schema& schema = known->schema();
    const std::string label = node.name.empty() ? node.op_type : text("{} '{}'", node.op_type, node.name);
    OldNode form{opset_of(node, schema), node.attributes, named_count(node.inputs), named_count(node.outputs)};
    try {
      if (schema.upgrade != nullptr) schema.upgrade(form);
      for (size_t i = 0; i < std::max(schema.outputs.size(), form.output_count); ++i) {
        require(schema.output(i).is_optional || (i < node.outputs.size() && !node.outputs[i].empty()),
                rules::output_count, "output {} ({}) is missing", i, schema.output(i).name);
      }
    } catch (const RuleViolation& violation) {
      throw known->invalid(violation, label);
    }

    const LayerId id = graph_.add_layer(known->with_attributes(form.attributes, label), node.name, form.input_count,
                                        form.output_count);
    for (auto& [input, value] : form.new_inputs) graph_.connect(builder_.constant(std::move(value)), {id, input});
    for (size_t i = 0; i < form.output_count; ++i) {
      if (!node.outputs[i].empty()) define(node.outputs[i], {id, i});
    }
    for (size_t i = form.output_count; i < node.outputs.size(); ++i) {
      dropped_[node.outputs[i]] = text("output {} of {} is unsupported at opset {}", i, node.op_type, form.opset);
    }
    return id;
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
  Graph graph_;
  GraphBuilder builder_{graph_};
  std::unordered_map<std::string, OutputSlot> tensors_;
  std::map<std::string, std::string> dropped_;  // Outputs that an upgrade has left out, each with the refusal.
};

}  // namespace

Graph import_model(const Model& model, const std::function<bool(std::string_view type)>& is_served) {
  const NodeTest is_custom = [&](const Model::Node& node) {
    return node.domain == custom_domain || (is_served && is_served(node.op_type));
  };
  if (model.functions.empty()) return Importer(without_old_forms(model), is_custom).run();
  const Model inlined = inline_functions(model, [&](const Model::Node& node) {
    return is_custom(node) || find_operator(node.domain, node.op_type) != nullptr;
  });
  return Importer(without_old_forms(inlined), is_custom).run();
}

}  // namespace assay
