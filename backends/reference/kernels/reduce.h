#pragma once

#include <algorithm>

#include "backends/reference/call.h"
#include "engine/ops/reduce.h"

namespace assay::reference {

// Where a maximum or a minimum starts.
template <class T>
T seed(bool of_maximum, DType dtype) {
  if constexpr (is_real<T>) {
    return T(of_maximum ? -infinity : infinity);
  } else {
    return of_maximum ? Integer::lowest(dtype) : Integer::highest(dtype);
  }
}

// The elements first[offset], for each of the offsets.
template <class T>
struct Group {
  Elements<T> first;
  const Ints& offsets;
  DType dtype;

  T extreme(bool is_maximum) const {
    T best = seed<T>(is_maximum, dtype);
    for (const int64_t at : offsets) best = is_maximum ? maximum(best, first[at]) : minimum(best, first[at]);
    return best;
  }

  T product() const {
    // In some order the large factors meet first and overflow, or the small ones vanish. And though small integers
    // multiply exactly in one order, they need not in another.
    T large(1.0);
    if constexpr (is_real<T>) large = rounded_once(large);
    T small = large;
    for (const int64_t at : offsets) {
      T& part = greater(abs(nominal(first[at])), T(1.0)) == Truth::yes ? large : small;
      part = part * first[at];
    }
    return large * small;
  }

  Sum<T> sum(T (*term)(const T&) = [](const T& x) { return x; }) const {
    Sum<T> terms;
    for (const int64_t at : offsets) terms.add(term(first[at]));
    return terms;
  }

  // ONNX defines it as a Mul and a ReduceSum, so the squares may be stored.
  T sum_of_squares() const {
    Sum<T> squares;
    for (const int64_t at : offsets) {
      const T x = first[at];
      squares.add(x, x);
      squares.end_part(dtype);
    }
    return squares.total();
  }

  // The largest finite value, or 0: what keeps exponentials in range.
  T shift() const {
    double peak = -infinity;
    for (const int64_t at : offsets) {
      if (std::isfinite(value_of(first[at]))) peak = std::max(peak, value_of(first[at]));
    }
    return T(std::isfinite(peak) ? peak : 0);
  }

  T log_sum_exp() const {
    const T peak = shift();
    Sum<T> terms;
    for (const int64_t at : offsets) terms.add(exp(first[at] - peak));
    return peak + log(terms.total());
  }
};

template <class T>
T mean_of(const Group<T>& group, Call& call) {
  if (group.offsets.empty()) return undefined<T>();
  const Sum<T> sum = group.sum();
  const T mean = sum.mean(std::ssize(group.offsets));
  if constexpr (!is_real<T>) {
    const Integer rest = sum.total() - mean * Integer{std::ssize(group.offsets), true};
    if (rest.value != 0 && call.takes_alternative(Convention::integer_mean)) return either(mean, mean + sign(rest));
  }
  return mean;
}

template <class T>
T reduce_group(ops::Reduce::Function function, const Group<T>& group, Call& call) {
  using Function = ops::Reduce::Function;
  switch (function) {
    case Function::sum: return group.sum().total();
    case Function::mean: return mean_of(group, call);
    case Function::max: return group.extreme(true);
    case Function::min: return group.extreme(false);
    case Function::prod: return group.product();
    case Function::l1: return group.sum([](const T& x) { return abs(x); }).total();
    case Function::sum_square: return group.sum_of_squares();
    default: break;
  }
  if constexpr (is_real<T>) {
    if (function == Function::l2) return root_of_squares(group.sum_of_squares());
    if (function == Function::log_sum) return log(stored(group.sum().total(), group.dtype));
    return group.log_sum_exp();
  }
  throw std::logic_error("the reference lacks a reduction of integers");
}

template <class T>
void reduce(const ops::Reduce& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Shape& shape = call.inputs.shape(0);
  const Ints strides = row_major_strides(shape);

  Shape group(shape.size(), 1);
  for (const int64_t axis : op.reduced_axes(call.inputs)) group[axis] = shape[axis];
  Ints offsets;
  for_each_index(group, [&](const Ints& index, int64_t /*position*/) { offsets.push_back(offset_of(index, strides)); });

  Results<T> y(call.node.output().size());
  for_each_index(op.kept_shape(call.inputs), [&](const Ints& index, int64_t position) {
    const Elements<T> first = x.subspan(offsets.empty() ? 0 : offset_of(index, strides));
    y[position] = reduce_group(op.function, Group<T>{first, offsets, call.inputs.dtype(0)}, call);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void add_reduce(ArithmeticKernels<T>& table) {
  table.add(reduce<T>);
}

}  // namespace assay::reference
