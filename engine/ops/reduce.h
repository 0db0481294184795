#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// Over no elements, a sum is 0, a product 1, and a maximum the type's lowest value; a mean is undefined.
struct Reduce {
  enum Inputs : size_t { data, axes };
  enum class Function { sum, mean, max, min, prod, l1, sum_square, l2, log_sum, log_sum_exp };
  Function function = Function::sum;
  bool keep_dims = true;
  bool noop_with_empty_axes = false;

  static std::vector<Reduce> family();
  // Ascending.
  Ints reduced_axes(const Operands& inputs) const;
  // The input's shape with 1 on every reduced axis.
  Shape kept_shape(const Operands& inputs) const;

  Reduce defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// ArgMax and ArgMin.
struct ArgExtreme {
  enum class Function { max, min };
  Function function = Function::max;
  int64_t axis = 0;
  bool keep_dims = true;
  bool select_last_index = false;

  static std::vector<ArgExtreme> family();

  ArgExtreme defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Of equal elements, the one with the lower index comes first.
struct TopK {
  enum Inputs : size_t { x, k };
  enum Outputs : size_t { values, indices };
  int64_t axis = -1;
  bool largest = true;
  bool sorted = true;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct CumSum {
  enum Inputs : size_t { x, axis };
  bool exclusive = false;
  bool reverse = false;

  // Not negative.
  size_t summed_axis(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct CumProd : CumSum {
  const Schema& schema() const;
};

}  // namespace assay::ops
