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

// Bits that leave the type are discarded. A right shift fills with the sign bit.
inline Integer shifted(const ops::Binary& op, Integer x, Integer count, DType dtype) {
  const int width = 8 * static_cast<int>(size_of(dtype));
  const bool is_in_range = count.value >= 0 && count.value < width;
  // As in C, where processors differ.
  if (!is_in_range && !op.defines_every_shift) return undefined<Integer>();
  const int places = is_in_range ? static_cast<int>(count.value) : width;
  const bool defined = x.defined && count.defined;
  if (op.direction == ops::Binary::Direction::right) return {x.value >> places, defined};
  const Integer::Wide modulus = Integer::Wide{1} << width;
  const auto kept = static_cast<Integer::Wide>(static_cast<Integer::Bits>(x.value) << places) & (modulus - 1);
  return {kept > Integer::highest(dtype).value ? kept - modulus : kept, defined};
}

// The remainder with the sign of the divisor, also where it is zero.
template <class T>
T floored_remainder(const T& a, const T& b) {
  const T rest = fmod(a, b);
  if (is_nan(rest) && is_certain(rest)) return rest;
  if (equal(rest, T{}) == Truth::yes) return T(std::copysign(0.0, value_of(b)));
  const bool signs_differ = (value_of(rest) < 0) != (value_of(b) < 0);
  const T result = signs_differ ? rest + b : rest;
  const auto has_known_sign = [](const T& x) { return greater(x, T{}) == Truth::yes || greater(T{}, x) == Truth::yes; };
  if (has_known_sign(rest) && has_known_sign(b)) return result;
  // At zero the result jumps by the divisor, but it stays between the two.
  const T candidates = either(result, signs_differ ? rest : rest + b);
  const T between = minimum(maximum(candidates, minimum(b, T{})), maximum(b, T{}));
  // Where subnormals count as 0, one of either sign needs no correction, and may be returned as it is.
  return std::abs(value_of(rest)) < FLT_MIN ? either(between, T(value_of(rest))) : between;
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
    case Function::bit_shift: return shifted(op, a, b, dtype);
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
    case Function::div: return divided(a, b);
    case Function::prelu: return leaky_relu(a, b);
    default: break;
  }
  if constexpr (is_real<T>) {
    if (op.function == Function::pow) return pow(a, b);
    const T rest = op.fmod ? fmod(a, b) : floored_remainder(a, b);
    const double quotient = std::nearbyint((value_of(a) - value_of(rest)) / value_of(b));
    return std::isfinite(quotient) && quotient != 0 ? or_formula(rest, [&] { return a - T(quotient) * b; }) : rest;
  } else {
    return apply_to_integers(op, a, b, dtype).wrapped_to(dtype);
  }
}

// Exact for whole exponents, and truncated for others. A real exponent invites real arithmetic, which is exact only
// as far as a double holds integers.
template <class T>
void integers_to_real_powers(Call& call, Numbers<T>& numbers) {
  const std::span<const Integer> bases = call.read(0);
  const Elements<T> exponents = numbers.read(1);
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
  const Elements<T> a = numbers.read(0);
  const Elements<T> b = numbers.read(1);
  Results<T> y(call.node.output().size());
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    // The oracle knows a square by its operands being one object.
    const T left = a[at[0]];
    const bool is_one_element = a.data() == b.data() && at[0] == at[1];
    y[position] = is_one_element ? apply(op, left, left, dtype) : apply(op, left, b[at[1]], dtype);
  });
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
  const Elements<T> a = numbers.read(0);
  const Elements<T> b = numbers.read(1);
  std::vector<Integer> y(call.node.output().size());
  for_each_broadcast(call, [&](const Ints& at, int64_t position) {
    y[position] = Integer::of(holds(op.function, a[at[0]], b[at[1]]));
    if (!y[position].defined)
      y[position].value = Integer::of(holds(op.function, nominal(a[at[0]]), nominal(b[at[1]]))).value;
  });
  call.write(0, std::move(y));
}

// As a chain of Add layers in any order, each of which stores a sum between that of the negative terms and that of the
// positive ones.
template <class T>
Sum<T> sum_of_tensors(const std::vector<T>& terms, DType dtype) {
  Sum<T> sum;
  for (const T& term : terms) sum.add(term);
  if constexpr (is_real<T>) {
    if (size_of(dtype) > 2) return sum;
    double positive = 0;
    double negative = 0;
    for (const T& term : terms) (value_of(term) > 0 ? positive : negative) += value_of(term);
    for (const double extreme : {positive, negative}) {
      if (extreme == 0 || !std::isfinite(extreme)) continue;
      for (size_t i = 1; i < terms.size(); ++i) sum.add(rounded_from(T(extreme), dtype) - T(extreme));
    }
  }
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
  std::vector<Elements<T>> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = numbers.read(i);
  std::vector<T> terms(inputs.size());
  Results<T> y(call.node.output().size());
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
    const size_t other = chosen == op.x ? op.y : op.x;
    if (!condition.defined) call.may_also_copy(0, position, other, at[other]);
  });
}

// An absent bound of Clip is the type's largest or lowest finite number, which changes only an infinity.
template <class T>
T within_default_bound(const T& x, bool is_upper, Call& call) {
  if constexpr (is_real<T>) {
    const T highest(highest_float(call.inputs.dtype(0)));
    const bool may_exceed = greater(is_upper ? x : -x, highest) != Truth::no;
    if (may_exceed && !call.takes_alternative(Convention::clip_infinity))
      return is_upper ? minimum(x, highest) : maximum(x, -highest);
  }
  return x;
}

template <class T>
void clip(const ops::Clip& /*op*/, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(ops::Clip::x);
  const Elements<T> low = numbers.read(ops::Clip::low);
  const Elements<T> high = numbers.read(ops::Clip::high);
  Results<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const T value = low.empty() ? within_default_bound(x[i], false, call) : maximum(x[i], low[0]);
    y[i] = high.empty() ? within_default_bound(value, true, call) : minimum(value, high[0]);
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
