#include "backends/reference/kernels/packed_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace assay::reference {
namespace {

using WholePanel = double __attribute__((vector_size(sizeof(double) * PackedRows::panel)));
using HalfPanel = double __attribute__((vector_size(sizeof(double) * PackedRows::panel / 2)));

// The sums of two vectors of rows with this many columns fill most of AVX2's registers.
constexpr int64_t tile_columns = 5;

struct TileProduct {
  const double* rows;  // A panel.
  const double* tile;  // The columns' k-th factors side by side.
  int64_t length;
  double* sums;
  int64_t column_step;
};

// Writes two vectors of sums for each column: those of one panel's halves, or of two whole panels.
template <class Vector>
[[gnu::always_inline]] inline void multiply_tile(const TileProduct& product) {
  auto [rows, tile, length, sums, column_step] = product;
  const int64_t high_start = sizeof(Vector) == sizeof(HalfPanel) ? PackedRows::panel / 2 : PackedRows::panel * length;
  Vector low[tile_columns] = {};
  Vector high[tile_columns] = {};
  for (int64_t k = 0; k < length; ++k, rows += PackedRows::panel, tile += tile_columns) {
    Vector low_rows;
    Vector high_rows;
    std::memcpy(&low_rows, rows, sizeof(Vector));
    std::memcpy(&high_rows, rows + high_start, sizeof(Vector));
#pragma GCC unroll 5
    for (int64_t n = 0; n < tile_columns; ++n) {
      low[n] += low_rows * tile[n];
      high[n] += high_rows * tile[n];
    }
  }
#pragma GCC unroll 5
  for (int64_t n = 0; n < tile_columns; ++n) {
    const Vector column[2] = {low[n], high[n]};
    std::memcpy(sums + n * column_step, column, sizeof(column));
  }
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void multiply_tile_with_avx2(const TileProduct& product) { multiply_tile<HalfPanel>(product); }
[[gnu::target("avx512f")]] void multiply_tile_with_avx512(const TileProduct& product) {
  multiply_tile<WholePanel>(product);
}
#endif

// Returns how many panels it has done.
int64_t multiply_tile_at_best_speed(const TileProduct& product, [[maybe_unused]] int64_t panels_left) {
#if defined(__x86_64__)
  if (panels_left > 1 && __builtin_cpu_supports("avx512f")) {
    multiply_tile_with_avx512(product);
    return 2;
  }
  if (__builtin_cpu_supports("avx2")) {
    multiply_tile_with_avx2(product);
    return 1;
  }
#endif
  multiply_tile<HalfPanel>(product);
  return 1;
}

// The last column stands in for any that are missing.
template <class Convert>
void fill_tile(std::vector<double>& tile, const ColumnsInMemory& columns, int64_t first, Convert convert) {
  std::array<const double*, tile_columns> sources{};
  for (int64_t n = 0; n < tile_columns; ++n)
    sources[n] = columns.first + std::min(first + n, columns.count - 1) * columns.step;
  double* next = tile.data();
  for (const int64_t offset : columns.offsets) {
#pragma GCC unroll 5
    for (const double* source : sources) *next++ = convert(source[offset]);
  }
}

}  // namespace

PackedRows::PackedRows(int64_t count, int64_t length)
    : panels_((count + panel - 1) / panel), length_(length), items_(panels_ * panel * length) {}

PackedRows::Sums PackedRows::times(const ColumnsInMemory& columns, Take take) const {
  Sums sums{std::vector<double>((columns.count + tile_columns) * panels_ * panel), panels_ * panel};
  std::vector<double> tile(length_ * tile_columns);
  for (int64_t first = 0; first < columns.count; first += tile_columns) {
    switch (take) {
      case Take::value: fill_tile(tile, columns, first, [](double x) { return x; }); break;
      case Take::magnitude: fill_tile(tile, columns, first, [](double x) { return std::abs(x); }); break;
      case Take::presence: fill_tile(tile, columns, first, [](double x) { return x != 0 ? 1.0 : 0.0; }); break;
    }
    for (int64_t p = 0; p < panels_;) {
      p += multiply_tile_at_best_speed({items_.data() + p * panel * length_, tile.data(), length_,
                                        sums.items.data() + first * sums.column_step + p * panel, sums.column_step},
                                       panels_ - p);
    }
  }
  return sums;
}

}  // namespace assay::reference
