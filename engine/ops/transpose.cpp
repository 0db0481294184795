#include "engine/ops/transpose.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"

namespace assay::ops {
namespace {

constexpr Rule perm_valid{"permutation", "perm names each axis of the input once"};

}  // namespace

const Schema& Transpose::schema() const {
  static const Schema schema{.name = "Transpose",
                             .rule_prefix = "transpose",
                             .inputs = {{"data", movable_dtypes}},
                             .outputs = {{"transposed"}},
                             .rules = {perm_valid},
                             .history = with_low_bit_types(21)};
  return schema;
}

Permutation Transpose::permutation(size_t rank) const {
  if (!perm.empty()) return perm;
  Permutation reversed = identity_permutation(rank);
  std::reverse(reversed.begin(), reversed.end());
  return reversed;
}

TensorTypes Transpose::infer(const Operands& inputs) const {
  const Permutation p = permutation(inputs.rank(0));
  require(p.size() == inputs.rank(0) && is_permutation(p), perm_valid, "perm {} does not permute the axes of {}", p,
          inputs.shape(0));
  return {{inputs.dtype(0), permuted(inputs.shape(0), p)}};
}

void Transpose::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.op.reset();
  choice.inputs[0] = query.held[0];
  choice.outputs[0] = permuted(inverse(permutation(query.inputs.rank(0))), query.held[0]);
}

}  // namespace assay::ops
