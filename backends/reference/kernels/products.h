#pragma once

#include <algorithm>
#include <optional>

#include "backends/reference/kernels/packed_rows.h"
#include "backends/reference/number.h"

// The dot products of several rows with several columns, for matrix products and convolutions.
namespace assay::reference {

// Some columns among Factors. Each consists of pieces, such as the taps of a filter: the n-th column has one at
// first + n * step + piece for each of `pieces`.
struct Columns {
  int64_t first;
  int64_t count;
  int64_t step;
  int64_t piece_length;
  std::span<const int64_t> pieces = one_piece;

  static constexpr int64_t one_piece[] = {0};

  int64_t length() const { return std::ssize(pieces) * piece_length; }
  int64_t start(int64_t n) const { return first + n * step; }
  // Of each factor from its column's start.
  Ints offsets() const {
    Ints all;
    all.reserve(length());
    for (const int64_t piece : pieces) {
      for (int64_t k = 0; k < piece_length; ++k) all.push_back(piece + k);
    }
    return all;
  }
};

// How many rows of this length are worth holding at once.
inline int64_t rows_at_once(int64_t length) { return std::clamp<int64_t>((1 << 16) / (length + 1) / 8 * 8, 1, 64); }

// A number type may specialise this, to work out many sums at once. They must be what adding term by term gives.
template <class T>
class DenseProducts {
 public:
  DenseProducts(std::span<const T> /*rows*/, int64_t /*row_count*/, const Factors<T>& /*b*/, const Columns& /*all*/) {}
  void multiply(const Columns& /*some*/) {}
  // Of the latest multiply(), into a sum that is still empty. False if it has to be added term by term.
  bool read(int64_t /*row*/, int64_t /*column*/, Sum<T>& /*sum*/) const { return false; }
};

template <>
class DenseProducts<double> {
 public:
  DenseProducts(std::span<const double> rows, int64_t row_count, const Factors<double>& b, const Columns& all)
      : b_(b), offsets_(all.offsets()), rows_(row_count, all.length()) {
    for (int64_t row = 0, length = all.length(); row < row_count; ++row) {
      for (int64_t k = 0; k < length; ++k) rows_.at(row, k) = rows[row * length + k];
    }
  }

  void multiply(const Columns& some) {
    sums_ = rows_.times({b_.items.data() + some.first, some.count, some.step, offsets_});
  }

  bool read(int64_t row, int64_t column, Sum<double>& sum) const {
    sum.add(sums_.at(row, column));
    return true;
  }

 private:
  const Factors<double>& b_;
  Ints offsets_;
  PackedRows rows_;
  PackedRows::Sums sums_;
};

// Calls visit(row, column, sum) for each dot product. `rows` holds one row after the other.
template <class T, class Visit>
void for_each_product(std::span<const T> rows, int64_t row_count, const Factors<T>& b, const Columns& columns,
                      Visit visit) {
  constexpr int64_t columns_at_once = 80;
  const int64_t length = columns.length();
  std::optional<DenseProducts<T>> dense;
  if (columns.count >= 5 && length >= 8) dense.emplace(rows, row_count, b, columns);
  for (int64_t first = 0; first < columns.count; first += columns_at_once) {
    Columns some = columns;
    some.first = columns.start(first);
    some.count = std::min(columns_at_once, columns.count - first);
    if (dense) dense->multiply(some);
    for (int64_t row = 0; row < row_count; ++row) {
      for (int64_t n = 0; n < some.count; ++n) {
        Sum<T> sum;
        const bool is_done = dense && dense->read(row, n, sum);
        for (int64_t p = 0; !is_done && p < std::ssize(some.pieces); ++p) {
          add_products(sum, rows.subspan(row * length + p * some.piece_length, some.piece_length), b,
                       some.start(n) + some.pieces[p]);
        }
        visit(row, first + n, sum);
      }
    }
  }
}

// The same for any number of rows. append_row(to, row) appends the elements of one.
template <class T, class AppendRow, class Visit>
void multiply_rows(int64_t row_count, AppendRow append_row, const Factors<T>& b, const Columns& columns, Visit visit) {
  const int64_t most = rows_at_once(columns.length());
  std::vector<T> rows;
  rows.reserve(std::min(most, row_count) * columns.length());
  for (int64_t first = 0; first < row_count; first += most) {
    const int64_t count = std::min(most, row_count - first);
    rows.clear();
    for (int64_t row = first; row < first + count; ++row) append_row(rows, row);
    for_each_product<T>(rows, count, b, columns,
                        [&](int64_t row, int64_t column, Sum<T>& sum) { visit(first + row, column, sum); });
  }
}

}  // namespace assay::reference
