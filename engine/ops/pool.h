#pragma once

#include "engine/op/operator.h"
#include "engine/ops/window.h"
#include "engine/tensor/permutation.h"

// In each of these, layout inference sets `data_layout`.
//
// With ceil_mode, a last window that would start behind the input is left out. The text before opset 22 keeps it, and
// so does `keeps_empty_window`. Such a window holds no element, and its result is undefined.
namespace assay::ops {

// Indices count in the channels-first input, whatever the layout, and name the first maximum in a window.
struct MaxPool {
  enum Outputs : size_t { y, indices };
  Window window;
  bool ceil_mode = false;
  bool column_major_indices = false;  // Among the spatial axes.
  Layout data_layout = Layout::channels_first;
  bool keeps_empty_window = false;

  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct AveragePool {
  Window window;
  bool ceil_mode = false;
  bool count_include_pad = false;  // Only the declared padding counts, never what ceil_mode adds.
  Layout data_layout = Layout::channels_first;
  bool keeps_empty_window = false;

  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct GlobalAveragePool {
  Layout data_layout = Layout::channels_first;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// The p-norm of each window.
struct LpPool {
  Window window;
  bool ceil_mode = false;
  int64_t p = 2;
  Layout data_layout = Layout::channels_first;
  bool keeps_empty_window = false;

  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// GlobalMaxPool and GlobalLpPool: a MaxPool or an LpPool with the whole image as its window.
struct GlobalPool {
  enum class Function { max, lp };
  Function function = Function::max;
  int64_t p = 2;
  Layout data_layout = Layout::channels_first;

  MaxPool as_max_pool(const Operands& inputs) const;
  LpPool as_lp_pool(const Operands& inputs) const;

  static std::vector<GlobalPool> family();
  GlobalPool defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Whether ceil_mode gives this layer a last window that holds no element. False for an operator that is no pooling.
bool has_empty_window(const Operator& op, const Operands& inputs);

}  // namespace assay::ops
