#pragma once

#include "backends/reference/kernels/unary.h"
#include "engine/ops/elementwise.h"

namespace assay::reference {

// Calls visit(the offset of the element in each input, its position in the output).
template <class Visit>
void for_each_broadcast(const Call& call, Visit visit) {
  const Shape& shape = call.node.output().shape;
  std::vector<Ints> strides(call.inputs.size());
  for (size_t i = 0; i < strides.size(); ++i) strides[i] = broadcast_strides(call.inputs.shape(i), shape);
  Ints offsets(strides.size());
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    for (size_t i = 0; i < strides.size(); ++i) offsets[i] = offset_of(index, strides[i]);
    visit(static_cast<const Ints&>(offsets), position);
  });
}

// ONNX says neither how to round a negative power, nor what becomes of one that the type cannot hold: repeated
// multiplication wraps, and C's pow() does not.
inline Integer integer_power(Integer base, Integer exponent, DType dtype) {
  const bool is_unit = abs(base).value == 1;
  if (exponent.value < 0 && !is_unit) return undefined<Integer>();
  Integer result{1, base.defined && exponent.defined};
  const Integer::Wide count = is_unit ? exponent.value & 1 : exponent.value;
  for (Integer::Wide i = 0; i < count && result.value != 0; ++i) result = (result * base).within(dtype);
  return result;
}

inline Integer apply_to_integers(const ops::Binary& op, Integer a, Integer b, DType dtype) {
  using Function = ops::Binary::Function;
  const bool defined = a.defined && b.defined;
  switch (op.function) {
    case Function::pow: return integer_power(a, b, dtype);
    case Function::mod: {
      const Integer rest = a - a / b * b;
      return !op.fmod && rest.value != 0 && (rest.value < 0) != (b.value < 0) ? rest + b : rest;
    }
    case Function::bit_shift:
      // As in C, where processors differ.
      if (b.value >= 8 * static_cast<int>(size_of(dtype))) return undefined<Integer>();
      return {op.direction == ops::Binary::Direction::left ? a.value << b.value : a.value >> b.value, defined};
    case Function::bitwise_and:
    case Function::logical_and: return {a.value & b.value, defined};
    case Function::bitwise_or:
    case Function::logical_or: return {a.value | b.value, defined};
    default: return {a.value ^ b.value, defined};
  }
}

template <class T>
T apply(const ops::Binary& op, const T& a, const T& b, DType dtype) {
  using Function = ops::Binary::Function;
  switch (op.function) {
    case Function::add: return a + b;
    case Function::sub: return a - b;
    case Function::mul: return a * b;
    case Function::div: return a / b;
    case Function::prelu: return leaky_relu(a, b);
    default: break;
  }
  if constexpr (is_real<T>) {
    return op.function == Function::pow ? pow(a, b) : fmod(a, b);
  } else {
    return apply_to_integers(op, a, b, dtype);
  }
}

// Exact for whole exponents, and truncated for others. A real exponent invites real arithmetic, which is exact only
// as far as a double holds integers.
template <class T>
void integers_to_real_powers(Call& call, Numbers<T>& numbers) {
  const std::span<const Integer> bases = call.read(0);
  const std::span<const T> exponents = numbers.read(1);
  std::vector<Integer> y(call.node.output().size());
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    const Integer whole = to_integer(exponents[at[1]]);
    y[position] = whole.defined
                      ? integer_power(bases[at[0]], whole, call.inputs.dtype(0))
                      : to_integer(trunc(pow(to_real<T>(bases[at[0]]), exponents[at[1]]))).within(call.inputs.dtype(0));
    if (abs(y[position]).value > Integer::Wide{1} << 53) y[position].defined = false;
  });
  call.write(0, std::move(y));
}

