#include "engine/ops/reduce.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

constexpr Rule axis_not_empty{"axis_not_empty", "There is an element to choose on the axis",
                              OpenRule{"ONNX does not say which index an empty axis yields"}};
constexpr Rule k_range{"k_range", "K lies between 0 and the extent of the axis"};

constexpr DTypeSet summable = dtypes::floats | dtypes::wide_integers;

void move_k_to_input(ImportedNode& node) {
  if (const std::optional<int64_t> k = node.take<int64_t>("k")) node.new_inputs[TopK::k] = Tensor::list({*k});
}

void read_axes_attribute(ImportedNode& node) { node.move_to_input("axes", Reduce::axes); }

void require_float_data(const Operands& inputs) {
  if (!inputs.has(Reduce::data)) return;
  const DType dtype = inputs.dtype(Reduce::data);
  require(is_float(dtype), rules::input_type, "input 0 (data) is {}, and from opset 28 it must be a float", dtype);
}

constexpr OpsetChange axes_as_input{18, history::AttributeToInput{"axes", Reduce::axes}};
constexpr OpsetChange noop_attribute{18, history::NewAttribute{"noop_with_empty_axes"}};
constexpr OpsetChange booleans{20, history::NewTypes{{DType::boolean}}};
constexpr OpsetChange only_floats{28, history::From{.check = require_float_data}};

Schema reduction(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .family = "reduction",
          .inputs = {{"data", dtypes}, Port{"axes", {DType::i64}}.optional().decides_shape().holds(Role::axes)},
          .outputs = {{"reduced"}},
          .rules = {rules::rank, rules::axis_range,
                    rules::axes_distinct.open_because("ONNX does not say what it means to reduce an axis twice")},
          .history = {axes_as_input, noop_attribute}};
}

// In the order of Reduce::Function.
const std::vector<Schema>& reduce_schemas() {
  constexpr DTypeSet ordered = summable | DTypeSet{DType::i8, DType::u8, DType::boolean};
  static const std::vector<Schema> all{
      // It has taken its axes as an input since opset 13, but the attribute is read as long as for the others.
      reduction("ReduceSum", "reduce_sum", summable).with_history({{18, history::Before{read_axes_attribute}}}),
      reduction("ReduceMean", "reduce_mean", summable),
      reduction("ReduceMax", "reduce_max", ordered).with_history({axes_as_input, noop_attribute, booleans}),
      reduction("ReduceMin", "reduce_min", ordered).with_history({axes_as_input, noop_attribute, booleans}),
      reduction("ReduceProd", "reduce_prod", summable),
      reduction("ReduceL1", "reduce_l1", summable),
      reduction("ReduceSumSquare", "reduce_sum_square", summable),
      reduction("ReduceL2", "reduce_l2", summable),
      reduction("ReduceLogSum", "reduce_log_sum", summable).with_history({axes_as_input, noop_attribute, only_floats}),
      reduction("ReduceLogSumExp", "reduce_log_sum_exp", summable)
          .with_history({axes_as_input, noop_attribute, only_floats}),
  };
  return all;
}

