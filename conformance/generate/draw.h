#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "engine/tensor/permutation.h"

namespace rc {
class Random;
}

namespace assay {

// The choices of a generator, each a RapidCheck pick. Make one per statement: compilers evaluate the arguments of a
// call in different orders, and a case must not depend on the compiler.
class Draw {
 public:
  // Even odds make the rare choices common, and sharp ones make them rarer still. What is impossible stays so.
  enum class Odds { given, even, sharp };

  // Runs a generator from a seed.
  static void run(uint64_t seed, const std::function<void(Draw&)>& generator, Odds odds = Odds::given);

  // Both ends included.
  int64_t between(int64_t low, int64_t high);
  bool percent(int64_t chance);
  size_t index(size_t count) { return between(0, static_cast<int64_t>(count) - 1); }
  // An index, in proportion to its weight.
  size_t weighted(std::initializer_list<int64_t> given);
  uint64_t seed() { return between(0, INT64_MAX - 1); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[index(choices.size())];
  }
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[index(choices.size())];
  }

  Permutation permutation(size_t rank);
  int64_t divisor_of(int64_t number);
  // The axis as it is, or counted from the end.
  int64_t spelling_of(int64_t axis, size_t rank) { return percent(40) ? axis - static_cast<int64_t>(rank) : axis; }
  int64_t axis(size_t rank) { return spelling_of(static_cast<int64_t>(index(rank)), rank); }
  // Distinct, in any order, and not negative.
  Ints axes(size_t rank, size_t count);
  Ints spelling_of(Ints axes, size_t rank);

 private:
  Draw(rc::Random& random, Odds odds) : random_(random), odds_(odds) {}

  rc::Random& random_;
  Odds odds_;
};

}  // namespace assay
