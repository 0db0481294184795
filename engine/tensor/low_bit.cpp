#include "engine/tensor/low_bit.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace assay {
namespace {

using FloatKind = LowBitFloat::Kind;

// In the order of DType.
constexpr std::array<LowBitFloat, 8> low_bit_floats{{
    {DType::f8e4m3fn, FloatKind::all_ones_nan, 3, 7},
    {DType::f8e4m3fnuz, FloatKind::negative_zero_nan, 3, 8},
    {DType::f8e5m2, FloatKind::ieee, 2, 15},
    {DType::f8e5m2fnuz, FloatKind::negative_zero_nan, 2, 16},
    {DType::f8e8m0, FloatKind::power_of_two, 0, 127},
    {DType::f6e2m3, FloatKind::finite, 3, 1},
    {DType::f6e3m2, FloatKind::finite, 2, 3},
    {DType::f4e2m1, FloatKind::finite, 1, 1},
}};

unsigned top_bit_of(DType dtype) { return 1U << (bits_of(dtype) - 1); }
unsigned mask_of(DType dtype) { return 2 * top_bit_of(dtype) - 1; }

// Subnormal numbers have that of the smallest normal one.
int exponent_of(const LowBitFloat& format, double value) {
  return std::max(std::ilogb(value), (format.kind == FloatKind::power_of_two ? 0 : 1) - format.bias);
}

}  // namespace

const LowBitFloat& LowBitFloat::of(DType dtype) {
  return low_bit_floats.at(static_cast<size_t>(dtype) - static_cast<size_t>(low_bit_floats[0].dtype));
}

unsigned LowBitFloat::highest_pattern() const {
  const unsigned all_ones = top_bit_of(dtype) - 1;
  switch (kind) {
    case Kind::ieee: return all_ones - (1U << mantissa_bits);
    case Kind::all_ones_nan: return all_ones - 1;
    case Kind::power_of_two: return mask_of(dtype) - 1;
    default: return all_ones;
  }
}

double LowBitFloat::decode(unsigned pattern) const {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (kind == Kind::power_of_two) {
    return pattern > highest_pattern() ? nan : std::ldexp(1.0, static_cast<int>(pattern) - bias);
  }
  const unsigned sign = top_bit_of(dtype);
  if (kind == Kind::negative_zero_nan && pattern == sign) return nan;
  const unsigned magnitude = pattern & (sign - 1);
  const unsigned exponent = magnitude >> mantissa_bits;
  const unsigned mantissa = magnitude & ((1U << mantissa_bits) - 1);
  const unsigned significand = exponent == 0 ? mantissa : mantissa | 1U << mantissa_bits;
  double value = std::ldexp(significand, static_cast<int>(std::max(exponent, 1U)) - bias - mantissa_bits);
  if (magnitude > highest_pattern()) value = mantissa == 0 ? std::numeric_limits<double>::infinity() : nan;
  return (pattern & sign) != 0 ? -value : value;
}

double LowBitFloat::rounded(double value) const {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_place = exponent_of(*this, value) - mantissa_bits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

uint8_t LowBitFloat::encode(double value) const {
  if (kind == Kind::power_of_two) {
    if (std::isnan(value)) return mask_of(dtype);
    return exponent_of(*this, std::min(rounded(std::abs(value)), highest())) + bias;
  }
  const unsigned sign = std::signbit(value) ? top_bit_of(dtype) : 0;
  if (std::isnan(value)) {
    if (kind == Kind::finite) return 0;
    return kind == Kind::negative_zero_nan ? top_bit_of(dtype) : sign | (top_bit_of(dtype) - 1);
  }
  if (std::isinf(value) && kind == Kind::ieee) return sign | (highest_pattern() + 1);
  const double magnitude = std::min(rounded(std::abs(value)), highest());
  if (magnitude == 0) return kind == Kind::negative_zero_nan ? 0 : sign;
  // A normal number's leading 1 adds itself to the exponent field.
  const int exponent = exponent_of(*this, magnitude);
  const auto significand = static_cast<unsigned>(std::ldexp(magnitude, mantissa_bits - exponent));
  return sign | ((static_cast<unsigned>(exponent + bias - 1) << mantissa_bits) + significand);
}

size_t packed_size(const TensorType& type) {
  const size_t bits = bits_of(type.dtype);
  const size_t count = type.size();
  return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

std::string pack(const Tensor& tensor) {
  const int bits = bits_of(tensor.dtype());
  if (bits >= 8) return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()};
  std::string packed;
  packed.reserve(packed_size(tensor.type()));
  const unsigned mask = mask_of(tensor.dtype());
  unsigned pending = 0;
  int pending_bits = 0;
  for (const std::byte element : tensor.bytes()) {
    pending |= (std::to_integer<unsigned>(element) & mask) << pending_bits;
    pending_bits += bits;
    if (pending_bits < 8) continue;
    packed += static_cast<char>(pending & 0xFF);
    pending >>= 8;
    pending_bits -= 8;
  }
  if (pending_bits > 0) packed += static_cast<char>(pending);
  return packed;
}

Tensor unpack(const TensorType& type, std::string_view bytes) {
  const int bits = bits_of(type.dtype);
  if (bits >= 8) return {type, std::as_bytes(std::span(bytes))};
  Tensor tensor(type);
  const unsigned mask = mask_of(type.dtype);
  unsigned pending = 0;
  int pending_bits = 0;
  size_t next = 0;
  for (std::byte& element : tensor.mutable_bytes()) {
    if (pending_bits < bits) {
      pending |= unsigned{static_cast<unsigned char>(bytes.at(next++))} << pending_bits;
      pending_bits += 8;
    }
    element = static_cast<std::byte>(pending & mask);
    pending >>= bits;
    pending_bits -= bits;
  }
  return tensor;
}

}  // namespace assay
