#include "engine/passes/layout.h"

#include <algorithm>

#include "engine/backend/custom_host.h"
#include "engine/graph/builder.h"
#include "engine/graph/order.h"
#include "engine/op/layout_rule.h"
#include "engine/ops/boundary.h"
#include "engine/ops/shaping.h"
#include "engine/ops/transpose.h"
#include "engine/passes/assignment.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

// Where a logical tensor is in the new graph: physical = transposed(logical, order).
struct Held {
  OutputSlot slot;
  Permutation order;
};

Permutation or_identity(const Permutation& order, size_t rank) {
  return order.empty() ? identity_permutation(rank) : order;
}

// The order of the same bytes once leading 1s have brought the tensor to `rank`.
Permutation widened(const Permutation& order, size_t rank) {
  const auto added = static_cast<int64_t>(rank - order.size());
  Permutation wide = identity_permutation(added);
  for (const int64_t axis : order) wide.push_back(axis + added);
  return wide;
}

bool keeps_bytes(const Shape& shape, Permutation transpose) {
  std::erase_if(transpose, [&](int64_t axis) { return shape[axis] == 1; });
  return std::is_sorted(transpose.begin(), transpose.end());
}

bool changes_nothing(const LayoutChoice& choice) {
  return choice.op && std::all_of(choice.inputs.begin(), choice.inputs.end(), is_identity) &&
         std::all_of(choice.outputs.begin(), choice.outputs.end(), is_identity);
}

LayoutChoice logical_choice(const Layer& layer) {
  return {.op = layer.op,
          .inputs = std::vector<Permutation>(layer.sources().size()),
          .outputs = std::vector<Permutation>(layer.output_count())};
}

class LayoutInference {
 public:
  LayoutInference(const Graph& graph, const Backends& backends, std::optional<Layout> forced)
      : logical_(graph), backends_(backends), forced_(forced) {}

  Graph run() && {
    for (const LayerId id : topological_order(logical_)) {
      const Layer& layer = logical_.layer(id);
      if (layer.op.is<ops::Input>()) {
        add_input(layer);
      } else if (layer.backend) {
        lay_out(layer);
      } else {
        add(layer, logical_choice(layer));
      }
    }
    for (const LayerId id : physical_.layers()) erase_if_unread_constant(physical_, {id, 0});
    return std::move(physical_);
  }

 private:
  void add_input(const Layer& layer) {
    const OutputSlot slot{physical_.add_layer(layer.op, layer.name), 0};
    physical_.layer(slot.layer).origin = layer.origin;
    physical_.tensor(slot) = logical_.tensor({layer.id(), 0});
    held_[{layer.id(), 0}] = {slot, identity_permutation(physical_.type(slot).rank())};
  }

  void lay_out(const Layer& layer) {
    LayoutQuery query{logical_.operands(layer.id()), {}, forced_.value_or(backend_of(layer).preferred_layout())};
    for (const OutputSlot source : layer.sources()) query.held.push_back(source ? held_.at(source).order : Ints{});
    if (layer.op.is<ops::Custom>()) {
      add(layer, custom_choice(layer, query.held));
      return;
    }
    const LayoutChoice choice = layer.op.layout(query);
    if (!choice.op) {
      const OutputSlot same = convert(layer.source(0), choice.inputs[0], layer);
      held_[{layer.id(), 0}] = {same, or_identity(choice.outputs[0], physical_.type(same).rank())};
    } else if (!changes_nothing(choice) && supports(backend_of(layer), physical_node(layer, choice))) {
      add(layer, choice);
    } else if (forced_ && has_own_layout(layer, std::move(query))) {
      physical_.layer(add(layer, choice)).backend.reset();
    } else {
      add(layer, logical_choice(layer));
    }
  }

  // A user's kernel has formats of its own, whatever layout its backend prefers.
  LayoutChoice custom_choice(const Layer& layer, const std::vector<Permutation>& held) const {
    const CustomHost* host = as_custom_host(backend_of(layer));
    if (host == nullptr) return logical_choice(layer);
    ops::Custom op = *layer.op.as<ops::Custom>();
    op.formats = host->formats_for(logical_.node(layer.id()), held);
    return {.op = op, .inputs = op.formats->inputs, .outputs = op.formats->outputs};
  }

