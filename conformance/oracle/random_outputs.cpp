#include "conformance/oracle/random_outputs.h"

#include <algorithm>
#include <set>

#include "engine/model/functions.h"
#include "engine/model/subgraphs.h"
#include "engine/op/schema.h"
#include "engine/ops/boundary.h"
#include "engine/ops/random_draw.h"

namespace assay {
namespace {

class RandomFlow {
 public:
  RandomFlow(const PartialModel& partial, const Case& stored) : model_(partial.model) {
    for (const auto& [name, value] : model_.initializers) note_if_zero(name, {value});
    for (size_t i = 0; i < model_.inputs.size() && !stored.is_encoded; ++i) {
      Tensors values;
      for (const DataSet& set : stored.data) values.push_back(set.inputs.at(i));
      note_if_zero(model_.inputs[i].name, values);
    }
    const auto is_random = [&](const Model::Node& node) { return draws(node) || reads_random(node); };
    for (size_t index = 0; index < model_.nodes.size(); ++index) {
      const Model::Node& node = model_.nodes[index];
      const auto inner = partial.inner_nodes.find(index);
      if (is_random(node) || (inner != partial.inner_nodes.end() && std::ranges::any_of(inner->second, is_random))) {
        random_.insert(node.outputs.begin(), node.outputs.end());
        random_.erase("");
      }
      const auto value = node.attributes.find("value");
      if (node.op_type != "Constant" || value == node.attributes.end() || node.outputs.empty()) continue;
      if (const auto* tensor = std::get_if<Tensor>(&value->second)) note_if_zero(node.outputs[0], {*tensor});
    }
  }

  bool is_random(const std::string& tensor) const { return random_.contains(tensor); }

 private:
  void note_if_zero(const std::string& name, const Tensors& values) {
    const auto is_zero = [](const Tensor& value) { return value.size() == 1 && value.real(0) == 0; };
    if (std::ranges::all_of(values, is_zero)) zeros_.insert(name);
  }

  bool reads_random(const Model::Node& node) const {
    return std::ranges::any_of(node.inputs, [&](const std::string& name) { return is_random(name); });
  }

  bool draws(const Model::Node& node) {
    if (const Model::Function* function = find_function(model_.functions, node)) {
      // False while it is being looked through, which ends a function that calls itself.
      const auto [entry, is_new] = functions_.emplace(function, false);
      if (is_new) entry->second = std::ranges::any_of(function->nodes, [&](const auto& inner) { return draws(inner); });
      return entry->second;
    }
    if (has_subgraphs(node)) {
      return std::ranges::any_of(inner_nodes(node),
                                 [&](const Model::Node* inner) { return !has_subgraphs(*inner) && draws(*inner); });
    }
    if (node.domain != onnx_domain) return false;
    if (node.op_type == "Dropout") return drops_at_random(node);
    return node.op_type.starts_with("Random") || node.op_type == "Bernoulli" || node.op_type == "Multinomial";
  }

  // Before opset 7 it trains unless is_test is set. From opset 12 on, its inputs are the data, ratio and training_mode.
  bool drops_at_random(const Model::Node& dropout) const {
    if (const auto opset = model_.opsets.find(onnx_domain); opset != model_.opsets.end() && opset->second < 7) {
      const auto is_test = dropout.attributes.find("is_test");
      return is_test == dropout.attributes.end() || is_test->second == AttributeValue(int64_t{0});
    }
    const Strings& inputs = dropout.inputs;
    return inputs.size() > 2 && !inputs[2].empty() && !zeros_.contains(inputs[2]) && !zeros_.contains(inputs[1]);
  }

  const Model& model_;
  std::set<std::string> zeros_;  // The scalars that are 0 or false in every data set.
  std::set<std::string> random_;
  std::map<const Model::Function*, bool> functions_;
};

}  // namespace

std::vector<bool> find_random_outputs(const PartialModel& model, const Case& stored) {
  const RandomFlow flow(model, stored);
  std::vector<bool> is_random;
  is_random.reserve(model.outputs.size());
  for (const PartialModel::Port& output : model.outputs) is_random.push_back(flow.is_random(output.name));
  return is_random;
}

bool draws_at_random(const Graph& graph) {
  return std::ranges::any_of(graph.layers(), [&](LayerId id) { return graph.layer(id).op.is<ops::RandomDraw>(); });
}

std::optional<std::string> find_hidden_draws(const Graph& graph) {
  const auto is_output = [&](InputSlot reader) { return graph.layer(reader.layer).op.is<ops::Output>(); };
  for (const LayerId id : graph.layers()) {
    if (!graph.layer(id).op.is<ops::RandomDraw>()) continue;
    const auto& readers = graph.consumers({id, 0});
    if (!readers.empty() && std::ranges::none_of(readers, is_output)) return graph.layer(id).label();
  }
  return std::nullopt;
}

}  // namespace assay
