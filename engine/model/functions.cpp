#include "engine/model/functions.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/model/subgraphs.h"

namespace assay {
namespace {

using Renaming = std::map<std::string, std::string>;

// An attribute that refers to one which the call lacks, and which has no default, is left out.
void resolve_references(Model::Node& node, const Model::Node& call, const Model::Function& function) {
  for (const auto& [name, referred] : node.references) {
    for (const Attributes* given : {&call.attributes, &function.defaults}) {
      if (const auto found = given->find(referred.name); found != given->end())
        node.attributes.emplace(name, found->second);
    }
  }
  node.references.clear();
  edit_subgraphs(node, [&](Model& graph) {
    for (Model::Node& inner : graph.nodes) resolve_references(inner, call, function);
  });
}

class Inliner {
 public:
  Inliner(Model& model, const std::function<bool(const Model::Node&)>& keeps) : model_(model), keeps_(keeps) {}

  // The model itself, or a subgraph in it.
  void inline_into(Model& graph) {
    taken_.merge(defined_names(graph));
    for (const Model::Node& node : graph.nodes) taken_.insert(node.name);
    std::vector<Model::Node> outer = std::exchange(added_, {});
    for (Model::Node& node : graph.nodes) add(std::move(node));
    graph.nodes = std::exchange(added_, std::move(outer));
  }

 private:
  void add(Model::Node node) {
    const Model::Function* function = find_function(model_.functions, node);
    if (function == nullptr || (keeps_ && keeps_(node))) {
      edit_subgraphs(node, [&](Model& graph) { inline_into(graph); });
      added_.push_back(std::move(node));
      return;
    }
    enter(node, *function);
    add_body(node, *function);
    callers_.pop_back();
  }

  void enter(const Model::Node& call, const Model::Function& function) {
    if (std::count(callers_.begin(), callers_.end(), &function) > 0) {
      throw InvalidGraph("graph.function_recursion", text("the function {} calls itself", function.name));
    }
    if (call.inputs.size() > function.inputs.size() || call.outputs.size() > function.outputs.size()) {
      throw InvalidGraph(
          "graph.function_ports",
          text("the function {} has {} inputs and {} outputs, but is called with {} and {}", function.name,
               function.inputs.size(), function.outputs.size(), call.inputs.size(), call.outputs.size()));
    }
    if (has_subgraphs(call)) throw Unsupported(Why::attribute, text("the function {} takes a graph", function.name));
    callers_.push_back(&function);
    inlined_ += function.nodes.size();
    const std::string subject = text("the function {}, unfolded,", callers_.front()->name);
    require_within(Limit::nesting, subject, callers_.size());
    require_within(Limit::nodes, subject, inlined_);
    model_.opsets.insert(function.opsets.begin(), function.opsets.end());
  }

  void add_body(const Model::Node& call, const Model::Function& function) {
    Renaming names{{"", ""}};
    for (size_t i = 0; i < function.inputs.size(); ++i) {
      names[function.inputs[i]] = i < call.inputs.size() ? call.inputs[i] : "";
    }
    // An output that is also an input, or another output, has a name already.
    std::vector<Model::Node> copies;
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (call.outputs[i].empty()) continue;
      const auto [entry, is_new] = names.emplace(function.outputs[i], call.outputs[i]);
      if (!is_new) copies.push_back({.op_type = "Identity", .inputs = {entry->second}, .outputs = {call.outputs[i]}});
    }

    for (Model::Node node : function.nodes) {
      for (Strings* ports : {&node.inputs, &node.outputs}) {
        for (std::string& port : *ports) {
          if (!names.contains(port)) names[port] = fresh_name(text("{}/{}", function.name, port));
          port = names[port];
        }
      }
      node.name = fresh_name(
          text("{}/{}", call.name.empty() ? function.name : call.name, node.name.empty() ? node.op_type : node.name));
      resolve_references(node, call, function);
      add(std::move(node));
    }
    added_.insert(added_.end(), copies.begin(), copies.end());
  }

  std::string fresh_name(const std::string& wish) {
    std::string name = wish;
    while (!taken_.insert(name).second) name = text("{}_{}", wish, ++clashes_);
    return name;
  }

  Model& model_;
  const std::function<bool(const Model::Node&)>& keeps_;
  std::vector<const Model::Function*> callers_;
  std::vector<Model::Node> added_;  // To the graph that is being rewritten.
  std::set<std::string> taken_;     // By tensors and by nodes: runtimes refuse two nodes of one name too.
  size_t clashes_ = 0;
  size_t inlined_ = 0;
};

}  // namespace

const Model::Function* find_function(const std::vector<Model::Function>& functions, const Model::Node& call) {
  const auto found = std::find_if(functions.begin(), functions.end(), [&](const Model::Function& function) {
    return function.name == call.op_type && function.domain == call.domain && function.overload == call.overload;
  });
  return found == functions.end() ? nullptr : &*found;
}

Model inline_functions(Model model, const std::function<bool(const Model::Node&)>& keeps) {
  Inliner(model, keeps).inline_into(model);
  return model;
}

}  // namespace assay
