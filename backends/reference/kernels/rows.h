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
  std::vector<T> read(Elements<T> tensor, int64_t row) const {
    return gathered<T>(tensor, offset(row, 0), extent, stride);
  }
};

template <class T>
struct Ranked {
  T value;
  Integer index;
  Ints rivals;  // The indices of other elements that may take this place, since the order is too close to call.
};

// Whether `a` ranks before `b` on every right backend, given that it does in the reference.
template <class T>
bool surely_precedes(const T& a, const T& b, bool falls) {
  if (is_certain(a) && is_certain(b)) return true;
  const T& higher = falls ? a : b;
  const T& lower = falls ? b : a;
  return is_certain(higher) && is_nan(higher) ? !may_be_nan(lower) : greater(higher, lower) == Truth::yes;
}

// `order` lists the row's indices, of which the first are those of `ranked`.
template <class T>
void find_rivals(std::vector<Ranked<T>>& ranked, const std::vector<T>& row, const Ints& order, bool falls) {
  const int64_t count = std::ssize(ranked);
  // Each element may take any place between these two.
  Ints first_places(row.size());
  Ints last_places(row.size(), std::ssize(row) - 1);
  for (int64_t place = 0; place < count; ++place) {
    T& value = ranked[place].value;
    for (int64_t other = 0; other < std::ssize(row); ++other) {
      if (other == place) continue;
      const T& rival = row[order[other]];
      if (!surely_precedes(row[order[std::min(place, other)]], row[order[std::max(place, other)]], falls)) {
        // This keeps the value, and takes on the rival's error if that is larger.
        value = (other > place) == falls ? maximum(value, rival) : minimum(value, rival);
      } else if (other > place) {
        ++first_places[other];
        --last_places[place];
      }
    }
  }
  for (int64_t own = 0; own < std::ssize(row); ++own) {
    for (int64_t place = first_places[own]; place <= std::min(last_places[own], count - 1); ++place) {
      if (place != own) ranked[place].rivals.push_back(order[own]);
    }
  }
}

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
  const bool has_nan = std::any_of(row.begin(), row.end(), [](const T& x) { return may_be_nan(x); });
  if (has_nan && call.takes_alternative(Convention::rank_nan)) {
    return std::vector<Ranked<T>>(count, {undefined<T>(), undefined<Integer>()});
  }

  const bool is_exact = std::all_of(row.begin(), row.end(), [](const T& x) { return is_certain(x); });
  std::vector<Ranked<T>> ranked(count);
  for (int64_t place = 0; place < count; ++place) ranked[place] = {row[order[place]], {order[place], true}};
  if (!is_exact) find_rivals(ranked, row, order, falls);
  return ranked;
}

template <class T>
void arg_extreme(const ops::ArgExtreme& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), checked_axis(op.axis, call.inputs.rank(0)));
  const auto index_of = [&](int64_t place) { return op.select_last_index ? rows.extent - 1 - place : place; };
  std::vector<Integer> y(rows.count);
  std::vector<Ints> rivals(rows.count);
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<T> row = rows.read<T>(x, r);
    if (op.select_last_index) std::reverse(row.begin(), row.end());
    Ranked<T> best = std::move(rank(row, 1, op.function == ops::ArgExtreme::Function::max, call)[0]);
    y[r] = {index_of(static_cast<int64_t>(best.index.value)), best.index.defined};
    rivals[r] = std::move(best.rivals);
  }
  call.write(0, std::move(y));
  for (int64_t r = 0; r < rows.count; ++r) {
    for (const int64_t rival : rivals[r]) call.may_also_be(0, r, static_cast<double>(index_of(rival)));
  }
}

// Lets each of the chosen elements take any of their places.
template <class T>
void allow_any_order(std::vector<Ranked<T>>& chosen) {
  Ranked<T> any = chosen[0];
  for (const Ranked<T>& one : chosen) {
    any.value = either(any.value, one.value);
    any.index.defined = any.index.defined && one.index.defined;
    any.rivals.push_back(static_cast<int64_t>(one.index.value));
    any.rivals.insert(any.rivals.end(), one.rivals.begin(), one.rivals.end());
  }
  std::ranges::sort(any.rivals);
  any.rivals.erase(std::unique(any.rivals.begin(), any.rivals.end()), any.rivals.end());
  chosen.assign(chosen.size(), any);
}

// Brings the chosen elements into the order in which a backend listed their indices.
template <class T>
void reorder(std::vector<Ranked<T>>& chosen, const Ints& listed) {
  const auto is_open = [](const Ranked<T>& one) { return !one.index.defined || !one.rivals.empty(); };
  if (std::ranges::any_of(chosen, is_open)) return allow_any_order(chosen);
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
  const Elements<T> x = numbers.read(0);
  const size_t axis = checked_axis(op.axis, call.inputs.rank(0));
  Shape shape = call.inputs.shape(0);
  const Rows rows(shape, axis);
  shape[axis] = call.inputs.integers(op.k)[0];
  const Rows results(shape, axis);
  const bool is_any_order = !op.sorted && results.extent > 1 && call.takes_alternative(Convention::top_k_unsorted);
  const Tensor* observed = is_any_order && call.node.has_output(op.indices) ? call.observed(op.indices) : nullptr;
  const Ints listed = observed != nullptr ? observed->integers() : Ints{};

  Results<T> values(element_count(shape));
  std::vector<Integer> indices(values.size());
  std::map<int64_t, Ints> rivals;
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<Ranked<T>> chosen = rank(rows.read<T>(x, r), results.extent, op.largest, call);
    if (observed != nullptr) reorder(chosen, results.read<int64_t>(listed, r));
    if (observed == nullptr && is_any_order) allow_any_order(chosen);
    for (int64_t i = 0; i < results.extent; ++i) {
      values[results.offset(r, i)] = chosen[i].value;
      indices[results.offset(r, i)] = chosen[i].index;
      if (!chosen[i].rivals.empty()) rivals[results.offset(r, i)] = std::move(chosen[i].rivals);
    }
  }
  numbers.write(op.values, std::move(values));
  call.write(op.indices, std::move(indices));
  for (const auto& [position, others] : rivals) {
    for (const int64_t rival : others) call.may_also_be(op.indices, position, static_cast<double>(rival));
  }
}

