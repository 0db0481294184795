#include "engine/graph/inference.h"

#include <map>

#include "engine/base/limits.h"
#include "engine/graph/custom_types.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/from_shape.h"

namespace assay {
namespace {

void verify_slots(const Graph& graph, const Layer& layer) {
  for (size_t i = 0; i < layer.sources().size(); ++i) {
    const Port& port = layer.op.schema().input(i);
    if (!layer.source(i) && !port.is_optional) {
      throw layer.op.invalid({rules::input_count, text("input {} ({}) is not connected", i, port.name)}, layer.label());
    }
  }
  if (layer.op.is<ops::Input>() && !graph.tensor({layer.id(), 0}).declared.dtype) {
    throw InvalidGraph("graph.typed", text("output 0 of {} has no element type", layer.label()));
  }
}

std::vector<LayerId> verified_order(const Graph& graph) {
  for (const LayerId id : graph.layers()) verify_slots(graph, graph.layer(id));
  return topological_order(graph);
}

// Returns the extent of each symbol.
std::map<std::string, int64_t> bind_inputs(Graph& graph, std::span<const Tensor> inputs) {
  const std::vector<LayerId> ids = graph.inputs();
  if (ids.size() != inputs.size()) {
    throw InvalidGraph("graph.input_count",
                       text("the graph has {} inputs, but {} are given", ids.size(), inputs.size()));
  }
  std::map<std::string, int64_t> symbols;
  for (size_t i = 0; i < ids.size(); ++i) {
    TensorInfo& info = graph.tensor({ids[i], 0});
    const TensorType& type = inputs[i].type();
    const auto reject = [&](std::string_view detail) {
      throw InvalidGraph("graph.input_type", text("{} is declared as {}, but is given {}{}",
                                                  graph.layer(ids[i]).label(), info.declared, type, detail));
    };
    if (!info.declared.admits(type)) reject("");
    if (!is_within(Limit::rank, type.rank())) reject(past_limit(Limit::rank, ", which", type.rank()));
    for (size_t axis = 0; info.declared.dimensions && axis < type.rank(); ++axis) {
      const std::string& symbol = (*info.declared.dimensions)[axis].symbol;
      const int64_t bound = symbols.emplace(symbol, type.shape[axis]).first->second;
      if (!symbol.empty() && bound != type.shape[axis]) reject(text(" where {} is {}", symbol, bound));
    }
    info.type = type;
    info.value = inputs[i];
  }
  return symbols;
}

// The layers whose values reach an input that decides a shape.
std::vector<bool> find_shape_deciders(const Graph& graph, const std::vector<LayerId>& order) {
  std::vector<bool> decides(graph.id_limit());
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Layer& layer = graph.layer(*id);
    if (ops::reads_only_type(layer.op)) continue;
    for (size_t i = 0; i < layer.sources().size(); ++i) {
      if (layer.source(i) && (decides[*id] || layer.op.schema().input(i).is_static))
        decides[layer.source(i).layer] = true;
    }
  }
  return decides;
}

// The rule that a declaration breaks belongs to the layer that produces the tensor.
void require_declared(const Graph& graph, OutputSlot slot, const DeclaredType& declared) {
  if (declared.admits(graph.type(slot))) return;
  const Layer& producer = graph.layer(slot.layer);
  const std::string message = text("output {} is declared as {}, but is {}", slot.index, declared, graph.type(slot));
  throw producer.op.invalid({rules::declared_output, message}, producer.label());
}

void require_room(const Graph& graph, const Layer& layer) {
  for (size_t i = 0; i < layer.output_count(); ++i) {
    const TensorType& type = graph.type({layer.id(), i});
    if (is_within(Limit::elements, type.size())) continue;
    throw PastLimit(past_limit(Limit::elements, text("output {} of {}, {},", i, layer.label(), type), type.size()));
  }
}

void compute_values(Graph& graph, LayerId id, const Evaluator& evaluate) {
  require_room(graph, graph.layer(id));
  const Node node = graph.node(id);
  node.op.check_values(node.inputs, node.label);
  std::vector<Tensor> values = evaluate(node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) graph.tensor({id, i}).value = std::move(values[i]);
  }
}

}  // namespace

void verify(const Graph& graph) { verified_order(graph); }

void infer_layer(Graph& graph, LayerId id) {
  const Layer& layer = graph.layer(id);
  const TensorTypes types = layer.op.infer(graph.operands(id), layer.label());
  const auto* constant = layer.op.as<ops::Constant>();
  for (size_t i = 0; i < layer.output_count(); ++i) {
    TensorInfo& info = graph.tensor({id, i});
    info.type = types.at(i);
    info.value = constant != nullptr ? std::optional(constant->tensor()) : std::nullopt;
    require_declared(graph, {id, i}, info.declared);
  }
  if (const auto* output = layer.op.as<ops::Output>()) require_declared(graph, layer.source(0), output->declared);
}

void infer_types(Graph& graph, std::span<const Tensor> inputs, const Evaluator& evaluate) {
  const std::vector<LayerId> order = verified_order(graph);
  const std::vector<bool> decides_shape = find_shape_deciders(graph, order);
  const std::map<std::string, int64_t> symbols = bind_inputs(graph, inputs);
  for (const LayerId id : order) {
    const Operator& op = graph.layer(id).op;
    if (op.is<ops::Input>()) {
      if (!decides_shape[id]) graph.tensor({id, 0}).value.reset();
      continue;
    }
    if (const auto* custom = op.as<ops::Custom>()) {
      if (decides_shape[id]) throw Unsupported(Why::shape, text("the values of {} decide a shape", op.name()));
      graph.layer(id).op = typed_custom(*custom, graph.operands(id), evaluate, symbols);
    }
    infer_layer(graph, id);
    if (decides_shape[id] && !op.is<ops::Constant>()) compute_values(graph, id, evaluate);
  }
  // Last, so that a broken rule is named before a limit.
  for (const LayerId id : order) require_room(graph, graph.layer(id));
}

}  // namespace assay
