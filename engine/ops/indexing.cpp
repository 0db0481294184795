#include "engine/ops/indexing.h"

#include <algorithm>
#include <utility>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

constexpr Rule index_range{"index_range", "Each index lies from minus the extent of its axis to one below that extent"};
constexpr Rule indices_fit{"indices_fit", "Off the axis, the indices' extents are no larger than the data's"};
constexpr Rule batch_range{"batch_range", "batch_dims is not negative, and below both ranks"};
constexpr Rule batch_match{"batch_match", "The data and the indices have the same batch extents"};
constexpr Rule tuple_length{"tuple_length",
                            "A tuple has at most one index for each axis after the batch, and is empty only for "
                            "ScatterND from opset 29"};
constexpr Rule updates_shape{"updates_shape", "There is one update for each element that the indices name"};
constexpr Rule depth_range{"depth_range", "depth is at least 1"};
constexpr Rule two_values{"two_values", "values holds the off value and the on value"};

constexpr std::array<std::string_view, 6> reduction_names{"none", "add", "mul", "max", "min", "mean"};

Schema indexed(std::string_view name, std::string_view prefix, int64_t oldest_opset, DTypeSet index_dtypes,
               std::vector<Rule> own_rules) {
  own_rules.insert(own_rules.end(), {rules::rank, index_range});
  return {.name = name,
          .rule_prefix = prefix,
          .oldest_opset = oldest_opset,
          .inputs = {{"data", dtypes::all}, Port{"indices", index_dtypes}.checked().holds(Role::indices)},
          .outputs = {{"output"}},
          .rules = std::move(own_rules)};
}

Schema with_updates(Schema schema) {
  schema.inputs.push_back({"updates"});
  schema.rules.push_back(updates_shape);
  return schema;
}

constexpr OpsetChange i32_indices{29, history::NewTypes{{DType::i32}, Gather::indices}};

// The operator's own changes, among those to its reductions.
History scatter_history(History changes) {
  changes.insert(changes.end(), {{16, history::NewAttribute{"reduction"}},
                                 {18, history::NewAttribute{"reduction", "max"}},
                                 {18, history::NewAttribute{"reduction", "min"}},
                                 {29, history::NewAttribute{"reduction", "mean"}}});
  std::ranges::stable_sort(changes, {}, &OpsetChange::opset);
  return changes;
}

std::optional<std::string> describe_empty_tuples(const KnownLayer& layer) {
  const Shape* indices = layer.shape(Scatter::indices);
  if (indices == nullptr || indices->empty() || indices->back() != 0) return std::nullopt;
  return " with tuples of 0 indices";
}

constexpr OpsetChange empty_tuples{
    29, history::NewForm{describe_empty_tuples,
                         tuple_length.open_because("Before opset 29, ONNX does not say whether a tuple may be empty")}};

// Both tables follow the order of their Function.
const std::vector<Schema>& gather_schemas() {
  static const std::vector<Schema> schemas{
      indexed("Gather", "gather", 1, dtypes::indices, {rules::axis_range, rules::size_overflow}),
      indexed("GatherElements", "gather_elements", 11, dtypes::indices, {rules::axis_range, indices_fit}),
      indexed("GatherND", "gather_nd", 11, dtypes::indices,
              {batch_range, batch_match, tuple_length, rules::size_overflow})
          .with_history({i32_indices}),
  };
  return schemas;
}

const std::vector<Schema>& scatter_schemas() {
  static const std::vector<Schema> schemas{
      // ONNX deprecated the name Scatter in opset 11, but files of opsets 11 and 12 still have it.
      with_updates(indexed("ScatterElements", "scatter_elements", 9, dtypes::indices, {rules::axis_range, indices_fit}))
          .with_history(scatter_history({{13, history::Renamed{"Scatter"}}})),
      with_updates(indexed("ScatterND", "scatter_nd", 11, dtypes::indices, {tuple_length}))
          .with_history(scatter_history({i32_indices, empty_tuples})),
  };
  return schemas;
}

// The data's axes from `first` to `end` are named by the tuples, and the first `index_axes` of the indices take their
// place. Of those, the first `batch_axes` are the data's own.
Indexing by_tuples(const Shape& data, const Shape& indices, size_t first, size_t end, size_t batch_axes,
                   size_t index_axes) {
  const Ints data_strides = row_major_strides(data);
  const Ints index_strides = row_major_strides(indices);
  Indexing indexing;
  const auto add_axis = [&](int64_t extent, int64_t data_stride, int64_t index_stride) {
    indexing.shape.push_back(extent);
    indexing.data_strides.push_back(data_stride);
    indexing.index_strides.push_back(index_stride);
  };
  for (size_t i = 0; i < first; ++i) add_axis(data[i], data_strides[i], i < batch_axes ? index_strides[i] : 0);
  for (size_t i = batch_axes; i < index_axes; ++i) add_axis(indices[i], 0, index_strides[i]);
  for (size_t i = end; i < data.size(); ++i) add_axis(data[i], data_strides[i], 0);
  for (size_t i = first; i < end; ++i) {
    indexing.tuple_extents.push_back(data[i]);
    indexing.tuple_strides.push_back(data_strides[i]);
  }
  return indexing;
}

Indexing of_elements(const Shape& data, const Shape& indices, size_t axis) {
  require_rank("indices", indices, data.size(), data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    if (i == axis || indices[i] <= data[i]) continue;
    throw violation_of(indices_fit, "the indices have shape {}, and the data {}", indices, data)
        .expecting_either(Gather::data, data, Gather::indices, indices);
  }
  Ints strides = row_major_strides(data);
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  return {indices, strides, row_major_strides(indices), {data[axis]}, {axis_stride}};
}

