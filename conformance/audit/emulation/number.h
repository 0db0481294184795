#pragma once

#include <vector>

#include "backends/reference/call.h"
#include "backends/reference/number.h"
#include "conformance/audit/emulation/style.h"

// A number type for the reference's kernels that really rounds, after every operation.
namespace assay::reference {

struct Emulated {
  double value = 0;

  Emulated() = default;
  explicit Emulated(double exact) : value(exact) {}
};

// A call's tensors as such numbers. While it lives, this thread's arithmetic has its style.
class Emulation final : public Numbers<Emulated> {
 public:
  Emulation(const audit::Style& style, Call& call);

  std::span<const Emulated> read(size_t input) override;
  void write(size_t output, std::vector<Emulated> values) override;

 private:
  Call& call_;
  std::vector<std::vector<Emulated>> inputs_;
};

Emulated operator+(Emulated a, Emulated b);
Emulated operator*(Emulated a, Emulated b);
Emulated operator/(Emulated a, Emulated b);
inline Emulated operator-(Emulated x) { return Emulated(-x.value); }
inline Emulated operator-(Emulated a, Emulated b) { return a + -b; }

Emulated divided(Emulated a, Emulated b);
template <>
bool may_use_other_formulas<Emulated>();
Emulated less_accurate(Emulated usual, Emulated other);
Emulated transformed(Emulated x, double size);
Emulated exp(Emulated x);
Emulated sqrt(Emulated x);
Emulated tanh(Emulated x);
Emulated sigmoid(Emulated x);
Emulated softplus(Emulated x);
Emulated log(Emulated x);
Emulated erf(Emulated x);
Emulated sin(Emulated x);
Emulated cos(Emulated x);
Emulated tan(Emulated x);
Emulated asin(Emulated x);
Emulated acos(Emulated x);
Emulated atan(Emulated x);
Emulated sinh(Emulated x);
Emulated cosh(Emulated x);
Emulated asinh(Emulated x);
Emulated acosh(Emulated x);
Emulated atanh(Emulated x);
Emulated log1p(Emulated x);
Emulated expm1(Emulated x);
Emulated pow(Emulated x, Emulated y);
Emulated fmod(Emulated a, Emulated b);
Emulated round_half_even(Emulated x);
Emulated maximum(Emulated a, Emulated b);
Emulated rounded_once(Emulated x);
Emulated stored(Emulated x, DType dtype);

inline Emulated abs(Emulated x) { return Emulated(abs(x.value)); }
inline Emulated floor(Emulated x) { return Emulated(floor(x.value)); }
inline Emulated ceil(Emulated x) { return Emulated(ceil(x.value)); }
inline Emulated trunc(Emulated x) { return Emulated(trunc(x.value)); }
inline Emulated sign(Emulated x) { return Emulated(sign(x.value)); }
inline Emulated root_of_squares(Emulated x) { return x.value < 0 ? Emulated() : sqrt(x); }
inline Emulated minimum(Emulated a, Emulated b) { return -maximum(-a, -b); }
inline Emulated relu(Emulated x) { return maximum(x, Emulated()); }
inline Truth greater(Emulated a, Emulated b) { return greater(a.value, b.value); }
inline Truth equal(Emulated a, Emulated b) { return equal(a.value, b.value); }
inline double value_of(Emulated x) { return x.value; }
inline bool is_certain(Emulated /*x*/) { return true; }
inline bool is_nan(Emulated x) { return std::isnan(x.value); }
inline Emulated rounded_from(Emulated x, DType /*dtype*/) { return x; }
inline Emulated give_or_take(Emulated x, double /*radius*/) { return x; }
inline Emulated nominal(Emulated x) { return x; }
template <>
inline Emulated undefined() {
  return Emulated(undefined<double>());
}

template <>
class Sum<Emulated> {
 public:
  struct Term {
    double a;
    double b;
  };

  void add(Emulated term) { add(term, Emulated(1)); }
  void add(Emulated a, Emulated b);
  void scale(double factor);
  void end_part(DType dtype);

  Emulated total() const;
  Emulated mean(int64_t count) const;

 private:
  // Each is added up whenever it is full, so the style's order holds within blocks.
  std::vector<Term> parts_;
  std::vector<Term> open_part_;
};

}  // namespace assay::reference
