#include "engine/graph/inference.h"

#include <algorithm>
#include <map>

#include "engine/base/limits.h"
#include "engine/graph/custom_types.h"
#include "engine/graph/opsets.h"
#include "engine/graph/order.h"
#include "engine/graph/tracing.h"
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
    info.value.reset();
  }
  return symbols;
}

// The rule that a declaration breaks belongs to the layer that produces the tensor.
void require_declared(const Graph& graph, OutputSlot slot, const DeclaredType& declared) {
  if (declared.admits(graph.type(slot))) return;
  const Layer& producer = graph.layer(slot.layer);
  const std::string message = text("output {} is declared as {}, but is {}", slot.index, declared, graph.type(slot));
  throw producer.op.invalid({rules::declared_output, message}, producer.label());
}

// With fixed inputs, ONNX's checker knows an output's extents, and refuses a model that declares others. With open ones
// it cannot, and exporters often leave those of their example input there.
void require_declared_output(const Graph& graph, OutputSlot slot, DeclaredType declared) {
  const auto is_open = [&](LayerId input) { return !graph.tensor({input, 0}).declared.fixed(); };
  if (declared.dimensions && !declared.admits(graph.type(slot)) && std::ranges::any_of(graph.inputs(), is_open)) {
    for (Dimension& dimension : *declared.dimensions) dimension.extent.reset();
  }
  require_declared(graph, slot, declared);
}

// Adds the names by which a model knows the layer and its inputs.
void locate(ViolationFacts& facts, const Graph& graph, const Layer& layer) {
  for (size_t i = 0; i < layer.output_count() && facts.node_output.empty(); ++i) {
    facts.node_output = graph.tensor({layer.id(), i}).name;
  }
  for (ExpectedOperand& operand : facts.expected) {
    const OutputSlot source = operand.input ? layer.source(*operand.input) : OutputSlot{};
    if (source) operand.tensor = graph.tensor(source).name;
  }
}

TensorTypes checked_types(const Graph& graph, const Layer& layer, const Operands& inputs) {
  try {
    check_opset(graph, layer, inputs);
    return layer.op.infer(inputs, layer.label());
  } catch (InvalidLayer& error) {
    locate(error.facts, graph, layer);
    throw;
  }
}

void require_room(const Graph& graph, const Layer& layer) {
  for (size_t i = 0; i < layer.output_count(); ++i) {
    const TensorType& type = graph.type({layer.id(), i});
    if (is_within(Limit::elements, type.size())) continue;
    throw PastLimit(past_limit(Limit::elements, text("output {} of {}, {},", i, layer.label(), type), type.size()));
  }
}

void compute_values(Graph& graph, LayerId id, const Evaluator& evaluate) {
  const Operator& op = graph.layer(id).op;
  if (op.is<ops::Custom>()) throw Unsupported(Why::shape, text("the values of {} decide a shape", op.name()));
  require_room(graph, graph.layer(id));
  const Node node = graph.node(id);
  node.op.check_values(node.inputs, node.label);
  std::vector<Tensor> values = evaluate(node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) graph.tensor({id, i}).value = std::move(values[i]);
  }
}

void infer_in_order(Graph& graph, std::span<const Tensor> inputs, const Evaluator& evaluate) {
  const std::vector<LayerId> order = verified_order(graph);
  const std::map<std::string, int64_t> symbols = bind_inputs(graph, inputs);
  const std::vector<LayerId> input_layers = graph.inputs();
  const InputValues given = [&](LayerId id) {
    return inputs[std::ranges::find(input_layers, id) - input_layers.begin()];
  };
  for (const LayerId id : order) {
    const Operator& op = graph.layer(id).op;
    if (op.is<ops::Input>()) continue;
    if (const auto* custom = op.as<ops::Custom>()) {
      graph.layer(id).op = typed_custom(*custom, graph.operands(id), evaluate, symbols);
    }
    infer_layer(graph, id, given, evaluate);
  }
  // Last, so that a broken rule is named before a limit.
  for (const LayerId id : order) require_room(graph, graph.layer(id));
}

}  // namespace

void verify(const Graph& graph) { verified_order(graph); }

void infer_layer(Graph& graph, LayerId id) {
  const Layer& layer = graph.layer(id);
  const Operands inputs = graph.operands(id);
  const TensorTypes types = checked_types(graph, layer, inputs);
  const auto* constant = layer.op.as<ops::Constant>();
  for (size_t i = 0; i < layer.output_count(); ++i) {
    TensorInfo& info = graph.tensor({id, i});
    info.type = types.at(i);
    info.value = constant != nullptr ? std::optional(constant->tensor()) : std::nullopt;
    require_declared(graph, {id, i}, info.declared);
  }
  if (const auto* output = layer.op.as<ops::Output>()) {
    require_declared_output(graph, layer.source(0), output->declared);
  }
}

void infer_layer(Graph& graph, LayerId id, const InputValues& inputs, const Evaluator& evaluate) {
  Layer& layer = graph.layer(id);
  const auto value_of = [&](size_t input) { return compute_value(graph, layer.source(input), inputs, evaluate); };
  for (size_t i = 0; i < layer.sources().size(); ++i) {
    if (layer.source(i) && layer.op.schema().input(i).is_needed_to_infer()) value_of(i);
  }
  if (const auto* flow = layer.op.as<ops::ControlFlow>()) {
    try {
      layer.op = traced(*flow, graph.operands(id), layer.label(), value_of, evaluate);
    } catch (InvalidLayer& error) {
      locate(error.facts, graph, layer);
      throw;
    }
  }
  infer_layer(graph, id);
}

// With a stack of its own, since the chain behind a tensor may be long.
const Tensor& compute_value(Graph& graph, OutputSlot slot, const InputValues& inputs, const Evaluator& evaluate) {
  for (std::vector<OutputSlot> wanted{slot}; !wanted.empty();) {
    const size_t waiting = wanted.size();
    const OutputSlot next = wanted.back();
    const Layer& layer = graph.layer(next.layer);
    std::optional<Tensor>& value = graph.tensor(next).value;
    if (!value && layer.op.is<ops::Input>()) value = inputs(next.layer);
    if (!value && !ops::reads_only_type(layer.op)) {
      std::ranges::copy_if(layer.sources(), std::back_inserter(wanted),
                           [&](OutputSlot source) { return source && !graph.tensor(source).value; });
    }
    if (wanted.size() > waiting) continue;
    if (!value) compute_values(graph, next.layer, evaluate);
    wanted.pop_back();
  }
  return graph.tensor(slot).value.value();
}

void infer_types(Graph& graph, std::span<const Tensor> inputs, const Evaluator& evaluate) {
  try {
    infer_in_order(graph, inputs, evaluate);
  } catch (const InvalidGraph&) {
    std::optional<Graph> by_text = following_older_text(graph);
    if (!by_text) throw;
    infer_in_order(*by_text, inputs, evaluate);
    graph = std::move(*by_text);
  }
}

}  // namespace assay
