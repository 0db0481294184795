#include "engine/graph/export.h"

#include <algorithm>
#include <set>

#include "engine/graph/opsets.h"
#include "engine/graph/order.h"
#include "engine/model/functions.h"
#include "engine/ops/boundary.h"
#include "engine/ops/control_flow.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

// Subgraphs are written as they were read. From the canonical opset on, a later one can hold them too.
int64_t subgraph_opset(const ops::ControlFlow& op) {
  if (!op.body.model) throw InvalidGraph(op.schema().rule_name(rules::attribute.id), "a subgraph is missing");
  const auto found = op.body.model->opsets.find(onnx_domain);
  return found == op.body.model->opsets.end() ? canonical_opset : found->second;
}

class Exporter {
 public:
  Exporter(const Graph& graph, Operator::Listing listing, int64_t opset)
      : graph_(graph), listing_(listing), opset_(opset) {}

  Model run() && {
    model_.opsets[""] = opset_;
    for (const LayerId id : graph_.inputs()) {
      model_.inputs.push_back({name_for({id, 0}, graph_.layer(id).name), graph_.tensor({id, 0}).declared});
    }
    for (const LayerId id : graph_.outputs()) name_for(graph_.layer(id).source(0), graph_.layer(id).name);
    for (const LayerId id : topological_order(graph_)) {
      const Layer& layer = graph_.layer(id);
      const auto* constant = layer.op.as<ops::Constant>();
      if (const auto* output = layer.op.as<ops::Output>()) {
        add_output(layer, *output);
      } else if (constant != nullptr && constant->is_initializer) {
        model_.initializers.push_back({name_of({id, 0}), constant->tensor()});
      } else if (!layer.op.is<ops::Input>()) {
        add_node(layer);
      }
    }
    return std::move(model_);
  }

 private:
  std::string take_name(const std::string& wish) {
    std::string name = wish;
    while (name.empty() || !taken_.insert(name).second) name = text("{}t{}", wish, taken_.size() + clashes_++);
    return name;
  }

  const std::string& name_for(OutputSlot slot, const std::string& wish) {
    std::string& name = names_[slot];
    if (name.empty()) name = take_name(wish);
    return name;
  }

  const std::string& name_of(OutputSlot slot) { return name_for(slot, graph_.tensor(slot).name); }

  void add_node(const Layer& layer) {
    const Schema& schema = layer.op.schema();
    // By their number, since a NaN equals nothing.
    const bool has_internal_attributes =
        layer.op.attributes(Operator::Listing::display).size() != layer.op.attributes().size();
    if (schema.domain == internal_domain || has_internal_attributes) {
      throw Unsupported(Why::op, text("{} was made by a pass, and no ONNX file can hold it", layer.label()));
    }
    model_.opsets.emplace(schema.domain, 1);
    Model::Node node{.name = layer.name,
                     .domain = std::string(schema.domain),
                     .op_type = std::string(schema.name),
                     .attributes = layer.op.attributes(listing_)};
    for (const OutputSlot source : layer.sources()) node.inputs.push_back(source ? name_of(source) : "");
    for (size_t i = 0; i < layer.output_count(); ++i) {
      const bool is_left_out = schema.output(i).is_optional && graph_.consumers({layer.id(), i}).empty();
      node.outputs.push_back(is_left_out ? "" : name_of({layer.id(), i}));
    }
    for (Strings* names : {&node.inputs, &node.outputs}) {
      while (!names->empty() && names->back().empty()) names->pop_back();
    }
    if (const auto* custom = layer.op.as<ops::Custom>()) describe_custom(*custom, node);
    if (const auto* flow = layer.op.as<ops::ControlFlow>()) describe_subgraphs(*flow, layer.label());
    const auto add_list = [&](const Ints& list) {
      return model_.initializers.emplace_back(Model::Initializer{take_name(""), Tensor::list(list)}).name;
    };
    rewrite_for_opset(graph_, layer, opset_, {node.attributes, node.inputs, add_list});
    model_.nodes.push_back(std::move(node));
  }

  void describe_subgraphs(const ops::ControlFlow& op, const std::string& label) {
    const int64_t own = subgraph_opset(op);
    if (own != opset_ && (own < canonical_opset || own > opset_)) {
      throw Unsupported(Why::op, text("the subgraphs of {} cannot be rewritten at opset {}", label, opset_));
    }
    model_.opsets.insert(op.body.model->opsets.begin(), op.body.model->opsets.end());
  }

  void describe_custom(const ops::Custom& op, Model::Node& node) {
    for (const Model::Function& function : op.functions()) {
      const Model::Node call{.domain = function.domain, .op_type = function.name, .overload = function.overload};
      if (find_function(model_.functions, call) == nullptr) model_.functions.push_back(function);
    }
    if (!op.functions().empty()) node.overload = op.functions().front().overload;
    for (size_t i = 0; !op.body && i < std::min(node.outputs.size(), op.declared_outputs().size()); ++i) {
      model_.intermediates.push_back({node.outputs[i], op.declared_outputs()[i]});
    }
  }

  void add_output(const Layer& layer, const ops::Output& output) {
    const OutputSlot source = layer.source(0);
    std::string name = name_of(source);
    // In ONNX an output is a tensor's name, so a second name takes a node.
    if (!layer.name.empty() && layer.name != name) {
      model_.nodes.push_back({.op_type = "Identity", .inputs = {name}, .outputs = {take_name(layer.name)}});
      name = model_.nodes.back().outputs[0];
    }
    const std::optional<TensorType>& inferred = graph_.tensor(source).type;
    model_.outputs.push_back(
        {name, output.declared.dtype || !inferred ? output.declared : DeclaredType::exactly(*inferred)});
  }

  const Graph& graph_;
  Operator::Listing listing_;
  int64_t opset_;
  Model model_;
  std::map<OutputSlot, std::string> names_;
  std::set<std::string> taken_;
  size_t clashes_ = 0;
};

OpsetNeed greatest_need(const Graph& graph) {
  OpsetNeed greatest;
  for (const LayerId id : graph.layers()) {
    OpsetNeed need = opset_need(graph, graph.layer(id));
    if (const auto* flow = graph.layer(id).op.as<ops::ControlFlow>()) {
      need = {subgraph_opset(*flow), text("the subgraph of {}", flow->schema().name)};
    }
    if (need.opset > greatest.opset) greatest = std::move(need);
  }
  return greatest;
}

}  // namespace

Model export_graph(const Graph& graph, Operator::Listing attributes) {
  return Exporter(graph, attributes, std::max(canonical_opset, greatest_need(graph).opset)).run();
}

Model export_at_opset(const Graph& graph, int64_t opset) {
  if (const OpsetNeed need = greatest_need(graph); need.opset > opset) {
    throw Unsupported(Why::op, text("{} needs opset {}, and opset {} was asked for", need.cause, need.opset, opset));
  }
  return Exporter(graph, Operator::Listing::file, opset).run();
}

}  // namespace assay
