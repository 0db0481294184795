#include "engine/graph/tracing.h"

#include <algorithm>
#include <map>

#include "engine/graph/import.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/random_draw.h"
#include "engine/ops/reshape.h"

namespace assay {
namespace {

int64_t traced_layer_count(const ops::Trace& trace) {
  int64_t count = std::ssize(trace.parts);
  for (const ops::Trace::Part& part : trace.parts) {
    if (const auto* inner = part.op.as<ops::ControlFlow>()) count += traced_layer_count(*inner->trace);
  }
  return count;
}

// Records into a graph whose first layers stand for the operator's inputs.
class GraphTracer final : public ops::Tracer {
 public:
  GraphTracer(const Operands& inputs, InputValues values, const Evaluator& evaluate)
      : values_(std::move(values)), evaluate_(evaluate) {
    trace_.input_count = inputs.size();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const OutputSlot slot{graph_.add_layer(ops::Input{}), 0};
      if (inputs.has(i)) graph_.tensor(slot).type = inputs.type(i);
      inputs_.push_back(inputs.has(i) ? slot : OutputSlot{});
    }
  }

  const Slots& inputs() const { return inputs_; }
  const TensorType& type(OutputSlot slot) const override { return graph_.type(slot); }

  Tensor decide(OutputSlot slot) override {
    if (!is_constant(slot)) add(ops::Decision{}, {slot});
    return compute_value(graph_, slot, values_, evaluate_);
  }

  Slots call(const Subgraph& subgraph, const Slots& inputs) override {
    Body& body = body_of(*subgraph.model);
    const std::vector<LayerId> parameters = body.graph.inputs();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!inputs.at(i)) violate(rules::input_count, "a tensor that a subgraph reads is missing");
      body.copies[{parameters[i], 0}] = inputs[i];
      if (i + subgraph.captured < parameters.size()) note_if_stale(subgraph.model->inputs[i], inputs[i]);
    }
    Slots outputs;
    for (const LayerId id : body.order) {
      const Layer& layer = body.graph.layer(id);
      if (layer.op.is<ops::Output>()) {
        outputs.push_back(body.copies.at(layer.source(0)));
        note_if_stale(subgraph.model->outputs[outputs.size() - 1], outputs.back());
      } else if (!layer.op.is<ops::Input>() && !(layer.op.is<ops::Constant>() && body.copies.contains({id, 0}))) {
        copy(layer, body);
      }
    }
    return outputs;
  }

  ops::Trace finish(const Slots& results) && {
    for (OutputSlot slot : results) {
      // Each result takes over a name, so it must be a tensor of its own.
      const bool is_shared =
          slot.layer < inputs_.size() || is_constant(slot) || std::ranges::count(trace_.results, slot) > 0;
      if (is_shared) slot = add(ops::Identity{}, {slot});
      trace_.results.push_back(slot);
      trace_.types.push_back(type(slot));
    }
    return std::move(trace_);
  }

 private:
  struct Body {
    Graph graph;
    std::vector<LayerId> order;
    // From the latest call. All calls share the constants.
    std::map<OutputSlot, OutputSlot> copies{{OutputSlot{}, OutputSlot{}}};
  };

  bool is_constant(OutputSlot slot) const { return graph_.layer(slot.layer).op.is<ops::Constant>(); }

  Body& body_of(const Model& model) {
    const auto [entry, is_new] = bodies_.try_emplace(&model);
    if (is_new) {
      entry->second.graph = import_model(model);
      entry->second.order = topological_order(entry->second.graph);
    }
    return entry->second;
  }

  void note_if_stale(const Model::Value& declared, OutputSlot slot) {
    if (trace_.stale_shape || declared.type.admits(type(slot))) return;
    trace_.stale_shape = text("a subgraph declares '{}' as {}, but it is {}", declared.name, declared.type, type(slot));
  }

  // What decides a shape becomes a constant, so that the trace can be added to any graph.
  void copy(const Layer& layer, Body& body) {
    if (layer.op.is<ops::RandomDraw>()) throw Unsupported(Why::op, text("{} stands in a subgraph", layer.label()));
    Slots sources;
    for (const OutputSlot source : layer.sources()) {
      const bool is_needed = layer.op.schema().input(sources.size()).is_needed_to_infer();
      OutputSlot& slot = sources.emplace_back(body.copies.at(source));
      if (slot && is_needed && !is_constant(slot)) slot = constant(decide(slot));
    }
    const LayerId id = add_part(layer.op, sources, layer.output_count(), layer.name, layer.opset);
    for (size_t i = 0; i < layer.output_count(); ++i) body.copies[{layer.id(), i}] = {id, i};
  }

  LayerId add_part(Operator op, const Slots& sources, size_t output_count, std::string name,
                   std::optional<int64_t> opset) {
    const LayerId id = graph_.add_layer(std::move(op), std::move(name), sources.size(), output_count);
    Layer& layer = graph_.layer(id);
    layer.opset = opset;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i]) graph_.connect(sources[i], {id, i});
    }
    infer_layer(graph_, id, values_, evaluate_);
    trace_.parts.push_back({layer.op, sources, layer.output_count(), layer.name});
    if (const auto* inner = layer.op.as<ops::ControlFlow>()) {
      layer_count_ += traced_layer_count(*inner->trace);
      if (!trace_.stale_shape) trace_.stale_shape = inner->trace->stale_shape;
    }
    if (++layer_count_ > ops::ControlFlow::most_traced_layers) throw ops::ControlFlow::too_long();
    return id;
  }

  LayerId add_layer(Operator op, const Slots& sources, size_t output_count, std::string name) override {
    return add_part(std::move(op), sources, output_count, std::move(name), std::nullopt);
  }

  OutputSlot add_constant(Tensor value, std::string name) override {
    return add(ops::Constant::initializer(std::move(value)), {}, std::move(name));
  }

  InputValues values_;
  const Evaluator& evaluate_;
  Graph graph_;
  Slots inputs_;
  std::map<const Model*, Body> bodies_;
  ops::Trace trace_;
  int64_t layer_count_ = 0;
};

}  // namespace

ops::ControlFlow traced(ops::ControlFlow op, const Operands& inputs, const std::string& label,
                        const std::function<Tensor(size_t input)>& value_of, const Evaluator& evaluate) {
  const Operator checked = op;
  checked.infer(inputs, label);
  GraphTracer tracer(inputs, value_of, evaluate);
  try {
    const NodeBuilder::Slots results = op.record(tracer, inputs, tracer.inputs());
    op.trace = std::make_shared<const ops::Trace>(std::move(tracer).finish(results));
  } catch (const RuleViolation& violation) {
    throw checked.invalid(violation, label);
  } catch (InvalidLayer& error) {
    error.facts = {.numbers = error.facts.numbers};  // The rest is about tensors that the outer graph does not have.
    throw;
  }
  return op;
}

}  // namespace assay