template <class T>
void binary(const ops::Binary& op, Call& call, Numbers<T>& numbers) {
  const DType dtype = call.inputs.dtype(0);
  if constexpr (is_real<T>) {
    if (!is_float(dtype)) return integers_to_real_powers(call, numbers);
  }
  const std::span<const T> a = numbers.read(0);
  const std::span<const T> b = numbers.read(1);
  std::vector<T> y(call.node.output().size());
  for_each_broadcast(call,
                     [&](const Ints& at, int64_t position) { y[position] = apply(op, a[at[0]], b[at[1]], dtype); });
  numbers.write(0, std::move(y));
}

template <class T>
Truth holds(ops::Compare::Function function, const T& a, const T& b) {
  using Function = ops::Compare::Function;
  switch (function) {
    case Function::equal: return equal(a, b);
    case Function::greater: return greater(a, b);
    case Function::less: return greater(b, a);
    case Function::greater_or_equal: return equal(a, b) == Truth::yes ? Truth::yes : greater(a, b);
    default: return holds(Function::greater_or_equal, b, a);
  }
}

template <class T>
void compare(const ops::Compare& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> a = numbers.read(0);
  const std::span<const T> b = numbers.read(1);
  std::vector<Integer> y(call.node.output().size());
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    y[position] = Integer::of(holds(op.function, a[at[0]], b[at[1]]));
  });
  call.write(0, std::move(y));
}

// As a chain of Add layers in any order, each of which stores a sum no larger than that of the magnitudes.
template <class T>
Sum<T> sum_of_tensors(const std::vector<T>& terms, DType dtype) {
  Sum<T> sum;
  double magnitude = 0;
  for (const T& term : terms) {
    sum.add(term);
    magnitude += std::abs(value_of(term));
  }
  if (size_of(dtype) > 2 || !std::isfinite(magnitude)) return sum;
  for (size_t i = 1; i < terms.size(); ++i) sum.add(rounded_from(T(magnitude), dtype) - T(magnitude));
  return sum;
}

template <class T>
T combine(ops::Variadic::Function function, const std::vector<T>& terms, DType dtype) {
  using Function = ops::Variadic::Function;
  if constexpr (is_real<T>) {
    if (function == Function::sum) return sum_of_tensors(terms, dtype).total();
    if (function == Function::mean) return sum_of_tensors(terms, dtype).mean(std::ssize(terms));
  }
  T best = terms[0];
  for (size_t i = 1; i < terms.size(); ++i)
    best = function == Function::max ? maximum(best, terms[i]) : minimum(best, terms[i]);
  return best;
}

template <class T>
void variadic(const ops::Variadic& op, Call& call, Numbers<T>& numbers) {
  std::vector<std::span<const T>> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = numbers.read(i);
  std::vector<T> terms(inputs.size());
  std::vector<T> y(call.node.output().size());
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = inputs[i][at[i]];
    y[position] = combine(op.function, terms, call.inputs.dtype(0));
  });
  numbers.write(0, std::move(y));
}

// It only moves elements, whatever the number type.
inline void where(const ops::Where& op, Call& call) {
  const std::span<const Integer> conditions = call.read(op.condition);
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    const Integer condition = conditions[at[op.condition]];
    const size_t chosen = condition.value != 0 ? op.x : op.y;
    call.copy(0, position, chosen, at[chosen], 1);
    if (!condition.defined) call.leave_undefined(0, position);
  });
}

template <class T>
void clip(const ops::Clip& /*op*/, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(ops::Clip::x);
  const std::span<const T> low = numbers.read(ops::Clip::low);
  const std::span<const T> high = numbers.read(ops::Clip::high);
  std::vector<T> y(x.begin(), x.end());
  for (T& value : y) {
    if (!low.empty()) value = maximum(value, low[0]);
    if (!high.empty()) value = minimum(value, high[0]);
    if constexpr (is_real<T>) {
      const double held = value_of(value);
      if (std::isinf(held) && (held < 0 ? low : high).empty() && call.takes_alternative(Convention::clip_infinity)) {
        value = T(std::copysign(highest_float(call.inputs.dtype(0)), held));
      }
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_elementwise(ArithmeticKernels<T>& table) {
  table.add(binary<T>);
  table.add(compare<T>);
  table.add(variadic<T>);
  table.add(clip<T>);
}

}  // namespace assay::reference
