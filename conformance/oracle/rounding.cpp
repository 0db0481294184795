#include "conformance/oracle/rounding.h"

#include <bit>
#include <cfloat>
#include <vector>

#include "backends/reference/call.h"
#include "conformance/case/random.h"

namespace assay::reference {
namespace {

constexpr Precision f32_precision{0x1p-24, FLT_MIN, FLT_MAX, 0x1p24};
// Twice the unit roundoff, since here the reference's own rounding counts too.
constexpr Precision f64_precision{0x1p-52, DBL_MIN, DBL_MAX, 0x1p53};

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

thread_local Arithmetic arithmetic;
thread_local uint64_t noise_seed = 0;
thread_local uint64_t draws = 0;

// The hash is not linear, so that keys which share a row under one seed part under the next.
const NoiseRow& noise_for(const NoiseTable& table, uint64_t key) {
  return table[Random(key + noise_seed).bits() >> (64 - noise_row_bits)];
}

// Unlike a running sum, this vectorises.
template <size_t Count>
double sum_in_halves(const std::array<double, Count>& terms) {
  if constexpr (Count == 1) {
    return terms[0];
  } else {
    std::array<double, Count / 2> pairs;
    for (size_t j = 0; j < pairs.size(); ++j) pairs[j] = terms[j] + terms[j + pairs.size()];
    return sum_in_halves(pairs);
  }
}

}  // namespace

void assume(const Arithmetic& assumed_arithmetic) { arithmetic = assumed_arithmetic; }
const Arithmetic& assumed() { return arithmetic; }
const Precision& precision() { return arithmetic.is_f64 ? f64_precision : f32_precision; }

bool takes_alternative(Convention convention) {
  return arithmetic.call != nullptr && arithmetic.call->takes_alternative(convention);
}

void seed_noise(uint64_t seed) {
  noise_seed = Random(seed).bits();
  draws = 0;
}

Budget lost(double value) {
  Budget result(value);
  result.tolerance = std::numeric_limits<double>::infinity();
  return result;
}

Budget flushable(double value, double smallest_normal) {
  if (std::abs(value) >= smallest_normal) return Budget(value);
  return with_local_error(Budget(value), std::abs(value), ErrorKind::arithmetic);
}

Budget with_local_error(Budget partial, double local, ErrorKind kind) {
  const double worst = partial.tolerance + local;
  if (!(std::abs(partial.value) + worst <= precision().highest)) return lost(partial.value);
  if (worst == 0) return partial;

  // Errors are partly independent, partly equal for equal values, alike for near values, and biased to one side.
  const uint64_t bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(partial.value)));
  const NoiseRow& independent = noise_for(plain_noise, ++draws);
  const NoiseRow& equal = noise_for(signed_noise, bits);
  const NoiseRow& near = noise_for(signed_noise, ~(bits >> 16));
  const NoiseRow& bias = noise_for(plain_noise, ~static_cast<uint64_t>(kind));
  const float sign = partial.value < 0 ? -1 : 1;

  // In units of the worst case, so that the squares neither overflow nor vanish.
  const double unit = 1 / worst;
  Budget::Lanes squares;
  for (size_t j = 0; j < Budget::lane_count; ++j) {
    partial.lanes[j] += local * (independent[j] + sign * (equal[j] + near[j]) + bias[j]);
    squares[j] = (partial.lanes[j] * unit) * (partial.lanes[j] * unit);
  }
  const double mean_square = sum_in_halves(squares) / Budget::lane_count;
  partial.tolerance = mean_square < 1.0 / 16 ? worst * 4 * std::sqrt(mean_square) : worst;
  return partial;
}

}  // namespace assay::reference
