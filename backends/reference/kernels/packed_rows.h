#pragma once

#include <cstdint>
#include <vector>

#include "engine/tensor/shape.h"

// The inner loop of large matrix products. It is no BLAS, since generated cases and verdicts must not depend on the
// machine, and a backend under test may use that BLAS itself. Every sum is added up in order, with no fused operation.
namespace assay::reference {

// Some columns that lie in one array. The k-th factor of the n-th is first[n * step + offsets[k]].
struct ColumnsInMemory {
  const double* first;
  int64_t count;
  int64_t step;
  const Ints& offsets;
};

class PackedRows {
 public:
  // What stands in the products for each factor of a column. A presence is 1, or 0 for a factor of 0.
  enum class Take { value, magnitude, presence };

  // The dot product of each row with each column.
  struct Sums {
    std::vector<double> items;
    int64_t column_step = 0;

    double at(int64_t row, int64_t column) const { return items[column * column_step + row]; }
  };

  PackedRows(int64_t count, int64_t length);  // Of zeros.

  double& at(int64_t row, int64_t k) { return items_[(row / panel * length_ + k) * panel + row % panel]; }
  Sums times(const ColumnsInMemory& columns, Take take = Take::value) const;

  // So many rows lie side by side.
  static constexpr int64_t panel = 8;

 private:
  int64_t panels_;
  int64_t length_;
  std::vector<double> items_;
};

}  // namespace assay::reference
