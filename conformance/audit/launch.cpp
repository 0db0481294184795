#include "conformance/audit/launch.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/audit/emulation/style.h"
#include "engine/graph/tracing.h"

namespace assay::audit {

bool Site::follows(std::string_view op_name, size_t input) const {
  return layer.source(input) && graph.layer(layer.source(input).layer).op.name() == op_name;
}

Tensors Launch::right() const { return compute_at(grade, site.node, inputs); }

Tensors Launch::as(const Operator& op, const std::vector<size_t>& absent) const {
  std::vector<std::optional<Operand>> given(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_there = site.node.inputs.has(i) || inputs[i].size() > 0;
    if (is_there && std::ranges::count(absent, i) == 0) given[i] = Operand::of(inputs[i]);
  }
  try {
    const Operands operands(std::move(given), site.layer.output_count());
    const auto* flow = op.as<ops::ControlFlow>();
    const auto value_of = [&](size_t input) { return inputs[input]; };
    const Node node =
        Node::of(flow != nullptr ? traced(*flow, operands, "", value_of, reference::evaluate) : op, operands);
    op.check_values(node.inputs, node.label);
    // Scales or repeats on the wrong axes can ask for any amount of memory.
    constexpr int64_t most_elements = 1 << 21;
    return node.output().size() > most_elements ? zeros() : compute_at(grade, node, inputs);
  } catch (const Error&) {
    return zeros();
  }
}

Tensors Launch::fitted(Tensors outputs) const {
  outputs.resize(site.node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (site.node.has_output(i)) outputs[i] = audit::fitted(outputs[i], site.node.output(i));
  }
  return outputs;
}

Tensors Launch::zeros() const {
  Tensors outputs;
  for (size_t i = 0; i < site.layer.output_count(); ++i) outputs.emplace_back(site.graph.type({site.layer.id(), i}));
  return outputs;
}

Tensor Launch::unwritten(size_t output) const {
  Tensor contents(site.node.output(output));
  buffers.outputs[output]->read(0, contents.mutable_bytes());
  return contents;
}

Tensor fitted(const Tensor& tensor, const TensorType& type) {
  if (tensor.type() == type) return tensor;
  Tensor result(type);
  if (tensor.dtype() != DType::boolean && type.dtype == DType::boolean) return result;
  std::copy_n(tensor.bytes().begin(), std::min(tensor.bytes().size(), type.byte_size()),
              result.mutable_bytes().begin());
  return result;
}

void copy_elements(Tensor& to, int64_t to_position, const Tensor& from, int64_t from_position, int64_t count) {
  const size_t width = size_of(to.dtype());
  const std::span<std::byte> target = to.mutable_bytes().subspan(to_position * width);
  std::ranges::copy(from.bytes().subspan(from_position * width, count * width), target.begin());
}

Tensor evaluate(const Operator& op, const Tensors& inputs) {
  std::vector<std::optional<Operand>> operands;
  for (const Tensor& input : inputs) operands.emplace_back(Operand::of(input));
  return reference::evaluate(Node::of(op, Operands(std::move(operands))))[0];
}

Operator with_attribute(const Operator& op, const std::string& name, AttributeValue value) {
  Attributes attributes = op.attributes();
  attributes.insert_or_assign(name, std::move(value));
  return op.with_attributes(attributes, op.name());
}

}  // namespace assay::audit
