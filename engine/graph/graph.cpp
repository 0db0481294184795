#include "engine/graph/graph.h"

#include <algorithm>
#include <utility>

#include "engine/base/limits.h"
#include "engine/ops/boundary.h"

namespace assay {
namespace {

[[noreturn]] void no_such_slot(const std::string& message) { throw InvalidGraph("graph.slot_exists", message); }

template <class Op>
std::vector<LayerId> layers_of(const Graph& graph) {
  std::vector<LayerId> ids = graph.layers();
  std::erase_if(ids, [&](LayerId id) { return !graph.layer(id).op.is<Op>(); });
  return ids;
}

}  // namespace

Layer::Layer(LayerId id, Operator layer_op, std::string layer_name)
    : op(std::move(layer_op)), name(std::move(layer_name)), origin(id), id_(id) {}

std::string Layer::label() const {
  return name.empty() ? text("{} #{}", op.name(), origin) : text("{} '{}'", op.name(), name);
}

LayerId Graph::add_layer(Operator op, std::string name, size_t input_count, size_t output_count) {
  require_within(Limit::nodes, "the graph", layers_.size() + 1);
  Layer added(static_cast<LayerId>(layers_.size()), std::move(op), std::move(name));
  const Schema& schema = added.op.schema();
  const auto require_slots = [&](size_t asked, size_t ports, bool variadic, const Rule& rule, std::string_view what) {
    if (variadic || asked <= ports) return;
    throw added.op.invalid({rule, text("{} {} are given, but it has at most {}", asked, what, ports)}, added.label());
  };
  require_slots(input_count, schema.inputs.size(), schema.has_variadic_inputs(), rules::input_count, "inputs");
  require_slots(output_count, schema.outputs.size(), schema.has_variadic_outputs(), rules::output_count, "outputs");

  added.sources_.resize(std::max(input_count, schema.inputs.size()));
  added.outputs_.resize(std::max(output_count, schema.outputs.size()));
  return layers_.emplace_back(std::move(added))->id();
}

void Graph::erase_layer(LayerId id) {
  const Layer& erased = layer(id);
  for (size_t i = 0; i < erased.sources_.size(); ++i) disconnect(erased.sources_[i], {id, i});
  for (const Layer::Output& slot : erased.outputs_) {
    for (const InputSlot consumer : slot.consumers) layer(consumer.layer).sources_[consumer.index] = {};
  }
  layers_[id].reset();
}

void Graph::connect(OutputSlot from, InputSlot to) {
  if (source(to)) {
    throw InvalidGraph("graph.one_source",
                       text("input {} of {} has a source already", to.index, layer(to.layer).label()));
  }
  output(from).consumers.insert(to);
  layer(to.layer).sources_[to.index] = from;
}

void Graph::disconnect(OutputSlot from, InputSlot to) {
  if (!from || source(to) != from) return;
  output(from).consumers.erase(to);
  layer(to.layer).sources_[to.index] = {};
}

void Graph::move_consumers(OutputSlot from, OutputSlot to) {
  std::set<InputSlot>& moved = output(from).consumers;
  std::set<InputSlot>& target = output(to).consumers;
  if (from == to) return;
  for (const InputSlot consumer : moved) layer(consumer.layer).sources_[consumer.index] = to;
  target.merge(moved);
}

LayerId Graph::insert_before(InputSlot consumer, Operator op, std::string name) {
  const OutputSlot from = source(consumer);
  if (!from) {
    throw InvalidGraph("graph.connected",
                       text("input {} of {} has no edge", consumer.index, layer(consumer.layer).label()));
  }
  if (op.schema().inputs.empty() || op.schema().outputs.empty()) {
    no_such_slot(text("{} cannot stand on an edge: it needs an input and an output", op.name()));
  }
  const LayerId id = add_layer(std::move(op), std::move(name));
  disconnect(from, consumer);
  connect(from, {id, 0});
  connect({id, 0}, consumer);
  return id;
}

const Layer& Graph::layer(LayerId id) const {
  if (!contains(id)) no_such_slot(text("there is no layer #{}", id));
  return *layers_[id];
}

Layer& Graph::layer(LayerId id) { return const_cast<Layer&>(std::as_const(*this).layer(id)); }

std::vector<LayerId> Graph::layers() const {
  std::vector<LayerId> ids;
  for (const std::optional<Layer>& entry : layers_) {
    if (entry) ids.push_back(entry->id());
  }
  return ids;
}

std::vector<LayerId> Graph::inputs() const { return layers_of<ops::Input>(*this); }
std::vector<LayerId> Graph::outputs() const { return layers_of<ops::Output>(*this); }

OutputSlot Graph::source(InputSlot slot) const {
  const Layer& owner = layer(slot.layer);
  if (slot.index >= owner.sources_.size()) no_such_slot(text("{} has no input {}", owner.label(), slot.index));
  return owner.sources_[slot.index];
}

const Layer::Output& Graph::output(OutputSlot slot) const {
  const Layer& owner = layer(slot.layer);
  if (slot.index >= owner.outputs_.size()) no_such_slot(text("{} has no output {}", owner.label(), slot.index));
  return owner.outputs_[slot.index];
}

Layer::Output& Graph::output(OutputSlot slot) { return const_cast<Layer::Output&>(std::as_const(*this).output(slot)); }

const TensorType& Graph::type(OutputSlot slot) const {
  const std::optional<TensorType>& inferred = tensor(slot).type;
  if (!inferred) {
    throw InvalidGraph("graph.typed", text("output {} of {} has no type", slot.index, layer(slot.layer).label()));
  }
  return *inferred;
}

Operands Graph::operands(LayerId id) const {
  const Layer& owner = layer(id);
  std::vector<std::optional<Operand>> operands(owner.sources_.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const OutputSlot from = owner.sources_[i]) operands[i] = Operand{type(from), tensor(from).value};
  }
  return Operands(std::move(operands), owner.output_count());
}

Node Graph::node(LayerId id) const {
  const Layer& owner = layer(id);
  Node made{owner.op, operands(id), {}, owner.label()};
  made.outputs.resize(owner.output_count());
  for (size_t i = 0; i < owner.output_count(); ++i) {
    if (!owner.op.schema().output(i).is_optional || !consumers({id, i}).empty()) made.outputs[i] = type({id, i});
  }
  return made;
}

}  // namespace assay