template <class T>
bool is_finite(const T& x) {
  return std::isfinite(bounds_of(x).high - bounds_of(x).low);
}

template <class T>
void cum_sum(const ops::CumSum& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), op.summed_axis(call.inputs));
  Results<T> y(x.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    Sum<T> sum;
    for (int64_t i = 0; i < rows.extent; ++i) {
      const int64_t at = rows.offset(r, op.reverse ? rows.extent - 1 - i : i);
      if (!op.exclusive) sum.add(x[at]);
      const T total = sum.total();
      if (op.exclusive) sum.add(x[at]);
      y[at] = op.exclusive && is_finite(x[at]) ? or_formula(total, [&] { return sum.total() - x[at]; }) : total;
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void cum_prod(const ops::CumProd& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), op.summed_axis(call.inputs));
  Results<T> y(x.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    T product(1.0);
    for (int64_t i = 0; i < rows.extent; ++i) {
      const int64_t at = rows.offset(r, op.reverse ? rows.extent - 1 - i : i);
      const T next = product * T(x[at]);
      y[at] = op.exclusive ? product : next;
      product = next;
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void hardmax(std::vector<T>& row, Call& call) {
  const Ranked<T> best = rank(row, 1, true, call)[0];
  const T zero_or_one = either(T{}, T(1.0));
  row.assign(row.size(), best.index.defined ? T{} : undefined<T>());
  if (!best.index.defined) return;
  for (const int64_t rival : best.rivals) row[rival] = zero_or_one;
  row[static_cast<size_t>(best.index.value)] = best.rivals.empty() ? T(1.0) : either(T(1.0), T{});
}

template <class T>
T softmax_weight(const T& x, double peak) {
  return exp(x - T(peak));
}

// Whether the largest element is a finite number on every right backend.
template <class T>
bool has_finite_maximum(const std::vector<T>& row) {
  return std::ranges::all_of(row, [](const T& x) { return bounds_of(x).high < infinity; }) &&
         std::ranges::any_of(row, [](const T& x) { return bounds_of(x).low > -infinity; });
}

// The logarithm of the sum of exp(x - peak). The 1 that the peak adds is kept out, since it would swallow 1e-17.
template <class T>
double log_of_shifted_sum(const std::vector<T>& row, double peak) {
  double further_peaks = -1;
  double others = 0;
  for (const T& x : row) (value_of(x) == peak ? further_peaks : others) += std::exp(value_of(x) - peak);
  return std::log1p(further_peaks + others);
}

template <class T>
void normalise(std::vector<T>& row, bool takes_log, Call& call) {
  double peak = -infinity;
  for (const T& x : row) peak = maximum(peak, value_of(x));
  const bool is_finite = has_finite_maximum(row);
  if (!is_finite && call.takes_alternative(Convention::softmax_non_finite)) {
    return row.assign(row.size(), undefined<T>());
  }
  const std::vector<T> scores = may_use_other_formulas<T>() ? row : std::vector<T>();
  Sum<T> sum;
  for (T& x : row) {
    const T power = softmax_weight(x, peak);
    sum.add(power);
    if (!takes_log) x = power;
  }
  const T log_sum_exp = takes_log || !scores.empty() ? T(peak) + log(sum.total()) : T{};
  // One form rounds the shift plus the logarithm, the other x less the shift. This allows for both.
  const T total = takes_log ? log_sum_exp : sum.total();
  // A backend shifts by its own maximum, so however uncertain the scores are, its weights are numbers from 0 to 1.
  // Rounding may take one a little past that, by less than a step of bf16.
  const Bounds range = takes_log ? Bounds{-infinity, highest_float(DType::f32)} : Bounds{0, 1 + 0x1p-7};
  const double logarithm = takes_log ? log_of_shifted_sum(row, peak) : 0;
  for (size_t i = 0; i < row.size(); ++i) {
    T& x = row[i];
    x = takes_log ? refined(rounded_once(x - total), value_of(x) - peak - logarithm)
                  : or_formula(x / total, [&] { return exp(scores[i] - log_sum_exp); });
    x = is_finite ? known_within(x, range) : either(x, T(undefined<double>()));
  }
}

template <class T>
void softmax(const ops::Softmax& op, Call& call, Numbers<T>& numbers) {
  using Function = ops::Softmax::Function;
  const Elements<T> x = numbers.read(0);
  const Rows rows(call.inputs.shape(0), checked_axis(op.axis, call.inputs.rank(0)));
  Results<T> y(x.size());
  for (int64_t r = 0; r < rows.count; ++r) {
    std::vector<T> row = rows.read<T>(x, r);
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
  table.add(cum_prod<T>);
  if constexpr (is_real<T>) table.add(softmax<T>);
}

}  // namespace assay::reference
