#include "conformance/case/values.h"
#include "engine/tensor/float_range.h"

#include <algorithm>
#include <array>
#include <limits>

namespace assay {
namespace {

double special_value(DType dtype, Random& random) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double subnormal = dtype == DType::f16 ? 0x1p-22 : dtype == DType::f64 ? 0x1p-1070 : 0x1p-131;
  const std::array choices{-0.0, 0.0, subnormal, -subnormal, infinity, -infinity, std::nan("")};
  return choices[random.between(0, std::ssize(choices) - 1)];
}

double either_sign(double magnitude, Random& random) { return random.between(0, 1) == 0 ? magnitude : -magnitude; }

int64_t between_with_ends(int64_t low, int64_t high, Random& random) {
  const bool is_wide = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) > 64;
  if (is_wide && random.between(0, 15) == 0) return random.between(0, 1) == 0 ? low : high;
  return random.between(low, high);
}

// Storing wraps, so these are the ends of the signed and the unsigned type alike.
int64_t any_integer(DType dtype, Random& random) {
  const uint64_t top_bit = uint64_t{1} << (bits_of(dtype) - 1);
  const std::array<uint64_t, 4> ends{0, UINT64_MAX, top_bit, top_bit - 1};
  return static_cast<int64_t>(random.between(0, 7) == 0 ? ends[random.between(0, 3)] : random.bits());
}

double number_around(const LowBitFloat& format, DType dtype, Random& random) {
  const int64_t top = format.highest_pattern();
  const auto pattern = static_cast<unsigned>(between_with_ends(0, top, random));
  const double number = format.decode(pattern);
  // Past the largest number comes the one that a wider exponent would give.
  const double step =
      pattern < top ? format.decode(pattern + 1) - number : std::ldexp(1.0, std::ilogb(number) - format.mantissa_bits);
  const double tie = number + step / 2;
  // One step of f32 at least, since runtimes narrow f64 by way of that.
  const double nudge = std::ldexp(1.0, std::ilogb(tie) - (dtype == DType::f16 ? 10 : dtype == DType::bf16 ? 7 : 23));
  const double within = number + step * random.unit();
  const double beyond = format.highest() * (1 + 3 * random.unit());
  const std::array choices{number, tie, tie, tie - nudge, tie + nudge, within, within, beyond};
  const double magnitude = choices[random.between(0, std::ssize(choices) - 1)];
  return format.kind == LowBitFloat::Kind::power_of_two ? magnitude : either_sign(magnitude, random);
}

}  // namespace

void scatter_special_values(Tensor& tensor, Random& random) {
  const int64_t count = tensor.size();
  if (!is_float(tensor.dtype()) || count == 0) return;
  const int64_t style = random.between(0, 4);
  if (style < 2) {
    for (int64_t i = 0; i < count; ++i) {
      if (random.between(0, 3) == 0) tensor.set_real(i, special_value(tensor.dtype(), random));
    }
    return;
  }
  // Vector code treats the first, the middle and the last element differently. A run fills whole rows and windows.
  const std::array places{int64_t{0}, random.between(0, count - 1), count - 1};
  const int64_t first = places[random.between(0, style == 2 ? 1 : 2)];
  const double value = special_value(tensor.dtype(), random);
  for (int64_t i = first; i < (style == 2 ? count : first + 1); ++i) tensor.set_real(i, value);
}

void scatter_large_values(Tensor& tensor, double size, Random& random) {
  const int64_t count = tensor.size();
  if (!is_float(tensor.dtype()) || count == 0) return;
  const double most = std::min(4 * size, highest_float(tensor.dtype()));
  const double least = std::min(size, most) / 4;
  // Terms of one sign overflow in any order. With both signs, a sum may be either infinity or a NaN.
  const int64_t sign = random.between(-1, 1);
  const auto enlarge = [&](int64_t position) {
    const double magnitude = least * std::pow(most / least, random.unit());
    tensor.set_real(position, sign == 0 ? either_sign(magnitude, random) : static_cast<double>(sign) * magnitude);
  };
  const int64_t style = random.between(0, 3);
  if (style == 0) return enlarge(random.between(0, count - 1));
  for (int64_t i = 0; i < count; ++i) {
    if (style == 1 || random.between(0, 3) == 0) enlarge(i);
  }
}

int64_t highest_integer(DType dtype) {
  if (dtype == DType::boolean) return 1;
  const int bits = std::min(63, bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0));
  return static_cast<int64_t>((uint64_t{1} << bits) - 1);
}

Values Values::small_terms(int64_t count, int64_t most) {
  const int64_t bound = most / std::max<int64_t>(count, 1);
  return bound > 0 ? whole(-bound, bound)
                   : Values(Kind::sparse, static_cast<double>(most) / static_cast<double>(count));
}

double Values::draw_real(DType dtype, Random& random) const {
  switch (kind_) {
    case Kind::normal: return a_ * random.normal() + b_;
    case Kind::uniform: return a_ + (b_ - a_) * random.unit();
    case Kind::magnitudes: return either_sign(a_ * std::pow(b_ / a_, random.unit()), random);
    case Kind::positive: return a_ * std::pow(b_ / a_, random.unit());
    case Kind::halves: return static_cast<double>(random.between(low_, high_)) / 2;
    case Kind::whole: return static_cast<double>(random.between(low_, high_));
    case Kind::signs: return either_sign(1, random);
    case Kind::sparse: return random.unit() < a_ ? either_sign(1, random) : 0;
    case Kind::around: return number_around(LowBitFloat::of(static_cast<DType>(low_)), dtype, random);
    case Kind::anything: break;
  }
  if (is_low_bit(dtype)) return LowBitFloat::of(dtype).decode(random.between(0, (1 << bits_of(dtype)) - 1));
  return random.between(0, 31) == 0 ? special_value(dtype, random) : 4 * random.normal();
}

int64_t Values::draw_integer(DType dtype, Random& random) const {
  if (dtype == DType::boolean) return random.between(0, 1);
  const bool is_signed = is_signed_integer(dtype);
  switch (kind_) {
    case Kind::anything: return any_integer(dtype, random);
    case Kind::whole: return between_with_ends(is_signed ? low_ : std::max<int64_t>(low_, 0), high_, random);
    case Kind::signs: return random.between(0, 1) == 0 ? 1 : is_signed ? -1 : 0;
    case Kind::magnitudes: return random.between(1, 9) * (is_signed && random.between(0, 1) == 0 ? -1 : 1);
    default: return random.between(is_signed ? -9 : 0, 9);
  }
}

Tensor Values::draw(const TensorType& type, Random& random) const {
  Tensor tensor(type);
  const int64_t count = type.size();
  for (int64_t i = 0; i < count; ++i) {
    if (is_float(type.dtype)) {
      tensor.set_real(i, draw_real(type.dtype, random));
    } else {
      tensor.set_integer(i, draw_integer(type.dtype, random));
    }
  }
  return tensor;
}

}  // namespace assay
