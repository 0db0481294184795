#include "conformance/oracle/noise.h"

#include <bit>
#include <vector>

#include "conformance/case/random.h"

namespace assay::reference {
namespace {

constexpr int noise_row_bits = 12;
using NoiseRow = std::array<float, Budget::lane_count>;
using NoiseTable = std::vector<NoiseRow>;

NoiseTable draw_noise(uint64_t seed) {
  Random random(seed);
  NoiseTable rows(size_t{1} << noise_row_bits);
  for (NoiseRow& row : rows) {
    for (float& lane : row) lane = static_cast<float>(random.normal());
  }
  return rows;
}

// Parts that take the value's sign have rows of their own. Shared ones could cancel, and leave no budget at all.
const NoiseTable plain_noise = draw_noise(0);
const NoiseTable signed_noise = draw_noise(1);

thread_local uint64_t noise_seed = 0;
thread_local uint64_t tensor_key = 0;
thread_local uint64_t draw_key = 0;

// The hash is not linear, so that keys which share a row under one seed part under the next.
const NoiseRow& noise_for(const NoiseTable& table, uint64_t key) {
  return table[Random(key + noise_seed).bits() >> (64 - noise_row_bits)];
}

}  // namespace

void begin_layer(uint64_t seed, uint64_t layer) {
  noise_seed = Random(seed).bits();
  draw_key = tensor_key = mix(seed, layer);
}

uint64_t begin_tensor() { return tensor_key = Random(tensor_key).bits(); }

uint64_t end_element(uint64_t tensor, int64_t position) { return draw_key = Random(tensor + position).bits(); }

// Errors are partly independent, partly equal for equal values, alike for near values, and biased to one side.
void add_noise(Budget::Lanes& lanes, double size, double value, ErrorKind kind) {
  const uint64_t bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(value)));
  const NoiseRow& independent = noise_for(plain_noise, ++draw_key);
  const NoiseRow& equal = noise_for(signed_noise, bits);
  const NoiseRow& near = noise_for(signed_noise, ~(bits >> 16));
  const NoiseRow& bias = noise_for(plain_noise, ~static_cast<uint64_t>(kind));
  const float sign = value < 0 ? -1 : 1;
  for (size_t j = 0; j < Budget::lane_count; ++j)
    lanes[j] += size * (independent[j] + sign * (equal[j] + near[j]) + bias[j]);
}

}  // namespace assay::reference
