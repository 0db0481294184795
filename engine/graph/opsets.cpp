#include "engine/graph/opsets.h"

#include <algorithm>

#include "engine/ops/boundary.h"

namespace assay {
namespace {

bool is_inferred(const Graph& graph, const Layer& layer) {
  return layer.output_count() > 0 && graph.tensor({layer.id(), 0}).type;
}

KnownLayer with_known_inputs(const Graph& graph, const Layer& layer) {
  KnownLayer known{layer.op};
  for (const OutputSlot source : layer.sources()) {
    std::optional<KnownLayer::Input>& input = known.inputs.emplace_back();
    if (!source) continue;
    input = KnownLayer::Input{};
    if (const std::optional<TensorType>& type = graph.tensor(source).type) input->dtype = type->dtype;
    if (const auto* constant = graph.layer(source.layer).op.as<ops::Constant>()) input->constant = constant->tensor();
  }
  return known;
}

KnownLayer known_layer(const Graph& graph, const Layer& layer) {
  KnownLayer known = with_known_inputs(graph, layer);
  if (!is_inferred(graph, layer)) return known;
  known.operands = graph.operands(layer.id());
  for (size_t i = 0; i < layer.output_count(); ++i) known.outputs.push_back(graph.type({layer.id(), i}));
  return known;
}

// Of that input, or of every input and output.
std::vector<DType> known_dtypes(const KnownLayer& layer, std::optional<size_t> input = std::nullopt) {
  std::vector<DType> dtypes;
  for (size_t i = 0; i < layer.inputs.size(); ++i) {
    if (const std::optional<DType> dtype = layer.dtype(i); dtype && input.value_or(i) == i) dtypes.push_back(*dtype);
  }
  for (size_t i = 0; !input && i < layer.outputs.size(); ++i) dtypes.push_back(layer.outputs[i].dtype);
  return dtypes;
}

// Says how a layer uses a change, in words that follow the operator's name, as in " with mode=wrap".
// Nothing if the opsets before the change can express the layer too.
struct UseOfChange {
  using Words = std::optional<std::string>;
  const KnownLayer& layer;

  Words operator()(const history::Introduced& /*change*/) const { return ""; }
  Words operator()(const history::NewForm& change) const { return change.describe(layer); }

  Words operator()(const history::NewAttribute& change) const {
    const Attributes attributes = layer.op.attributes();
    const auto found = attributes.find(change.name);
    if (found == attributes.end()) return std::nullopt;
    if (change.value.empty()) return text(" with {}", change.name);
    if (found->second != AttributeValue(std::string(change.value))) return std::nullopt;
    return text(" with {}={}", change.name, change.value);
  }

  Words operator()(const history::AttributeToInput& change) const {
    return layer.is_fed(change.input) ? Words(text(" with {} as an input", change.attribute)) : std::nullopt;
  }

  Words operator()(const history::NewTypes& change) const {
    for (const DType dtype : known_dtypes(layer, change.input)) {
      if (change.dtypes.contains(dtype)) return text(" of {}", dtype);
    }
    return std::nullopt;
  }

  Words operator()(const history::MixedFloats& /*change*/) const {
    std::vector<DType> floats = known_dtypes(layer);
    std::erase_if(floats, [](DType dtype) { return !dtypes::floats.contains(dtype); });
    if (std::ranges::adjacent_find(floats, std::not_equal_to{}) == floats.end()) return std::nullopt;
    return " of mixed float types";
  }