Indexing of_tuples(const Shape& data, const Shape& indices, int64_t batch_dims, int64_t shortest_tuple) {
  require_rank("indices", indices, 1);
  require(batch_dims >= 0 && batch_dims < std::min(std::ssize(data), std::ssize(indices)), batch_range,
          "batch_dims is {} for data of {} and indices of {}", batch_dims, data, indices);
  if (!std::equal(data.begin(), data.begin() + batch_dims, indices.begin())) {
    throw violation_of(batch_match, "the first {} extents of {} and {} differ", batch_dims, data, indices)
        .expecting_either(Gather::data, data, Gather::indices, indices);
  }
  require(indices.back() >= shortest_tuple && indices.back() <= std::ssize(data) - batch_dims, tuple_length,
          "tuples of {} indices cannot address {} axes", indices.back(), std::ssize(data) - batch_dims);
  return by_tuples(data, indices, batch_dims, batch_dims + indices.back(), batch_dims, indices.size() - 1);
}

void check_indices(const Indexing& indexing, const Ints& indices) {
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t extent = indexing.tuple_extents[i % indexing.tuple_extents.size()];
    require(indices[i] >= -extent && indices[i] < extent, index_range, "the index {} is outside an axis of {}",
            indices[i], extent);
  }
}

// For operators whose inputs all have the axes of the data.
template <class Op>
void lay_out_elements(const Op& op, const LayoutQuery& query, LayoutChoice& choice) {
  if (op.function != Op::Function::elements) return;
  lay_out_axis_op(op, query, choice);
  choice.inputs.assign(choice.inputs.size(), query.held[0]);
}

}  // namespace

int64_t Indexing::tuple_offset(const Ints& indices, int64_t first) const {
  int64_t offset = 0;
  for (size_t i = 0; i < tuple_extents.size(); ++i) {
    const int64_t index = indices[first + i];
    offset += (index < 0 ? index + tuple_extents[i] : index) * tuple_strides[i];
  }
  return offset;
}

std::vector<Gather> Gather::family() { return family_of<Gather>(gather_schemas()); }
const Schema& Gather::schema() const { return gather_schemas()[static_cast<size_t>(function)]; }

void Gather::fields(Fields& f) {
  if (function == Function::tuples) return f("batch_dims", batch_dims);
  f({"axis", Role::axis}, axis);
}

Indexing Gather::indexing(const Operands& inputs) const {
  const Shape& shape = inputs.shape(data);
  require_rank("data", shape, 1);
  if (function == Function::tuples) return of_tuples(shape, inputs.shape(indices), batch_dims, 1);
  const size_t along = checked_axis(axis, shape.size());
  if (function == Function::elements) return of_elements(shape, inputs.shape(indices), along);
  return by_tuples(shape, inputs.shape(indices), along, along + 1, 0, inputs.rank(indices));
}

TensorTypes Gather::infer(const Operands& inputs) const { return {{inputs.dtype(data), indexing(inputs).shape}}; }

void Gather::check_values(const Operands& inputs) const { check_indices(indexing(inputs), inputs.integers(indices)); }

void Gather::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_elements(*this, query, choice); }

std::vector<Scatter> Scatter::family() { return family_of<Scatter>(scatter_schemas()); }
const Schema& Scatter::schema() const { return scatter_schemas()[static_cast<size_t>(function)]; }

Indexing Scatter::indexing(const Operands& inputs) const {
  if (function == Function::elements) return Gather{Gather::Function::elements, axis}.indexing(inputs);
  require_rank("data", inputs.shape(data), 1);
  return of_tuples(inputs.shape(data), inputs.shape(indices), 0, 0);
}

void Scatter::check_values(const Operands& inputs) const { check_indices(indexing(inputs), inputs.integers(indices)); }

void Scatter::fields(Fields& f) {
  if (function == Function::elements) f({"axis", Role::axis}, axis);
  f("reduction", reduction, reduction_names);
}

TensorTypes Scatter::infer(const Operands& inputs) const {
  require(reduction != Reduction::mean || inputs.dtype(data) != DType::boolean, rules::input_type,
          "input 0 (data) is bool, which has no mean");
  require_shape("updates", inputs, updates, indexing(inputs).shape, updates_shape);
  return {inputs.type(data)};
}

void Scatter::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_elements(*this, query, choice); }

const Schema& OneHot::schema() const {
  static const Schema schema{
      .name = "OneHot",
      .rule_prefix = "one_hot",
      .oldest_opset = 9,
      .inputs = {{"indices", dtypes::integers | DTypeSet{DType::f32, DType::f16, DType::f64}},
                 Port{"depth", dtypes::integers | DTypeSet{DType::f32, DType::f16, DType::f64}}.decides_shape(),
                 {"values", dtypes::all}},
      .outputs = {{"output"}},
      .rules = {rules::axis_range, rules::scalar, depth_range, two_values, rules::size_overflow},
      .history = {{28, history::NewTypes{{DType::bf16}, values}}}};
  return schema;
}

TensorTypes OneHot::infer(const Operands& inputs) const {
  require_scalar("depth", inputs.shape(depth));
  require_shape("values", inputs, values, {2}, two_values);
  const double classes = inputs.value(depth).real(0);
  require(classes >= 1, depth_range.open_if(classes >= 0, "ONNX does not ask for a class"), "depth is {}", classes);
  require(classes < 0x1p53, rules::size_overflow, "depth is {}", classes);
  Shape shape = inputs.shape(indices);
  const auto along = static_cast<int64_t>(checked_axis(axis, shape.size() + 1));
  shape.insert(shape.begin() + along, static_cast<int64_t>(classes));
  return {{inputs.dtype(values), shape}};
}

}  // namespace assay::ops
