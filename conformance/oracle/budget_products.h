#pragma once

#include "backends/reference/kernels/products.h"
#include "conformance/oracle/budget_sum.h"

namespace assay::reference {

// A sum of budgets needs the sums of the values, of their magnitudes, of the tolerances and of each lane. For many
// rows and columns, each of those is a matrix product of plain numbers.
template <>
class DenseProducts<Budget> {
 public:
  DenseProducts(std::span<const Budget> rows, int64_t row_count, const Factors<Budget>& b, const Columns& all);
  void multiply(const Columns& some);
  bool read(int64_t row, int64_t column, Sum<Budget>& sum) const;

 private:
  struct Row {
    int64_t terms = 0;  // Those that may be other than 0.
    bool is_usual = true;
    bool is_whole = true;
    bool is_never_negative = true;
  };

  struct Column : Factors<Budget>::Summary {
    int64_t traced = -1;  // Its place among the columns whose errors are followed lane by lane.
  };

  void trace_columns(const Columns& some, int64_t count);

  std::span<const Budget> elements_;
  const Factors<Budget>& b_;
  Ints offsets_;
  int64_t row_count_;
  int64_t length_;
  bool has_inexact_rows_;
  std::vector<Row> rows_;
  std::vector<Column> columns_;

  PackedRows signed_rows_;    // The values, and then the lanes of each row.
  PackedRows unsigned_rows_;  // The magnitudes, and then the tolerances.
  std::optional<PackedRows> present_rows_;
  PackedRows::Sums signed_sums_;
  PackedRows::Sums unsigned_sums_;
  PackedRows::Sums counts_;

  // For traced columns the roles are exchanged: they are packed, and the rows are plain.
  std::vector<double> plain_rows_;  // The values, and then the tolerances.
  PackedRows::Sums column_lanes_;
  PackedRows::Sums column_tolerances_;
};

}  // namespace assay::reference
