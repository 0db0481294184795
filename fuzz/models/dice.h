#pragma once

#include <functional>
#include <iterator>
#include <random>
#include <string>

#include "engine/op/attribute.h"

namespace assay::fuzz {

using Scramble = std::function<void(std::string& bytes)>;

// Random choices, and values that lean towards the edges at which validators go wrong.
class Dice {
 public:
  Dice(unsigned seed, Scramble scramble) : engine_(seed), scramble_(std::move(scramble)) {}

  size_t below(size_t count) { return engine_() % count; }
  bool one_in(size_t count) { return below(count) == 0; }
  // An iterator into a container that is not empty.
  template <class Container>
  auto within(Container& items) {
    return std::next(std::begin(items), static_cast<std::ptrdiff_t>(below(std::size(items))));
  }

  int64_t extent() { return static_cast<int64_t>(one_in(8) ? below(70) : below(5)); }
  Tensor tensor();
  AttributeValue attribute();

  void change(int64_t& value);
  void change(float& value);
  void change(std::string& value);
  void change(Tensor& value);
  void change(AttributeValue& value);
  template <class T>
  void change(std::vector<T>& list) {
    if (list.empty() || one_in(5)) {
      const T added = list.empty() ? T{} : *within(list);
      list.insert(list.begin() + static_cast<std::ptrdiff_t>(below(list.size() + 1)), added);
    } else if (one_in(4)) {
      list.erase(within(list));
    } else if (one_in(6)) {
      std::iter_swap(list.begin(), within(list));
    } else {
      change(*within(list));
    }
  }

 private:
  void change_element(Tensor& value);
  void change_shape(Tensor& value);

  std::minstd_rand engine_;
  Scramble scramble_;
};

// With the old elements repeated. Unchanged if no tensor can have that type.
Tensor recast(const Tensor& tensor, const TensorType& type);

}  // namespace assay::fuzz
