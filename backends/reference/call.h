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
  virtual std::span<const T> read(size_t input) = 0;
  // Rounds or wraps to the output's type. No effect if the node does not ask for that output.
  virtual void write(size_t output, std::vector<T> values) = 0;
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
  // Says that an element which has just been moved may be anything, since it was chosen by an uncertain value.
  virtual void leave_undefined(size_t /*output*/, int64_t /*position*/) {}

  std::span<const Integer> read(size_t input) override;
  void write(size_t output, std::vector<Integer> integers) override;

  // Whether to take the accepted alternative. Ask only where it can make a difference.
  virtual bool takes_alternative(Convention /*convention*/) { return false; }
  // What the backend under test returned for an output, if a kernel may build on that.
  virtual const Tensor* observed(size_t /*output*/) { return nullptr; }
  virtual bool is_certain(size_t /*input*/, int64_t /*position*/) const { return true; }

 private:
  std::map<size_t, std::vector<Integer>> integers_;
};

using MovementKernels = OpTable<void, Call&>;
template <class T>
using ArithmeticKernels = OpTable<void, Call&, Numbers<T>&>;

}  // namespace assay::reference
