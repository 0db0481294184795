#include "conformance/oracle/fusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/reference/reference.h"
#include "conformance/oracle/rounding.h"

namespace assay {
namespace {

// What the layer gives if that input is zero.
Tensor shift_of(const Node& node, const std::vector<const Expected*>& inputs, size_t input) {
  std::vector<Tensor> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) values[i] = i == input ? Tensor(inputs[i]->values.type()) : inputs[i]->values;
  }
  return reference::compute(node, std::move(values)).at(0);
}

}  // namespace

double roundings_by_moved_factors(const Node& node, const std::vector<const Expected*>& inputs) {
  const auto factors =
      std::ranges::count_if(inputs, [](const Expected* input) { return input != nullptr && input->is_scaled; });
  return factors > 0 && node.op.numerics(node.inputs).multiplies_matrices ? static_cast<double>(factors) : 0;
}

void allow_for_fusion(const Node& node, const std::vector<const Expected*>& inputs, Expected& output) {
  if (output.budgets.empty() || !is_float(output.values.dtype())) return;
  const Numerics numerics = node.op.numerics(node.inputs);
  output.open_terms = numerics.product_terms;
  output.is_scaled = numerics.linear_inputs > 0 && !numerics.shifts;
  for (size_t input = 0; input < numerics.linear_inputs; ++input) {
    const int64_t terms = inputs[input]->open_terms;
    output.open_terms = std::max(output.open_terms, terms);
    if (!numerics.shifts || terms < 2) continue;
    // The layer's own budget has one of the roundings already.
    const double share = static_cast<double>(terms - 1) * reference::precision().unit;
    const Tensor shift = shift_of(node, inputs, input);
    for (int64_t i = 0; i < shift.size(); ++i) {
      if (!std::isfinite(shift.real(i))) continue;
      output.budgets[i] = give_or_take(std::as_const(output.budgets)[i], share * std::abs(shift.real(i)));
    }
  }
}

}  // namespace assay
