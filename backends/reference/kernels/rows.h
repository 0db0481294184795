#pragma once

#include <algorithm>
#include <numeric>

#include "backends/reference/kernels/reduce.h"
#include "engine/ops/softmax.h"

// Operators that work on each row along one axis.
namespace assay::reference {

// The rows of a tensor, numbered as in a tensor that lacks the axis.
struct Rows {
  int64_t count;
  int64_t extent;
  int64_t stride;

  Rows(const Shape& shape, size_t axis) : extent(shape[axis]), stride(extent_between(shape, axis + 1, shape.size())) {
    count = extent_between(shape, 0, axis) * stride;
  }
  int64_t offset(int64_t row, int64_t index) const { return (row / stride * extent + index) * stride + row % stride; }

  template <class T>
  std::vector<T> read(std::span<const T> tensor, int64_t row) const {
    std::vector<T> elements(extent);
    for (int64_t i = 0; i < extent; ++i) elements[i] = tensor[offset(row, i)];
    return elements;
  }
};

template <class T>
struct Ranked {
  T value;
  Integer index;  // Undefined if an element that is too close to call might take this place.
};

// The first `count` of a row, in falling or rising order. Of equal elements the lower index comes first.
template <class T>
std::vector<Ranked<T>> rank(const std::vector<T>& row, int64_t count, bool falls, Call& call) {
  const auto exceeds = [&](int64_t a, int64_t b) {
    return is_nan(row[a]) ? !is_nan(row[b]) : greater(nominal(row[a]), nominal(row[b])) == Truth::yes;
  };
  Ints order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](int64_t a, int64_t b) {
    return exceeds(a, b) ? falls : exceeds(b, a) ? !falls : a < b;
  });
  const bool has_nan = std::any_of(row.begin(), row.end(), [](const T& x) { return is_nan(x); });
  if (has_nan && call.takes_alternative(Convention::rank_nan)) {
    return std::vector<Ranked<T>>(count, {undefined<T>(), undefined<Integer>()});
  }

  const bool is_exact = std::all_of(row.begin(), row.end(), [](const T& x) { return is_certain(x); });
  std::vector<Ranked<T>> ranked(count);
  for (int64_t place = 0; place < count; ++place) {
    const T& own = row[order[place]];
    auto& [value, index] = ranked[place] = {own, {order[place], true}};
    for (int64_t other = 0; !is_exact && other < std::ssize(row); ++other) {
      const T& rival = row[order[other]];
      if (other == place || greater(own, rival) != Truth::unknown) continue;
      index.defined = false;
      // This keeps the value, and takes on the rival's error if that is larger.
      value = (other > place) == falls ? maximum(value, rival) : minimum(value, rival);
    }
  }
  return ranked;
}

template <class T>
void arg_extreme(const ops::ArgExtreme& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), checked_axis(op.axis, call.inputs.rank(0)));
  std::vector<Integer> y(rows.count);
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<T> row = rows.read(x, r);
    if (op.select_last_index) std::reverse(row.begin(), row.end());
    y[r] = rank(row, 1, op.function == ops::ArgExtreme::Function::max, call)[0].index;
    if (op.select_last_index) y[r].value = rows.extent - 1 - y[r].value;
  }
  call.write(0, std::move(y));
}

// Brings the chosen elements into the order in which a backend listed their indices.
template <class T>
void reorder(std::vector<Ranked<T>>& chosen, const Ints& listed) {
  if (std::any_of(chosen.begin(), chosen.end(), [](const Ranked<T>& one) { return !one.index.defined; })) {
    return chosen.assign(chosen.size(), {undefined<T>(), undefined<Integer>()});
  }
  std::map<int64_t, size_t> places;
  for (size_t i = 0; i < listed.size(); ++i) places[listed[i]] = i;
  std::vector<Ranked<T>> reordered(chosen.size());
  for (const Ranked<T>& one : chosen) {
    const auto place = places.find(static_cast<int64_t>(one.index.value));
    if (place == places.end()) return;
    reordered[place->second] = one;
  }
  chosen = std::move(reordered);
}

