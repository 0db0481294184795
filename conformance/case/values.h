#pragma once

#include "conformance/case/random.h"
#include "engine/tensor/tensor.h"

namespace assay {

// How the elements of a tensor are drawn. An integer type gets small whole numbers in place of the real kinds.
class Values {
 public:
  static Values normal(double deviation = 1, double mean = 0) { return {Kind::normal, deviation, mean}; }
  static Values uniform(double low, double high) { return {Kind::uniform, low, high}; }
  // Of either sign, with magnitudes spread evenly over the powers of two between the bounds.
  static Values magnitudes(double least, double most) { return {Kind::magnitudes, least, most}; }
  static Values positive(double least, double most) { return {Kind::positive, least, most}; }
  // Multiples of a half, up to `most` in size: the ties of rounding, and equal elements.
  static Values halves(int64_t most) { return {Kind::halves, 0, 0, -2 * most, 2 * most}; }
  // Both ends come up often, however far apart they are.
  static Values whole(int64_t low, int64_t high) { return {Kind::whole, 0, 0, low, high}; }
  // -1 and 1; for unsigned types 0 and 1.
  static Values signs() { return {Kind::signs}; }
  // Whole numbers, of which `count` add up to about `most` in magnitude. If need be, most of them are 0.
  static Values small_terms(int64_t count, int64_t most);
  // The numbers of a low-bit float, the ties between them, their closest neighbours, and some out of its range.
  static Values around(DType format) { return {Kind::around, 0, 0, static_cast<int64_t>(format)}; }
  // The type's whole range, with its ends; for floats also -0, subnormals, infinities and NaN.
  static Values anything() { return {Kind::anything}; }

  Tensor draw(const TensorType& type, Random& random) const;

 private:
  enum class Kind { normal, uniform, magnitudes, positive, halves, whole, signs, sparse, around, anything };

  // NOLINTNEXTLINE(google-explicit-constructor)
  Values(Kind kind, double a = 0, double b = 0, int64_t low = 0, int64_t high = 0)
      : kind_(kind), a_(a), b_(b), low_(low), high_(high) {}
  double draw_real(DType dtype, Random& random) const;
  int64_t draw_integer(DType dtype, Random& random) const;

  Kind kind_;
  double a_;
  double b_;
  int64_t low_;
  int64_t high_;
};

// Replaces some elements of a float tensor by zeros of either sign, subnormals, infinities and NaN.
void scatter_special_values(Tensor& tensor, Random& random);

// Replaces one, some or all of a float tensor's elements by numbers from a quarter of `size` to four times that, as far
// as the type holds them.
void scatter_large_values(Tensor& tensor, double size, Random& random);

// For u64 this is i64's, so that it fits.
int64_t highest_integer(DType dtype);

}  // namespace assay
