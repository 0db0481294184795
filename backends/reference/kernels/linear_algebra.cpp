#include "backends/reference/kernels/linear_algebra.h"

#include <algorithm>

namespace assay::reference {
namespace {

// Gaussian elimination with partial pivoting, on a matrix with the identity beside it.
class Elimination {
 public:
  double determinant = 1;
  double largest_entry = 0;   // Of the matrix, at any step.
  double log_magnitudes = 0;  // The sum of |log |pivot||.

  Elimination(const std::vector<double>& matrix, int64_t n) : n_(n), rows_(n, std::vector<double>(2 * n)) {
    for (int64_t i = 0; i < n; ++i) {
      std::copy_n(matrix.begin() + i * n, n, rows_[i].begin());
      rows_[i][n + i] = 1;
    }
    for (const double entry : matrix) largest_entry = maximum(largest_entry, std::abs(entry));
    for (int64_t k = 0; k < n && determinant != 0; ++k) eliminate(k);
  }

  // Only if the determinant is not 0.
  double inverse(int64_t i, int64_t j) const { return rows_[i][n_ + j] / rows_[i][i]; }

 private:
  void eliminate(int64_t k) {
    const auto magnitude = [k](const std::vector<double>& row) { return std::abs(row[k]); };
    const auto best = std::ranges::max_element(rows_.begin() + k, rows_.end(), {}, magnitude);
    if (best != rows_.begin() + k) determinant = -determinant;
    best->swap(rows_[k]);
    const double pivot = rows_[k][k];
    determinant *= pivot;
    if (pivot == 0) return;
    log_magnitudes += std::abs(std::log(std::abs(pivot)));
    for (int64_t j = k; j < n_; ++j) largest_entry = maximum(largest_entry, std::abs(rows_[k][j]));
    for (int64_t i = 0; i < n_; ++i) {
      const double factor = rows_[i][k] / pivot;
      for (int64_t j = k; i != k && j < 2 * n_; ++j) rows_[i][j] -= factor * rows_[k][j];
    }
  }

  int64_t n_;
  std::vector<std::vector<double>> rows_;
};

}  // namespace

// An LU factorization is the exact one of a matrix whose entries are each off by about n roundings of the largest entry
// that occurs, and by twice that with other pivots. Two bounds hold for what that does to the determinant: one by the
// inverse, and Hadamard's by the lengths of the rows, which also serves a singular matrix.
Determinant determinant(const std::vector<double>& matrix, const std::vector<double>& radii, int64_t n, double unit) {
  const Elimination lu(matrix, n);
  const double backward = 2 * static_cast<double>(n) * unit * lu.largest_entry;
  double sensitivity = 0;
  double volume = 1;
  double growth = 0;
  for (int64_t i = 0; i < n; ++i) {
    double length = 0;
    double shift = 0;
    for (int64_t j = 0; j < n; ++j) {
      const double radius = backward + radii[i * n + j];
      length = std::hypot(length, matrix[i * n + j]);
      shift = std::hypot(shift, radius);
      if (lu.determinant != 0) sensitivity += std::abs(lu.inverse(j, i)) * radius;
    }
    growth = growth * (length + shift) + volume * shift;
    volume *= length;
  }
  const double size = std::abs(lu.determinant);
  const double inherited = size == 0 ? growth : std::fmin(growth, size * std::expm1(sensitivity));
  // NumPy multiplies the pivots by adding their logarithms.
  return {lu.determinant, inherited + size * unit * (static_cast<double>(n) + 2 * lu.log_magnitudes)};
}

EinsumWalk::EinsumWalk(const ops::Einsum& op, const Operands& inputs) {
  const ops::Einsum::Labels labels = op.resolve(inputs);
  summed = labels.shape_of(labels.summed);
  const auto is_private = [&](int64_t label) {
    const auto has_label = [&](const Ints& axes) { return std::ranges::count(axes, label) > 0; };
    return has_label(labels.summed) && std::ranges::count_if(labels.inputs, has_label) == 1;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs.shape(i);
    const Ints strides = row_major_strides(shape);
    // A repeated label walks a diagonal, and an axis that broadcasts stands still.
    Ints by_label(labels.extents.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      by_label[labels.inputs[i][axis]] += shape[axis] == 1 ? 0 : strides[axis];
    const auto pick = [&](Ints picked) {
      for (int64_t& label : picked) label = by_label[label];
      return picked;
    };
    output_strides.push_back(pick(labels.output));
    summed_strides.push_back(pick(labels.summed));
    if (i >= 2) ++intermediates;
    if (inputs.size() > 1 && std::ranges::any_of(labels.inputs[i], is_private)) ++intermediates;
  }
}

}  // namespace assay::reference
