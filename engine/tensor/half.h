#pragma once

#include <cstdint>

namespace assay {

// The 16-bit formats are storage only. Encoding rounds once, to nearest even: going through float would round twice.
uint16_t encode_f16(double value);
uint16_t encode_bf16(double value);
double decode_f16(uint16_t bits);
double decode_bf16(uint16_t bits);

}  // namespace assay
