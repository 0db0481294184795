#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "engine/tensor/tensor.h"

// The 8-bit, 6-bit and 4-bit floats, and the 4-bit and 2-bit integers. A Tensor holds each element in the low bits of
// a byte. Only files, and the runtimes that read them, have them packed.
namespace assay {

struct LowBitFloat {
  // Which bit patterns are not finite.
  enum class Kind {
    ieee,               // The highest exponent holds the infinities and NaN.
    all_ones_nan,       // No infinity; NaN has every exponent and mantissa bit set.
    negative_zero_nan,  // No infinity, and NaN in place of -0.
    finite,
    power_of_two,  // Only an exponent, so no sign and no zero; 255 is NaN.
  };

  DType dtype;
  Kind kind;
  int mantissa_bits;
  int bias;

  static const LowBitFloat& of(DType dtype);

  double decode(unsigned pattern) const;
  // Rounds to nearest even. What the format lacks becomes the nearest number that it has, and a NaN becomes 0.
  uint8_t encode(double value) const;
  // To the mantissa's width, ties to even, as if the exponent had no upper limit.
  double rounded(double value) const;

  // The patterns from 0 up to this one are the numbers that are not negative, in rising order.
  unsigned highest_pattern() const;
  double highest() const { return decode(highest_pattern()); }
};

// As in ONNX's raw_data: one stream of bits, from the lowest bit of the first byte on. Any type will do.
size_t packed_size(const TensorType& type);
std::string pack(const Tensor& tensor);
// `bytes` must have the packed size.
Tensor unpack(const TensorType& type, std::string_view bytes);

}  // namespace assay
