#include "backends/reference/expansion.h"

namespace assay::reference {

std::vector<Tensor> compute_expansion(
    const Node& node, const std::vector<Tensor>& values,
    const std::function<std::vector<Tensor>(const Node&, std::vector<Tensor>)>& compute_part) {
  using Run = ExpansionRun<Tensor>;
  Run::Inputs inputs;
  for (size_t i = 0; i < values.size(); ++i) inputs.push_back(node.inputs.has(i) ? &values[i] : nullptr);
  return Run::run(node, inputs, [&](const Node& part, const Run::Inputs& operands) {
    std::vector<Tensor> tensors;
    for (const Tensor* operand : operands) tensors.push_back(operand != nullptr ? *operand : Tensor());
    return compute_part(part, std::move(tensors));
  });
}

}  // namespace assay::reference
