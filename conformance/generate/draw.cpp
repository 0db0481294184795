#include "conformance/generate/draw.h"

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

namespace assay {

void Draw::run(uint64_t seed, const std::function<void(Draw&)>& generator, Odds odds) {
  rc::Random random(seed);
  Draw draw(random, odds);
  generator(draw);
}

// Not through gen::exec(), whose state is global: cases are made on many threads.
// At the nominal size, inRange() covers all of its range.
int64_t Draw::between(int64_t low, int64_t high) {
  return low == high ? low : rc::gen::inRange(low, high + 1)(random_.split(), rc::kNominalSize).value();
}

bool Draw::percent(int64_t chance) {
  if (odds_ == Odds::sharp) return weighted({chance, 100 - chance}) == 0;
  const bool is_open = odds_ == Odds::even && chance > 0 && chance < 100;
  return between(0, 99) < (is_open ? std::clamp<int64_t>(chance, 30, 70) : chance);
}

size_t Draw::weighted(std::initializer_list<int64_t> given) {
  Ints weights = given;
  for (int64_t& weight : weights) {
    if (odds_ == Odds::even) weight = std::min<int64_t>(weight, 1);
    if (odds_ == Odds::sharp) weight *= weight;
  }
  int64_t ticket = between(0, std::accumulate(weights.begin(), weights.end(), int64_t{0}) - 1);
  size_t chosen = 0;
  while ((ticket -= weights[chosen]) >= 0) ++chosen;
  return chosen;
}

Permutation Draw::permutation(size_t rank) {
  Permutation p = identity_permutation(rank);
  for (size_t i = rank; i > 1; --i) std::swap(p[i - 1], p[index(i)]);
  return p;
}

int64_t Draw::divisor_of(int64_t number) {
  Ints divisors{1};
  for (int64_t divisor = 2; divisor <= number; ++divisor) {
    if (number % divisor == 0) divisors.push_back(divisor);
  }
  return one_of(divisors);
}

Ints Draw::axes(size_t rank, size_t count) {
  Ints chosen = permutation(rank);
  chosen.resize(count);
  if (percent(60)) std::sort(chosen.begin(), chosen.end());
  return chosen;
}

Ints Draw::spelling_of(Ints axes, size_t rank) {
  for (int64_t& entry : axes) entry = spelling_of(entry, rank);
  return axes;
}

}  // namespace assay
