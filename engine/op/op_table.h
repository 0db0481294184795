#pragma once

#include <map>
#include <typeindex>
#include <utility>

#include "engine/op/operator.h"

namespace assay {

// Functions that each take one operator's struct, called by the operator that a layer holds.
template <class Result, class... Args>
class OpTable {
 public:
  template <class Op>
  void add(Result (*function)(const Op&, Args...)) {
    const auto call = [](Erased erased, const Operator& op, Args... args) -> Result {
      return reinterpret_cast<decltype(function)>(erased)(*op.as<Op>(), std::forward<Args>(args)...);
    };
    entries_[typeid(Op)] = {reinterpret_cast<Erased>(function), call};
  }

  bool has(const Operator& op) const { return entries_.contains(op.type()); }

  Result operator()(const Operator& op, Args... args) const {
    const Entry& entry = entries_.at(op.type());
    return entry.call(entry.function, op, std::forward<Args>(args)...);
  }

 private:
  // Plain pointers, since a std::function for each of hundreds of entries is slow to compile.
  using Erased = void (*)();
  struct Entry {
    Erased function;
    Result (*call)(Erased, const Operator&, Args...);
  };

  std::map<std::type_index, Entry> entries_;
};

}  // namespace assay
