#include "conformance/oracle/noise.h"

#include <bit>
#include <vector>

#include "conformance/case/random.h"

namespace assay::reference {
namespace {

constexpr int noise_row_bits = 12;
// A row fills one line of the cache.
struct alignas(64) NoiseRow : std::array<float, Budget::lane_count> {};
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

struct NoiseParts {
  const NoiseRow* independent;
  const NoiseRow* equal;
  const NoiseRow* near;
  const NoiseRow* bias;
  float sign;
};

// Unlike a running sum, this vectorises.
template <size_t Count>
[[gnu::always_inline]] inline double sum_in_halves(const std::array<double, Count>& terms) {
  if constexpr (Count == 1) {
    return terms[0];
  } else {
    std::array<double, Count / 2> pairs;
#pragma GCC unroll 8
    for (size_t j = 0; j < Count / 2; ++j) pairs[j] = terms[j] + terms[j + Count / 2];
    return sum_in_halves(pairs);
  }
}

// A quarter of the oracle's time is spent here. Every instruction set gives the same bits.
[[gnu::always_inline]] inline double add_parts(Budget::Lanes& lanes, double size, const NoiseParts& parts,
                                               double worst) {
  const auto [independent, equal, near, bias, sign] = parts;
  const double unit = 1 / worst;
  Budget::Lanes squares;
  for (size_t j = 0; j < Budget::lane_count; ++j) {
    lanes[j] += size * ((*independent)[j] + sign * ((*equal)[j] + (*near)[j]) + (*bias)[j]);
    squares[j] = (lanes[j] * unit) * (lanes[j] * unit);
  }
  return sum_in_halves(squares) / Budget::lane_count;
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] double add_parts_with_avx2(Budget::Lanes& lanes, double size, const NoiseParts& parts,
                                                   double worst) {
  return add_parts(lanes, size, parts, worst);
}
#endif

}  // namespace

void begin_layer(uint64_t seed, uint64_t layer) {
  noise_seed = Random(seed).bits();
  draw_key = tensor_key = mix(seed, layer);
}

uint64_t begin_tensor() { return tensor_key = Random(tensor_key).bits(); }

uint64_t end_element(uint64_t tensor, int64_t position) { return draw_key = Random(tensor + position).bits(); }

// Errors are partly independent, partly equal for equal values, alike for near values, and biased to one side.
double add_noise(Budget::Lanes& lanes, double size, double value, ErrorKind kind, double worst) {
  const uint64_t bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(value)));
  const NoiseParts parts{.independent = &noise_for(plain_noise, ++draw_key),
                         .equal = &noise_for(signed_noise, bits),
                         .near = &noise_for(signed_noise, ~(bits >> 16)),
                         .bias = &noise_for(plain_noise, ~static_cast<uint64_t>(kind)),
                         .sign = value < 0 ? -1.0F : 1.0F};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return add_parts_with_avx2(lanes, size, parts, worst);
#endif
  return add_parts(lanes, size, parts, worst);
}

}  // namespace assay::reference