  Words operator()(const auto& /*change*/) const { return std::nullopt; }
};

// For a change that came after the layer's opset.
void require_unused(const OpsetChange& change, const Graph& graph, const Layer& layer, const Operands& inputs) {
  const auto reject = [&](const Rule& rule, const std::string& words) {
    violate(rule, "{}{} needs opset {}, and the model has opset {}", layer.op.name(), words, change.opset,
            layer.opset.value());
  };
  if (const auto* types = change.as<history::NewTypes>()) {
    const size_t input = types->input.value_or(0);
    if (!types->is_read_earlier && inputs.has(input) && types->dtypes.contains(inputs.dtype(input))) {
      reject(rules::input_type, text(" with {} as input {}", inputs.dtype(input), input));
    }
  } else if (const auto* attribute = change.as<history::NewAttribute>()) {
    if (const auto words = UseOfChange{{layer.op}}(*attribute)) reject(rules::attribute, *words);
  } else if (const auto* form = change.as<history::NewForm>(); form != nullptr && form->lifted_rule) {
    KnownLayer known = with_known_inputs(graph, layer);
    known.operands = inputs;
    if (const auto words = form->describe(known)) reject(*form->lifted_rule, *words);
  }
}

// Null unless the layer was read at an opset whose text a later one has corrected.
const history::CorrectedText* later_correction(const Layer& layer) {
  for (const OpsetChange& change : layer.op.schema().history) {
    const auto* correction = change.as<history::CorrectedText>();
    if (correction != nullptr && layer.opset.value_or(newest_opset) < change.opset) return correction;
  }
  return nullptr;
}

void undo(const OpsetChange& change, const Graph& graph, const Layer& layer, ExportedNode& node) {
  if (const auto* attribute = change.as<history::NewAttribute>()) {
    // It can only be at its default.
    if (attribute->value.empty()) node.attributes.erase(std::string(attribute->name));
  } else if (const auto* moved = change.as<history::AttributeToInput>()) {
    if (!layer.source(moved->input)) return;
    const Ints values = graph.layer(layer.source(moved->input).layer).op.as<ops::Constant>()->tensor().integers();
    if (!values.empty()) node.attributes[std::string(moved->attribute)] = values;
    node.inputs.resize(moved->input);
  } else if (const auto* before = change.as<history::Before>(); before != nullptr && before->write != nullptr) {
    before->write(known_layer(graph, layer), node);
  }
}

}  // namespace

void make_canonical(ImportedNode& node) {
  const Schema& schema = node.op.schema();
  // Until opset 6, any operator could carry this hint for working in place.
  if (schema.domain == onnx_domain && node.opset < 6) node.attributes.erase("consumed_inputs");
  for (const OpsetChange& change : schema.history) {
    if (node.opset >= change.opset) {
      if (const auto* from = change.as<history::From>(); from != nullptr && from->read != nullptr) from->read(node);
    } else if (const auto* dropped = change.as<history::DroppedAttribute>()) {
      node.attributes.erase(std::string(dropped->name));
    } else if (const auto* moved = change.as<history::AttributeToInput>()) {
      node.move_to_input(moved->attribute, moved->input);
    } else if (const auto* before = change.as<history::Before>(); before != nullptr && before->read != nullptr) {
      before->read(node);
    }
  }
}

void check_opset(const Graph& graph, const Layer& layer, const Operands& inputs) {
  if (!layer.opset) return;
  try {
    for (const OpsetChange& change : layer.op.schema().history) {
      const bool is_later = change.opset > *layer.opset;
      const auto* before = change.as<history::Before>();
      const auto* from = change.as<history::From>();
      if (is_later && before != nullptr && before->check != nullptr) before->check(inputs);
      if (!is_later && from != nullptr && from->check != nullptr) from->check(inputs);
      if (is_later && change.opset >= first_checked_opset) require_unused(change, graph, layer, inputs);
    }
  } catch (const RuleViolation& violation) {
    throw layer.op.invalid(violation, layer.label());
  }
}

std::optional<Graph> following_older_text(const Graph& graph) {
  const auto would_change = [&](LayerId id) {
    const Layer& layer = graph.layer(id);
    const history::CorrectedText* correction = later_correction(layer);
    return correction != nullptr && is_inferred(graph, layer) && correction->differs(layer.op, graph.operands(id));
  };
  if (std::ranges::none_of(graph.layers(), would_change)) return std::nullopt;
  Graph older = graph;
  for (const LayerId id : older.layers()) {
    Layer& layer = older.layer(id);
    if (const auto* correction = later_correction(layer)) layer.op = correction->following_older_text(layer.op);
  }
  return older;
}

OpsetNeed opset_need(const Graph& graph, const Layer& layer) {
  OpsetNeed need;
  const Schema& schema = layer.op.schema();
  if (schema.domain != onnx_domain) return need;
  if (schema.oldest_opset > need.opset) need = {schema.oldest_opset, std::string(schema.name)};
  if (schema.history.empty() || schema.history.back().opset <= need.opset) return need;
  const KnownLayer known = known_layer(graph, layer);
  for (const OpsetChange& change : schema.history) {
    if (change.opset <= need.opset) continue;
    if (const std::optional<std::string> words = std::visit(UseOfChange{known}, change.what)) {
      need = {change.opset, text("{}{}", schema.name, *words)};
    }
  }
  return need;
}

void rewrite_for_opset(const Graph& graph, const Layer& layer, int64_t opset, ExportedNode node) {
  if (layer.op.schema().domain != onnx_domain) return;
  const History& changes = layer.op.schema().history;
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    const auto* correction = change->as<history::CorrectedText>();
    if (change->opset > opset) {
      undo(*change, graph, layer, node);
    } else if (correction != nullptr && is_inferred(graph, layer) &&
               correction->needs_older_text(layer.op, graph.operands(layer.id()))) {
      throw Unsupported(Why::op,
                        text("{} has {}, which opset {} leaves out", layer.label(), correction->difference, opset));
    }
  }
}

}  // namespace assay
