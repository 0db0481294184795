#include "engine/graph/custom_types.h"

#include "engine/graph/import.h"
#include "engine/model/functions.h"

namespace assay {
namespace {

Graph typed_body(const ops::Custom& op, const Operands& inputs, const Evaluator& evaluate) {
  const Model::Function& reference = op.functions().front();
  Model model{.opsets = reference.opsets, .functions = op.functions()};
  Model::Node call{.domain = reference.domain,
                   .op_type = reference.name,
                   .attributes = op.parameters,
                   .overload = reference.overload};
  std::vector<Tensor> samples;
  std::vector<size_t> ports;
  for (size_t i = 0; i < inputs.size(); ++i) {
    call.inputs.push_back(inputs.has(i) ? text("input {}", i) : "");
    if (!inputs.has(i)) continue;
    model.inputs.push_back({call.inputs.back(), DeclaredType::exactly(inputs.type(i))});
    samples.push_back(inputs.is_constant(i) ? inputs.value(i) : Tensor(inputs.type(i)));
    ports.push_back(i);
  }
  for (size_t i = 0; i < inputs.output_count(); ++i) {
    model.outputs.push_back({call.outputs.emplace_back(text("output {}", i))});
  }
  model.nodes = {call};

  Graph body = import_model(inline_functions(std::move(model)));
  infer_types(body, samples, evaluate);
  const std::vector<LayerId> input_layers = body.inputs();
  for (size_t i = 0; i < ports.size(); ++i) {
    if (body.tensor({input_layers[i], 0}).value && !inputs.is_constant(ports[i])) {
      throw Unsupported(Why::shape,
                        text("input {} of {} decides a shape, so it must be a constant", ports[i], call.op_type));
    }
  }
  return body;
}

std::optional<TensorTypes> declared_types(const ops::Custom& op, const std::map<std::string, int64_t>& symbols) {
  TensorTypes types;
  for (DeclaredType declared : op.declared_outputs()) {
    if (!declared.dimensions) return std::nullopt;
    for (auto& [extent, symbol] : *declared.dimensions) {
      if (!extent && !symbol.empty() && symbols.contains(symbol)) extent = symbols.at(symbol);
    }
    if (!declared.fixed()) return std::nullopt;
    types.push_back(*declared.fixed());
  }
  return types;
}

}  // namespace

ops::Custom typed_custom(ops::Custom op, const Operands& inputs, const Evaluator& evaluate,
                         const std::map<std::string, int64_t>& symbols) {
  const std::optional<TensorTypes> declared = declared_types(op, symbols);
  op.body.reset();
  try {
    if (!op.functions().empty()) op.body = std::make_shared<const Graph>(typed_body(op, inputs, evaluate));
  } catch (const Unsupported&) {
    // A kernel can run without the reference, if only the types are known.
    if (!declared) throw;
  }
  if (op.body) {
    op.outputs.clear();
    for (const LayerId id : op.body->outputs()) op.outputs.push_back(op.body->type(op.body->layer(id).source(0)));
  } else if (declared) {
    op.outputs = *declared;
  } else {
    throw Unsupported(Why::shape, text("the custom layer {} needs a model-local function, or outputs whose types and "
                                       "shapes the model declares",
                                       op.schema().name));
  }
  return op;
}

}  // namespace assay
