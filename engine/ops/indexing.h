#pragma once

#include "engine/op/operator.h"

// Reading and writing a tensor at places that run-time indices name. A negative index counts from the end.
namespace assay::ops {

// Where each element of a gathered tensor, or of a tensor of updates, lies in the data. The element at `index` has the
// tuple of indices that starts at dot(index, index_strides), and lies at
// dot(index, data_strides) + dot(tuple, tuple_strides).
struct Indexing {
  Shape shape;
  Ints data_strides;
  Ints index_strides;
  Ints tuple_extents;
  Ints tuple_strides;

  // The second term, for the tuple that starts at `first`.
  int64_t tuple_offset(const Ints& indices, int64_t first) const;
};

struct Gather {
  // Gather takes whole slices along an axis, GatherElements single elements along it, and GatherND goes by tuples.
  enum class Function { slices, elements, tuples };
  enum Inputs : size_t { data, indices };
  Function function = Function::slices;
  int64_t axis = 0;
  int64_t batch_dims = 0;

  static std::vector<Gather> family();
  Indexing indexing(const Operands& inputs) const;

  Gather defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// ScatterElements and ScatterND: a copy of the data, with updates at the places that the matching Gather would read.
// With no reduction, a place that is updated twice may hold either update. A mean includes the data's own value, and
// rounds integers down. ScatterND's tuples may be empty, and each then names the whole tensor.
struct Scatter {
  enum class Function { elements, tuples };
  enum class Reduction { none, plus, times, larger, smaller, mean };
  enum Inputs : size_t { data, indices, updates };
  Function function = Function::elements;
  int64_t axis = 0;
  Reduction reduction = Reduction::none;

  static std::vector<Scatter> family();
  Indexing indexing(const Operands& inputs) const;

  Scatter defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Indices of a float type are truncated. One outside [-depth, depth) switches nothing on.
struct OneHot {
  enum Inputs : size_t { indices, depth, values };
  int64_t axis = -1;

  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::new_axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
