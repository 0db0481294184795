#include "conformance/audit/emulation/number.h"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "conformance/case/random.h"
#include "conformance/oracle/arithmetic_type.h"
#include "engine/tensor/half.h"

namespace assay::reference {
namespace {

using audit::Style;
using Term = Sum<Emulated>::Term;

thread_local Style style;
thread_local DType arithmetic_type = DType::f32;

double flushed(double x, double smallest_normal) {
  return style.flushes_to_zero && std::abs(x) < smallest_normal ? std::copysign(0, x) : x;
}

double rounding_unit() {
  if (size_of(arithmetic_type) == 2) return arithmetic_type == DType::f16 ? 0x1p-11 : 0x1p-8;
  return arithmetic_type == DType::f64 ? 0x1p-53 : 0x1p-24;
}

double rounded(double x) {
  if (arithmetic_type == DType::f64) return flushed(x, DBL_MIN);
  if (arithmetic_type == DType::f32) return flushed(static_cast<float>(x), FLT_MIN);
  if (arithmetic_type == DType::bf16) return flushed(decode_bf16(encode_bf16(x)), FLT_MIN);
  // It keeps the range of f32, as it must: an overflow on the way to an ordinary result is a fault at every grade.
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return flushed(static_cast<float>(std::ldexp(decode_f16(encode_f16(fraction)), exponent)), FLT_MIN);
}

// The allowances are those of docs/bounds.md, in units of one rounding. Two go to the rounding of the result, and of
// the C library in f64.
Emulated approximately(double exact, double absolute, double relative) {
  if (!std::isfinite(exact) || !std::isfinite(absolute + relative)) return Emulated(exact);
  relative = std::min(relative, 0.5 / rounding_unit());  // A large argument in bf16 reaches this limit.
  const double allowance = std::max(0.0, absolute + (relative - 2) * std::abs(exact));
  return Emulated(rounded(exact + style.function_error * allowance * rounding_unit()));
}

double as_tf32(double x) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(static_cast<float>(x)) + 0x1000) & ~0x1FFFU);
}

double accumulated(double sum, Term term) {
  if (style.accumulates_in_f16) return decode_f16(encode_f16(sum + term.a * term.b));
  return rounded(style.fuses_multiply_add ? std::fma(term.a, term.b, sum) : sum + rounded(term.a * term.b));
}

double sum_in_turn(std::span<const Term> terms, size_t first = 0, size_t step = 1) {
  double sum = 0;
  for (size_t i = first; i < terms.size(); i += step) sum = accumulated(sum, terms[i]);
  return sum;
}

double sum_pairwise(std::span<const Term> terms) {
  if (terms.size() <= 2) return sum_in_turn(terms);
  return rounded(sum_pairwise(terms.first(terms.size() / 2)) + sum_pairwise(terms.subspan(terms.size() / 2)));
}

double sum_of(std::span<const Term> terms) {
  constexpr size_t lanes = 8;
  if (style.order == Style::Order::forward || terms.size() < 2) return sum_in_turn(terms);
  if (style.order == Style::Order::pairwise) return sum_pairwise(terms);
  if (style.order == Style::Order::lanes) {
    double sum = 0;
    for (size_t lane = 0; lane < lanes; ++lane) sum = rounded(sum + sum_in_turn(terms, lane, lanes));
    return sum;
  }
  std::vector<Term> ordered(terms.begin(), terms.end());
  const auto key = [](Term term) { return std::isnan(term.a * term.b) ? infinity : term.a * term.b; };
  if (style.order != Style::Order::backward) std::ranges::sort(ordered, {}, key);
  if (style.order != Style::Order::rising) std::ranges::reverse(ordered);
  return sum_in_turn(ordered);
}

void append(std::vector<Term>& terms, Term term) {
  constexpr size_t block = 128;
  if (terms.size() == block) terms.assign(1, {sum_of(terms), 1});
  if (terms.empty()) terms.reserve(16);
  terms.push_back(term);
}

}  // namespace

Emulation::Emulation(const Style& chosen, Call& call) : call_(call), inputs_(call.values.size()) {
  style = chosen;
  arithmetic_type = is_computed_in_f64(call.node) ? DType::f64 : DType::f32;
  if (style.is_native_16) arithmetic_type = native_16_bit_type(call.node).value_or(arithmetic_type);
}

std::span<const Emulated> Emulation::read(size_t input) {
  if (!call_.inputs.has(input)) return {};
  std::vector<Emulated>& numbers = inputs_[input];
  if (!numbers.empty()) return numbers;
  const DType dtype = call_.inputs.dtype(input);
  for (const double x : call_.values[input].reals()) numbers.emplace_back(is_float(dtype) ? rounded(x) : x);
  return numbers;
}

void Emulation::write(size_t output, std::vector<Emulated> values) {
  if (!call_.node.has_output(output)) return;
  const bool flushes_f16 = style.is_native_16 && call_.node.output(output).dtype == DType::f16;
  for (int64_t i = 0; i < std::ssize(values); ++i)
    call_.outputs[output].set_real(i, flushes_f16 ? flushed(values[i].value, 0x1p-14) : values[i].value);
}

Emulated operator+(Emulated a, Emulated b) { return Emulated(rounded(a.value + b.value)); }
Emulated operator*(Emulated a, Emulated b) { return Emulated(rounded(a.value * b.value)); }