  // Whether it asks for a change even of inputs that arrive in logical order.
  static bool has_own_layout(const Layer& layer, LayoutQuery query) {
    for (Permutation& order : query.held) order = identity_permutation(order.size());
    return !changes_nothing(layer.op.layout(query));
  }

  // What add() would make, without the transposes that it takes.
  Node physical_node(const Layer& layer, const LayoutChoice& choice) {
    std::vector<std::optional<Operand>> operands(layer.sources().size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (choice.replaced_inputs.contains(i)) {
        operands[i] = Operand::of(choice.replaced_inputs.at(i));
      } else if (layer.source(i)) {
        operands[i] = physical_operand(layer.source(i), choice.inputs[i], layer);
      }
    }
    Node node = Node::of(*choice.op, Operands(std::move(operands), layer.output_count()));
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (layer.op.schema().output(i).is_optional && logical_.consumers({layer.id(), i}).empty()) {
        node.outputs[i].reset();
      }
    }
    return node;
  }

  Operand physical_operand(OutputSlot source, const Permutation& wanted, const Layer& consumer) {
    if (physical_.tensor(held_.at(source).slot).value) {
      return Operand::of(*physical_.tensor(convert(source, wanted, consumer)).value);
    }
    TensorType type = logical_.type(source);
    if (!wanted.empty()) type.shape = permuted(with_leading_ones(type.shape, wanted.size()), wanted);
    return {type};
  }

  LayerId add(const Layer& layer, const LayoutChoice& choice) {
    GraphBuilder builder(physical_, layer);
    GraphBuilder::Slots inputs(layer.sources().size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const OutputSlot source = layer.source(i);
      if (choice.replaced_inputs.contains(i)) {
        inputs[i] = builder.constant(choice.replaced_inputs.at(i));
      } else if (source) {
        inputs[i] = convert(source, choice.inputs[i], layer.backend ? layer : logical_.layer(source.layer));
      }
    }
    const auto id = static_cast<LayerId>(physical_.id_limit());
    for (const OutputSlot slot : builder.add_multi(*choice.op, inputs, layer.output_count(), layer.name)) {
      const OutputSlot logical{layer.id(), slot.index};
      physical_.tensor(slot).name = logical_.tensor(logical).name;
      held_[logical] = {slot, or_identity(choice.outputs[slot.index], physical_.type(slot).rank())};
    }
    return id;
  }

  // The logical tensor `source` in the `wanted` order. New layers count as part of `owner`.
  OutputSlot convert(OutputSlot source, const Permutation& wanted, const Layer& owner) {
    const Held& held = held_.at(source);
    const Permutation order = or_identity(wanted, held.order.size());
    if (order == held.order) return held.slot;
    const Permutation transpose = permuted(inverse(widened(held.order, order.size())), order);
    OutputSlot& converted = conversions_[{held.slot, transpose}];
    if (!converted) converted = add_conversion(held.slot, transpose, owner);
    return converted;
  }

  OutputSlot add_conversion(OutputSlot slot, const Permutation& transpose, const Layer& owner) {
    GraphBuilder builder(physical_, owner);
    const Shape shape = with_leading_ones(builder.shape(slot), transpose.size());
    if (const std::optional<Tensor>& value = physical_.tensor(slot).value) {
      return builder.constant(transposed(value->reshaped(shape), transpose));
    }
    if (shape != builder.shape(slot)) {
      if (keeps_bytes(shape, transpose)) return offered(add_reshape(builder, slot, permuted(shape, transpose)));
      slot = offered(add_reshape(builder, slot, shape));
    }
    return offered(builder.add(ops::Transpose{transpose}, {slot}));
  }

  // Leaves a new layer with its owner's backend only if that takes it.
  OutputSlot offered(OutputSlot slot) {
    Layer& layer = physical_.layer(slot.layer);
    if (layer.backend && !supports(backend_of(layer), physical_.node(slot.layer))) layer.backend.reset();
    return slot;
  }

  const Backend& backend_of(const Layer& layer) const { return *backends_.at(layer.backend.value()); }

  const Graph& logical_;
  const Backends& backends_;
  std::optional<Layout> forced_;
  Graph physical_;
  std::map<OutputSlot, Held> held_;
  std::map<std::pair<OutputSlot, Permutation>, OutputSlot> conversions_;
};

}  // namespace

Graph infer_layouts(const Graph& graph, const Backends& backends, std::optional<Layout> forced) {
  return LayoutInference(graph, backends, forced).run();
}

}  // namespace assay
