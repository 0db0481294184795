#include "engine/ops/reduce.h"

#include <algorithm>

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

// Opsets that take the axes as an input have no such attribute.
void move_axes_to_input(OldNode& node) {
  if (node.opset < 18) node.move_to_input("axes", Reduce::axes);
}

Schema reduction(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {{"data", dtypes}, Port{"axes", {DType::i64}}.optional().decides_shape()},
          .outputs = {{"reduced"}},
          .rules = {rules::rank, rules::axis_range},
          .upgrade = move_axes_to_input};
}

// In the order of Reduce::Function.
const std::vector<Schema>& schemas() {
  constexpr DTypeSet summable = dtypes::floats | dtypes::wide_integers;
  static const std::vector<Schema> all{
      reduction("ReduceSum", "reduce_sum", summable),
      reduction("ReduceMean", "reduce_mean", summable),
      reduction("ReduceMax", "reduce_max", summable | DTypeSet{DType::i8, DType::u8, DType::boolean}),
  };
  return all;
}

// `order` without the reduced axes, and the others renumbered.
Permutation order_without(const Permutation& order, const Ints& reduced) {
  Permutation kept;
  for (const int64_t axis : order) {
    const auto above = std::lower_bound(reduced.begin(), reduced.end(), axis);
    if (above == reduced.end() || *above != axis) kept.push_back(axis - (above - reduced.begin()));
  }
  return kept;
}

}  // namespace

std::vector<Reduce> Reduce::family() { return family_of<Reduce>(schemas()); }
const Schema& Reduce::schema() const { return schemas()[static_cast<size_t>(function)]; }

void Reduce::fields(Fields& f) {
  f("keepdims", keep_dims);
  f("noop_with_empty_axes", noop_with_empty_axes);
}

Ints Reduce::reduced_axes(const Operands& inputs) const {
  Ints listed = inputs.integers(axes);
  if (listed.empty() && !noop_with_empty_axes) return identity_permutation(inputs.rank(data));
  for (int64_t& axis : listed) axis = static_cast<int64_t>(checked_axis(axis, inputs.rank(data)));
  std::sort(listed.begin(), listed.end());
  listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  return listed;
}

Shape Reduce::kept_shape(const Operands& inputs) const {
  Shape shape = inputs.shape(data);
  for (const int64_t axis : reduced_axes(inputs)) shape[axis] = 1;
  return shape;
}

TensorTypes Reduce::infer(const Operands& inputs) const {
  if (inputs.has(axes)) require_rank("axes", inputs.shape(axes), 1, 1);
  Shape shape = kept_shape(inputs);
  if (!keep_dims) {
    const Ints reduced = reduced_axes(inputs);
    for (auto axis = reduced.rbegin(); axis != reduced.rend(); ++axis) shape.erase(shape.begin() + *axis);
  }
  return {{inputs.dtype(data), shape}};
}

void Reduce::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  const Permutation& order = query.held[data];
  const Ints reduced = reduced_axes(query.inputs);
  if (!keep_dims) choice.outputs[0] = order_without(order, reduced);
  if (!is_identity(order) && !reduced.empty())
    choice.replaced_inputs[axes] = Tensor::list(physical_axes(reduced, order));
}

}  // namespace assay::ops
