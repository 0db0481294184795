#include "conformance/oracle/budget_products.h"

#include <numeric>

#include "conformance/oracle/rounding.h"

namespace assay::reference {
namespace {

constexpr int64_t lanes_per_row = Budget::lane_count;

// A long sum's own error is up to half as many roundings of its terms' magnitudes as it has terms. A column that is
// off by a sixteenth of that, as dequantized weights are, is cheaper to add to it than to follow lane by lane.
bool is_nearly_exact(const Factors<Budget>::Summary& column, int64_t length) {
  return column.relative_tolerance <= static_cast<double>(length) / 32 * precision().unit &&
         (column.relative_tolerance == 0 || !assumed().is_16_bit());
}

}  // namespace

DenseProducts<Budget>::DenseProducts(std::span<const Budget> rows, int64_t row_count, const Factors<Budget>& b,
                                     const Columns& all)
    : elements_(rows),
      b_(b),
      offsets_(all.offsets()),
      row_count_(row_count),
      length_(all.length()),
      has_inexact_rows_(!std::ranges::all_of(rows, [](const Budget& x) { return is_certain(x); })),
      rows_(row_count),
      signed_rows_(has_inexact_rows_ ? row_count * (1 + lanes_per_row) : row_count, length_),
      unsigned_rows_(has_inexact_rows_ ? 2 * row_count : row_count, length_) {
  const double unusual_size = Sum<Budget>::unusual_size();
  for (int64_t m = 0; m < row_count; ++m) {
    Row& row = rows_[m];
    for (int64_t k = 0; k < length_ && row.is_usual; ++k) {
      const Budget& x = rows[m * length_ + k];
      row.is_usual = std::abs(x.value) + x.tolerance < unusual_size;
      row.is_whole = row.is_whole && Sum<Budget>::is_whole(x.value);
      row.is_never_negative = row.is_never_negative && is_never_negative(x);
      row.terms += Sum<Budget>::is_exact_zero(x) ? 0 : 1;
      signed_rows_.at(m, k) = x.value;
      unsigned_rows_.at(m, k) = std::abs(x.value);
      if (x.tolerance == 0 || !row.is_usual) continue;
      unsigned_rows_.at(row_count + m, k) = x.tolerance;
      for (int64_t j = 0; j < lanes_per_row; ++j) signed_rows_.at(row_count + m * lanes_per_row + j, k) = x.lanes[j];
    }
  }
}

void DenseProducts<Budget>::multiply(const Columns& some) {
  columns_.assign(some.count, {});
  int64_t traced = 0;
  bool needs_counts = false;
  for (int64_t n = 0; n < some.count; ++n) {
    Column& column = columns_[n];
    for (const int64_t piece : some.pieces) column.add(b_.summary_at(some.start(n) + piece));
    if (column.is_finite && !is_nearly_exact(column, length_)) column.traced = traced++;
    needs_counts = needs_counts || column.has_zero;
  }
  const ColumnsInMemory values{b_.values.data() + some.first, some.count, some.step, offsets_};
  signed_sums_ = signed_rows_.times(values);
  unsigned_sums_ = unsigned_rows_.times(values, PackedRows::Take::magnitude);
  if (needs_counts && !present_rows_) {
    present_rows_.emplace(row_count_, length_);
    for (int64_t m = 0; m < row_count_; ++m) {
      for (int64_t k = 0; k < length_; ++k)
        present_rows_->at(m, k) = Sum<Budget>::is_exact_zero(elements_[m * length_ + k]) ? 0 : 1;
    }
  }
  if (needs_counts) counts_ = present_rows_->times(values, PackedRows::Take::presence);
  if (traced > 0) trace_columns(some, traced);
}

void DenseProducts<Budget>::trace_columns(const Columns& some, int64_t count) {
  if (plain_rows_.empty()) {
    for (const Budget& x : elements_) plain_rows_.push_back(x.value);
    for (const Budget& x : elements_) plain_rows_.push_back(x.tolerance);
  }
  PackedRows lanes(count * lanes_per_row, length_);
  PackedRows tolerances(count, length_);
  for (int64_t n = 0; n < some.count; ++n) {
    Column& column = columns_[n];
    if (column.traced < 0) continue;
    column.is_never_negative = true;
    int64_t k = 0;
    for (const int64_t piece : some.pieces) {
      const int64_t first = b_.source_position(some.start(n) + piece);
      for (int64_t i = 0; i < some.piece_length; ++i, ++k) {
        const Budget x = b_.source[first + i * b_.column_count];
        column.is_never_negative = column.is_never_negative && is_never_negative(x);
        if (x.tolerance == 0) continue;
        if (x.value == 0) column.has_zero = false;  // It may be other than 0, and then all the terms count.
        tolerances.at(column.traced, k) = x.tolerance;
        for (int64_t j = 0; j < lanes_per_row; ++j) lanes.at(column.traced * lanes_per_row + j, k) = x.lanes[j];
      }
    }
  }
  Ints in_order(length_);
  std::iota(in_order.begin(), in_order.end(), 0);
  column_lanes_ = lanes.times({plain_rows_.data(), row_count_, length_, in_order});
  column_tolerances_ =
      tolerances.times({plain_rows_.data(), 2 * row_count_, length_, in_order}, PackedRows::Take::magnitude);
}

bool DenseProducts<Budget>::read(int64_t row, int64_t column, Sum<Budget>& sum) const {
  const Row& a = rows_[row];
  const Column& b = columns_[column];
  if (!a.is_usual || !b.is_finite) return false;
  const double magnitude = unsigned_sums_.at(row, column);
  double inherited = has_inexact_rows_ ? unsigned_sums_.at(row_count_ + row, column) : 0;
  const bool is_traced = b.traced >= 0;
  const double extra =
      is_traced ? column_tolerances_.at(b.traced, row_count_ + row) : b.relative_tolerance * (magnitude + inherited);
  if (is_traced) inherited += column_tolerances_.at(b.traced, row);
  if (!(magnitude + inherited + extra < sum.unusual_size_)) return false;

  sum.value_ = signed_sums_.at(row, column);
  sum.magnitude_ = magnitude;
  sum.inherited_ = inherited;
  sum.extra_ = extra;
  sum.count_ = b.has_zero ? static_cast<int64_t>(counts_.at(row, column)) : a.terms;
  sum.all_whole_ = a.is_whole && b.is_whole;
  sum.is_never_negative_ = a.is_never_negative && b.is_never_negative;
  for (int64_t j = 0; j < lanes_per_row && has_inexact_rows_; ++j)
    sum.lanes_[j] = signed_sums_.at(row_count_ + row * lanes_per_row + j, column);
  for (int64_t j = 0; j < lanes_per_row && is_traced; ++j)
    sum.lanes_[j] += column_lanes_.at(b.traced * lanes_per_row + j, row);
  return true;
}

}  // namespace assay::reference
