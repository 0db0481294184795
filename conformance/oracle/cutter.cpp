#include "conformance/oracle/cutter.h"

#include <set>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/oracle/evaluator.h"

namespace assay {

Cutter::Cutter(Case whole) : whole_(std::move(whole)) {
  for (const std::string& name : given_names(whole_))
    tensors_[name] = {given_values(whole_, name), is_constant(whole_, name)};
  for (size_t set = 0; set < whole_.data.size(); ++set) record(set);
}

void Cutter::record(size_t set) {
  const Graph graph = typed_graph(whole_, set);
  GraphEvaluator(graph, {.with_budgets = false})
      .run(whole_.data[set].inputs, [&](OutputSlot slot, const Expected& made) {
        const TensorInfo& info = graph.tensor(slot);
        if (info.name.empty()) return;
        Recorded& recorded = tensors_.try_emplace(info.name, Recorded{{}, info.value.has_value()}).first->second;
        if (recorded.values.size() == set) recorded.values.push_back(made.values);
        // The output of Shape is no constant where the data sets differ in shape.
        if (recorded.is_constant && set > 0 && recorded.values[0] != made.values) recorded.is_constant = false;
      });
}

Case Cutter::keep(const std::vector<size_t>& nodes) const {
  const Model& source = *whole_.model;
  Case part{.model = Model{.opsets = source.opsets, .metadata = source.metadata, .functions = source.functions},
            .data = std::vector<DataSet>(whole_.data.size())};
  Model& model = part.model.edit();
  model.metadata.erase(std::string(computed_in_key));
  std::set<std::string> defined{""};
  for (const size_t index : nodes) {
    const Model::Node& node = model.nodes.emplace_back(source.nodes[index]);
    defined.insert(node.outputs.begin(), node.outputs.end());
  }
  TensorTypes types;
  for (const Model::Node& node : model.nodes) {
    for (const std::string& name : node.inputs) {
      if (!defined.insert(name).second) continue;
      const Recorded& recorded = tensors_.at(name);
      if (recorded.is_constant) {
        set_given(part, name, recorded.values[0]);
      } else {
        add_input(part, name, recorded.values, find_declared_input(whole_, name));
      }
    }
    for (const std::string& name : node.outputs) {
      if (name.empty() || !(is_output(whole_, name) || (is_read(whole_, name) && !is_read(part, name)))) continue;
      model.outputs.push_back({name});
      types.push_back(tensors_.at(name).values[0].type());
    }
  }
  declare_outputs(part, types);
  return part;
}

}  // namespace assay
