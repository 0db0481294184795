#include "engine/tensor/half.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace assay {
namespace {

constexpr uint16_t sign_bit = 0x8000;

template <int FractionBits>
uint16_t encode(double value) {
  constexpr int exponent_field = (1 << (15 - FractionBits)) - 1;
  constexpr int min_exponent = 1 - exponent_field / 2;
  constexpr int infinity = exponent_field << FractionBits;

  const int sign = std::signbit(value) ? sign_bit : 0;
  if (std::isnan(value)) return sign | infinity | 1 << (FractionBits - 1);
  if (std::isinf(value)) return sign | infinity;

  // A significand that rounds up to the next power of two carries into the exponent field by itself.
  const int exponent = std::max(std::ilogb(value), min_exponent);
  const int significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), FractionBits - exponent)));
  return sign | std::min(((exponent - min_exponent) << FractionBits) + significand, infinity);
}

}  // namespace

uint16_t encode_f16(double value) { return encode<10>(value); }
uint16_t encode_bf16(double value) { return encode<7>(value); }

double decode_f16(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  double magnitude = 0;
  if (exponent == 0x1f) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  } else {
    magnitude = exponent == 0 ? fraction * 0x1p-24 : (fraction + 0x400) * 0x1p-25 * (1U << exponent);
  }
  return (bits & sign_bit) != 0 ? -magnitude : magnitude;
}

double decode_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

}  // namespace assay
