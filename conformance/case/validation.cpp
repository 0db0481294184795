#include "conformance/case/validation.h"

#include "backends/reference/reference.h"
#include "conformance/case/value_rules.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"

namespace assay {

Graph typed_graph(const Case& source, size_t set) {
  Graph graph = import_model(source.model.whole());
  infer_types(graph, source.data.at(set).inputs, reference::evaluate);
  return graph;
}

TensorTypes output_types(const Graph& typed) {
  TensorTypes types;
  for (const LayerId id : typed.outputs()) types.push_back(typed.type(typed.layer(id).source(0)));
  return types;
}

Examination examine(const Case& source) {
  Examination found;
  bool is_typed = false;
  try {
    Graph graph = typed_graph(source);
    found.outputs = output_types(graph);
    is_typed = true;
    check_given_values(graph, source.data[0].inputs);
  } catch (const InvalidGraph& error) {
    found.violation = Violation{error.rule(), error.what(), is_typed};
    if (const auto* invalid = dynamic_cast<const InvalidLayer*>(&error)) found.violation->open = invalid->open;
  }
  return found;
}

}  // namespace assay