const std::vector<Schema>& arg_schemas() {
  const auto member = [](std::string_view name, std::string_view rule_prefix) -> Schema {
    return {.name = name,
            .rule_prefix = rule_prefix,
            .family = "reduction",
            .inputs = {{"data", dtypes::numbers}},
            .outputs = {{"reduced"}},
            .rules = {rules::axis_range, axis_not_empty}};
  };
  static const std::vector<Schema> all{member("ArgMax", "arg_max"), member("ArgMin", "arg_min")};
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

std::vector<Reduce> Reduce::family() { return family_of<Reduce>(reduce_schemas()); }
const Schema& Reduce::schema() const { return reduce_schemas()[static_cast<size_t>(function)]; }

void Reduce::fields(Fields& f) {
  f("keepdims", keep_dims);
  f("noop_with_empty_axes", noop_with_empty_axes);
}

Ints Reduce::reduced_axes(const Operands& inputs) const {
  Ints listed = checked_axes(inputs.integers(axes), inputs.rank(data));
  if (listed.empty() && !noop_with_empty_axes) return identity_permutation(inputs.rank(data));
  std::sort(listed.begin(), listed.end());
  return listed;
}

Shape Reduce::kept_shape(const Operands& inputs) const {
  Shape shape = inputs.shape(data);
  for (const int64_t axis : reduced_axes(inputs)) shape[axis] = 1;
  return shape;
}

TensorTypes Reduce::infer(const Operands& inputs) const {
  if (inputs.has(axes)) require_list_of_axes(inputs.shape(axes));
  if (function >= Function::l2 && !is_float(inputs.dtype(data))) {
    throw Unsupported(Why::dtype, text("ONNX does not say how {} rounds to {}", schema().name, inputs.dtype(data)));
  }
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

std::vector<ArgExtreme> ArgExtreme::family() { return family_of<ArgExtreme>(arg_schemas()); }
const Schema& ArgExtreme::schema() const { return arg_schemas()[static_cast<size_t>(function)]; }

void ArgExtreme::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("keepdims", keep_dims);
  f("select_last_index", select_last_index);
}

TensorTypes ArgExtreme::infer(const Operands& inputs) const {
  Shape shape = inputs.shape(0);
  const auto reduced = shape.begin() + checked_axis(axis, shape.size());
  require(*reduced > 0, axis_not_empty, "axis {} of {} is empty", axis, shape);
  *reduced = 1;
  if (!keep_dims) shape.erase(reduced);
  return {{DType::i64, shape}};
}

void ArgExtreme::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_axis_op(*this, query, choice);
  const auto reduced = static_cast<int64_t>(checked_axis(axis, query.inputs.rank(0)));
  if (!keep_dims) choice.outputs[0] = order_without(query.held[0], {reduced});
}

const Schema& TopK::schema() const {
  static const Schema schema{
      .name = "TopK",
      .rule_prefix = "top_k",
      .inputs = {{"X", dtypes::numbers}, Port{"K", {DType::i64}}.decides_shape()},
      .outputs = {{"Values"}, {"Indices"}},
      .rules = {rules::axis_range, rules::scalar, k_range},
      .history = {{10, history::Before{move_k_to_input}}, {24, history::NewTypes{{DType::bf16}}}}};
  return schema;
}

void TopK::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("largest", largest);
  f("sorted", sorted);
}

TensorTypes TopK::infer(const Operands& inputs) const {
  require_scalar("K", inputs.shape(k));
  Shape shape = inputs.shape(x);
  int64_t& extent = shape[checked_axis(axis, shape.size())];
  const int64_t count = inputs.integers(k)[0];
  require(count >= 0 && count <= extent, k_range, "K is {}, and the axis has {} elements", count, extent);
  extent = count;
  return {{inputs.dtype(x), shape}, {DType::i64, shape}};
}

void TopK::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_axis_op(*this, query, choice); }

const Schema& CumSum::schema() const {
  static const Schema schema{
      .name = "CumSum",
      .rule_prefix = "cum_sum",
      .oldest_opset = 11,
      .inputs = {{"x", summable}, Port{"axis", dtypes::indices}.decides_shape().holds(Role::axis)},
      .outputs = {{"y"}},
      .rules = {rules::axis_range, rules::scalar},
      .history = {{14, history::NewTypes{{DType::f16, DType::bf16}}}}};
  return schema;
}

void CumSum::fields(Fields& f) {
  f("exclusive", exclusive);
  f("reverse", reverse);
}

size_t CumSum::summed_axis(const Operands& inputs) const {
  return checked_axis(inputs.integers(axis)[0], inputs.rank(x));
}

TensorTypes CumSum::infer(const Operands& inputs) const {
  require_scalar("axis", inputs.shape(axis));
  summed_axis(inputs);
  return {inputs.type(x)};
}

void CumSum::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (is_identity(query.held[x])) return;
  const int64_t physical = physical_axis(query.inputs.integers(axis)[0], query.held[x]);
  choice.replaced_inputs[axis] = Tensor::of_integers({DType::i64, {}}, {physical});
}

const Schema& CumProd::schema() const {
  const Schema& sum = CumSum::schema();
  static const Schema schema{.name = "CumProd",
                             .rule_prefix = "cum_prod",
                             .oldest_opset = 26,
                             .inputs = sum.inputs,
                             .outputs = sum.outputs,
                             .rules = sum.rules};
  return schema;
}

}  // namespace assay::ops
