#include "conformance/oracle/fusion.h"

#include <algorithm>
#include <cmath>

#include "backends/reference/reference.h"
#include "conformance/oracle/rounding.h"

namespace assay {
namespace {

// Of each of a dot product's sums, at most. 0 for any other layer.
int64_t terms_of(const Node& node) {
  const std::string_view op = node.op.name();
  if (op == "Conv" || op == "ConvTranspose") return node.inputs.type(1).size() / node.output().shape[1];
  if (op == "Gemm") return node.inputs.type(0).size() / node.output().shape[0];
  return op == "MatMul" ? node.inputs.shape(0).back() : 0;
}

// What the layer gives if that input is zero.
Tensor shift_of(const Node& node, const std::vector<const Expected*>& inputs, size_t input) {
  std::vector<Tensor> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) values[i] = i == input ? Tensor(inputs[i]->values.type()) : inputs[i]->values;
  }
  return reference::compute(node, std::move(values)).at(0);
}

}  // namespace

void allow_for_fusion(const Node& node, const std::vector<const Expected*>& inputs, Expected& output) {
  if (output.budgets.empty() || !is_float(output.values.dtype())) return;
  output.open_terms = terms_of(node);

  const std::string_view op = node.op.name();
  const bool shifts = op == "Add" || op == "Sub" || op == "BatchNormalization";
  if (!shifts && op != "Mul" && op != "Div") return;
  const size_t linear_inputs = op == "Div" || op == "BatchNormalization" ? 1 : 2;
  for (size_t input = 0; input < linear_inputs; ++input) {
    const int64_t terms = inputs[input]->open_terms;
    output.open_terms = std::max(output.open_terms, terms);
    if (!shifts || terms < 2) continue;
    // The layer's own budget has one of the roundings already.
    const double share = static_cast<double>(terms - 1) * reference::precision().unit;
    const Tensor shift = shift_of(node, inputs, input);
    for (int64_t i = 0; i < shift.size(); ++i) {
      reference::Budget& budget = output.budgets[i];
      if (!budget.is_lost() && std::isfinite(budget.value))
        budget = give_or_take(budget, share * std::abs(shift.real(i)));
    }
  }
}

}  // namespace assay