Emulated operator/(Emulated a, Emulated b) {
  const double reciprocal = rounded(1 / b.value);
  const bool has_reciprocal =
      style.multiplies_by_reciprocal && std::abs(reciprocal) >= FLT_MIN && std::isfinite(reciprocal);
  return Emulated(rounded(has_reciprocal ? a.value * reciprocal : a.value / b.value));
}

Emulated divided(Emulated a, Emulated b) {
  return style.function_error == 0 ? a / b : approximately(a.value / b.value, 0, 6);
}

template <>
bool may_use_other_formulas<Emulated>() {
  return style.uses_other_formulas;
}

Emulated less_accurate(Emulated usual, Emulated other) {
  return std::isfinite(other.value) && std::isfinite(usual.value) ? other : usual;
}

// With errors of the size that Winograd's F(4x4, 3x3) has.
Emulated transformed(Emulated x, double size) {
  const double share = 2 * Random(std::bit_cast<uint64_t>(x.value)).unit() - 1;
  return Emulated(rounded(x.value + share * size * 512 * std::min(rounding_unit(), 0x1p-24)));
}

Emulated exp(Emulated x) { return approximately(exp(x.value), 0, 8 + 2 * abs(x.value)); }
Emulated sqrt(Emulated x) { return approximately(sqrt(x.value), 0, 6); }
Emulated softplus(Emulated x) { return approximately(softplus(x.value), 8, 8); }
Emulated log(Emulated x) { return approximately(log(x.value), 8, 8); }
Emulated erf(Emulated x) { return approximately(erf(x.value), 16, 0); }
Emulated sin(Emulated x) { return approximately(sin(x.value), 8 + 2 * abs(x.value), 0); }
Emulated cos(Emulated x) { return approximately(cos(x.value), 8 + 2 * abs(x.value), 0); }
Emulated tan(Emulated x) { return sin(x) / cos(x); }
Emulated asin(Emulated x) { return approximately(asin(x.value), 8, 10); }
Emulated acos(Emulated x) { return approximately(acos(x.value), 8, 10); }
Emulated atan(Emulated x) { return approximately(atan(x.value), 8, 10); }
Emulated sinh(Emulated x) { return approximately(sinh(x.value), 10 + 2 * abs(x.value), 10 + 2 * abs(x.value)); }
Emulated cosh(Emulated x) { return approximately(cosh(x.value), 10 + 2 * abs(x.value), 10 + 2 * abs(x.value)); }
Emulated asinh(Emulated x) { return approximately(asinh(x.value), 16, 16); }
Emulated acosh(Emulated x) { return approximately(acosh(x.value), 16, 16); }
Emulated atanh(Emulated x) { return approximately(atanh(x.value), 16, 16); }
Emulated log1p(Emulated x) { return approximately(log1p(x.value), 0, 16); }
Emulated expm1(Emulated x) { return approximately(expm1(x.value), 0, 31 + 2 * std::fmax(x.value, 0)); }
Emulated fmod(Emulated a, Emulated b) { return Emulated(rounded(fmod(a.value, b.value))); }

Emulated sigmoid(Emulated x) {
  return style.divides_exponentials ? exp(x) / (Emulated(1) + exp(x)) : approximately(sigmoid(x.value), 8, 0);
}

Emulated tanh(Emulated x) {
  if (!style.divides_exponentials) return approximately(tanh(x.value), 16, 0);
  return (exp(x + x) - Emulated(1)) / (exp(x + x) + Emulated(1));
}

Emulated pow(Emulated x, Emulated y) {
  return approximately(pow(x.value, y.value), 0, 32 + abs(y.value) * (8 + 11 * abs(log(abs(x.value)))));
}

Emulated round_half_even(Emulated x) {
  if (style.rounding == Style::Rounding::half_even) return Emulated(round_half_even(x.value));
  return Emulated(style.rounding == Style::Rounding::half_away ? std::round(x.value) : trunc(x.value));
}

Emulated maximum(Emulated a, Emulated b) {
  return style.drops_nan && is_nan(a) ? b : Emulated(maximum(a.value, b.value));
}

Emulated rounded_once(Emulated x) { return Emulated(rounded(x.value)); }

Emulated stored(Emulated x, DType dtype) {
  if (!style.stores_intermediates) return x;
  if (dtype == DType::f16) return Emulated(decode_f16(encode_f16(x.value)));
  return dtype == DType::bf16 ? Emulated(decode_bf16(encode_bf16(x.value))) : x;
}

void Sum<Emulated>::add(Emulated a, Emulated b) {
  append(open_part_, style.has_tf32_operands ? Term{as_tf32(a.value), as_tf32(b.value)} : Term{a.value, b.value});
}

void Sum<Emulated>::scale(double factor) {
  if (factor == 1) return;
  if (!style.scales_each_term) {
    open_part_.assign(1, {total().value, 1});
    parts_.clear();
  }
  for (std::vector<Term>* terms : {&parts_, &open_part_}) {
    for (Term& term : *terms) term.a = rounded(term.a * factor);
  }
}

void Sum<Emulated>::end_part(DType dtype) {
  if (!style.stores_intermediates) return;
  append(parts_, {stored(Emulated(sum_of(open_part_)), dtype).value, 1});
  open_part_.clear();
}

Emulated Sum<Emulated>::total() const { return Emulated(rounded(sum_of(parts_) + sum_of(open_part_))); }

Emulated Sum<Emulated>::mean(int64_t count) const {
  const Emulated divisor(static_cast<double>(count));
  if (!style.scales_each_term || count == 0) return total() / divisor;
  Sum scaled = *this;
  scaled.scale((Emulated(1) / divisor).value);
  return scaled.total();
}

}  // namespace assay::reference