template <class T>
void top_k(const ops::TopK& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  const size_t axis = checked_axis(op.axis, call.inputs.rank(0));
  Shape shape = call.inputs.shape(0);
  const Rows rows(shape, axis);
  shape[axis] = call.inputs.integers(op.k)[0];
  const Rows results(shape, axis);
  const bool is_any_order = !op.sorted && results.extent > 1 && call.takes_alternative(Convention::top_k_unsorted);
  const Tensor* observed = is_any_order && call.node.has_output(op.indices) ? call.observed(op.indices) : nullptr;
  const Ints listed = observed != nullptr ? observed->integers() : Ints{};

  std::vector<T> values(element_count(shape));
  std::vector<Integer> indices(values.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<Ranked<T>> chosen = rank(rows.read(x, r), results.extent, op.largest, call);
    if (observed != nullptr) reorder(chosen, results.read(std::span(listed), r));
    if (observed == nullptr && is_any_order) chosen.assign(chosen.size(), {undefined<T>(), undefined<Integer>()});
    for (int64_t i = 0; i < results.extent; ++i) {
      values[results.offset(r, i)] = chosen[i].value;
      indices[results.offset(r, i)] = chosen[i].index;
    }
  }
  numbers.write(op.values, std::move(values));
  call.write(op.indices, std::move(indices));
}

template <class T>
void cum_sum(const ops::CumSum& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), op.summed_axis(call.inputs));
  std::vector<T> y(x.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    Sum<T> sum;
    for (int64_t i = 0; i < rows.extent; ++i) {
      const int64_t at = rows.offset(r, op.reverse ? rows.extent - 1 - i : i);
      if (!op.exclusive) sum.add(x[at]);
      y[at] = sum.total();
      if (op.exclusive) sum.add(x[at]);
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void hardmax(std::vector<T>& row, Call& call) {
  const auto [peak, first] = rank(row, 1, true, call)[0];
  for (int64_t i = 0; i < std::ssize(row); ++i) {
    const bool is_decided = first.defined || greater(peak, row[i]) == Truth::yes;
    row[i] = is_decided ? T(i == first.value ? 1 : 0) : undefined<T>();
  }
}

// exp(x - peak). A score that is masked with the lowest float has no weight, though the difference borders on overflow.
template <class T>
T softmax_weight(const T& x, double peak) {
  const T masked(-0x1p127);
  const bool is_masked = std::isfinite(value_of(x)) && std::abs(peak) < 0x1p100 && greater(masked, x) == Truth::yes;
  return exp(is_masked ? masked : x - T(peak));
}

template <class T>
void normalise(std::vector<T>& row, bool takes_log, Call& call) {
  double peak = -infinity;
  for (const T& x : row) peak = maximum(peak, value_of(x));
  if (!std::isfinite(peak) && call.takes_alternative(Convention::softmax_non_finite)) {
    return row.assign(row.size(), undefined<T>());
  }
  Sum<T> sum;
  for (T& x : row) {
    const T power = softmax_weight(x, peak);
    sum.add(power);
    if (!takes_log) x = power;
  }
  // One form rounds the shift plus the logarithm, the other x less the shift. This allows for both.
  const T total = takes_log ? T(peak) + log(sum.total()) : sum.total();
  for (T& x : row) x = takes_log ? rounded_once(x - total) : x / total;
}

template <class T>
void softmax(const ops::Softmax& op, Call& call, Numbers<T>& numbers) {
  using Function = ops::Softmax::Function;
  const std::span<const T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), checked_axis(op.axis, call.inputs.rank(0)));
  std::vector<T> y(x.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<T> row = rows.read(x, r);
    op.function == Function::hardmax ? hardmax(row, call) : normalise(row, op.function == Function::log_softmax, call);
    for (int64_t i = 0; i < rows.extent; ++i) y[rows.offset(r, i)] = row[i];
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_rows(ArithmeticKernels<T>& table) {
  table.add(arg_extreme<T>);
  table.add(top_k<T>);
  table.add(cum_sum<T>);
  if constexpr (is_real<T>) table.add(softmax<T>);
}

}  // namespace assay::reference
