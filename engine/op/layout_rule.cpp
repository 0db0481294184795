#include "engine/op/layout_rule.h"

#include <algorithm>

namespace assay {

Permutation LayoutQuery::common_order(size_t rank) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.has(i) && !inputs.is_constant(i) && inputs.rank(i) == rank) return held[i];
  }
  return identity_permutation(rank);
}

void LayoutChoice::follow_first_input(const LayoutQuery& query) {
  inputs[0] = query.held[0];
  outputs.assign(outputs.size(), query.held[0]);
}

void LayoutChoice::follow_broadcast(const LayoutQuery& query) {
  size_t rank = 0;
  for (size_t i = 0; i < query.inputs.size(); ++i) rank = std::max(rank, query.inputs.rank(i));
  const Permutation order = query.common_order(rank);
  if (is_identity(order)) return;
  for (size_t i = 0; i < query.inputs.size(); ++i) {
    if (query.inputs.rank(i) > 0) inputs[i] = order;
  }
  outputs.assign(outputs.size(), order);
}

void LayoutChoice::use_preferred_layout(const LayoutQuery& query, Layout own) {
  inputs[0] = layout_change(own, query.preferred, query.inputs.rank(0));
  outputs.assign(outputs.size(), inputs[0]);
}

int64_t physical_axis(int64_t axis, const Permutation& order) {
  return inverse(order)[checked_axis(axis, order.size())];
}

Ints physical_axes(const Ints& axes, const Permutation& order) {
  Ints mapped;
  for (const int64_t axis : axes) mapped.push_back(physical_axis(axis, order));
  return mapped;
}

}  // namespace assay
