#include "conformance/sources/custom/kernel_values.h"

#include <array>

namespace assay {

const KernelValues& positive_kernel_values() {
  // Their sums keep growing, until a narrow accumulator stalls.
  static const KernelValues positive{"positive", Values::uniform(0.5, 1.5), Values::uniform(0.5, 1.5)};
  return positive;
}

const KernelValues& kernel_values_in_turn(int64_t index, bool has_long_axis) {
  // Their number is a prime, so each meets every dimension and every extent.
  static const std::array<KernelValues, 11> all{{
      {"normal", Values::normal(), Values::normal()},
      // Zeros that pad the tail win a maximum, and outweigh the rest of a softmax. Products are negative too.
      {"negative", Values::normal(0.5, -1.5), Values::normal(0.5, 1.5)},
      // Sums are exact, so one dropped term shows.
      {"whole", Values::whole(-2, 2), Values::whole(-2, 2)},
      // An exponential overflows without its maximum, and a variance that is taken in one pass loses its digits.
      {"offset", Values::normal(1, 100), Values::normal()},
      {"normal", Values::normal(), Values::normal()},
      // An epsilon shows.
      {"small", Values::normal(0.003), Values::normal()},
      positive_kernel_values(),
      // A running maximum often changes, and what was summed before must be scaled anew.
      {"wide", Values::normal(4), Values::normal()},
      {"far negative", Values::normal(1, -120), Values::normal(0.1, 1)},
      // A sum of their squares overflows in f16.
      {"large", Values::normal(200), Values::normal(0.25)},
      {"normal", Values::normal(), Values::normal()},
  }};
  // Long axes are few, and are where an accumulator is put to the test.
  return has_long_axis && index % 2 == 0 ? positive_kernel_values() : all.at(index % all.size());
}

}  // namespace assay
