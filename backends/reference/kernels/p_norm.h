#pragma once

#include "backends/reference/number.h"

namespace assay::reference {

// (the sum of |x| ^ p) ^ (1 / p)
template <class T>
class PNorm {
 public:
  explicit PNorm(int64_t p) : p_(static_cast<double>(p)) {}

  void add(const T& x) {
    is_zero_ = is_zero_ && equal(x, T{}) == Truth::yes;
    if (p_ == 2) return sum_.add(x, x);
    sum_.add(p_ == 1 ? abs(x) : pow(abs(x), T(p_)));
  }

  bool is_zero() const { return is_zero_; }

  T norm() const {
    if (is_zero_ || p_ == 1) return sum_.total();
    return p_ == 2 ? root_of_squares(sum_.total()) : pow(sum_.total(), T(1.0) / T(p_));
  }

 private:
  double p_;
  Sum<T> sum_;
  bool is_zero_ = true;
};

}  // namespace assay::reference
