#pragma once

#include <map>
#include <span>
#include <vector>

#include "backends/reference/conventions.h"
#include "backends/reference/integer.h"
#include "engine/op/node.h"
#include "engine/op/op_table.h"

namespace assay::reference {

// A call's tensors, as numbers of one kind.
template <class T>
class Numbers {
 public:
  virtual ~Numbers() = default;
  // Empty for an absent input. Valid until the call ends.
  virtual Elements<T> read(size_t input) = 0;
  // Rounds or wraps to the output's type. No effect if the node does not ask for that output.
  virtual void write(size_t output, Results<T> values) = 0;
};

// One evaluation of a node. The oracle overrides it to carry error budgets beside the values.
class Call : public Numbers<Integer> {
 public:
  // One tensor for each input, whether it is there or not. The outputs start as zeros.
  Call(const Node& evaluated, std::vector<Tensor> input_values);

  const Node& node;
  const Operands& inputs;
  const std::vector<Tensor> values;
  std::vector<Tensor> outputs;

  // Moves elements bit for bit.
  virtual void copy(size_t output, int64_t to, size_t input, int64_t from, int64_t count);

  // The reference ignores these five. Each is about an element that has been written, and tells the oracle what else
  // is right there: anything; this number; that element of an input; any element of an input.
  virtual void leave_undefined(size_t /*output*/, int64_t /*position*/) {}
  virtual void may_also_be(size_t /*output*/, int64_t /*position*/, double /*value*/) {}
  virtual void may_also_copy(size_t /*output*/, int64_t /*position*/, size_t /*input*/, int64_t /*from*/) {}
  virtual void may_copy_any(size_t /*output*/, int64_t /*position*/, size_t /*input*/) {}
  virtual void rests_on(size_t /*output*/, int64_t /*position*/, Basis /*basis*/) {}

  std::span<const Integer> read(size_t input) override;
  void write(size_t output, std::vector<Integer> integers) override;

  // Whether to take the accepted alternative. Ask only where it can make a difference.
  virtual bool takes_alternative(Convention /*convention*/) { return false; }
  // What the backend under test returned for an output, if a kernel may build on that.
  virtual const Tensor* observed(size_t /*output*/) { return nullptr; }
  virtual bool is_certain(size_t /*input*/, int64_t /*position*/) const { return true; }
  // Of what a right backend may hold in an input's element.
  virtual Bounds bounds(size_t input, int64_t position) const { return bounds_of(values[input].real(position)); }
  // Whether it may hold a finite number within these bounds there. Ask only of an element that is not certain.
  virtual bool may_hold(size_t /*input*/, int64_t /*position*/, Bounds /*bounds*/) const { return false; }

 private:
  std::map<size_t, std::vector<Integer>> integers_;
};

using MovementKernels = OpTable<void, Call&>;
template <class T>
using ArithmeticKernels = OpTable<void, Call&, Numbers<T>&>;

}  // namespace assay::reference
