#pragma once

#include <memory>

#include "engine/op/operator.h"

// If, Loop and Scan. A condition or a trip count is a value that decides shapes, so inference follows it: it records
// the branch that is taken, or every trip of a loop, as plain layers. That trace is the operator's expansion.
namespace assay::ops {

// What a trace is recorded with. Every layer is typed as it is added.
class Tracer : public NodeBuilder {
 public:
  // Adds the subgraph's layers, and returns its outputs. `inputs` ends with what it captures.
  virtual Slots call(const Subgraph& subgraph, const Slots& inputs) = 0;
  // The tensor's value. The trace then holds only for inputs that give it this one.
  virtual Tensor decide(OutputSlot slot) = 0;
};

struct Trace {
  struct Part {
    Operator op;
    NodeBuilder::Slots inputs;  // Layer i is the operator's input i, and the parts follow those.
    size_t output_count;
    std::string name;
  };

  size_t input_count = 0;
  std::vector<Part> parts;
  NodeBuilder::Slots results;
  TensorTypes types;
  std::optional<std::string> stale_shape;  // As find_stale_shape() describes one.
};

struct ControlFlow {
  enum class Function { branch, loop, scan };
  enum LoopInputs : size_t { trip_count, condition, first_carried };

  Function function = Function::branch;
  Subgraph body;  // Of If, the branch for true.
  Subgraph else_branch;
  // Of Scan. An empty list stands for zeros.
  int64_t scan_input_count = 1;
  Ints input_axes;
  Ints input_directions;
  Ints output_axes;
  Ints output_directions;
  std::shared_ptr<const Trace> trace;  // Set by inference.

  // With those of the control flow inside it.
  static constexpr int64_t most_traced_layers = 50'000;
  static Unsupported too_long();

  static std::vector<ControlFlow> family();
  // Adds what the layer does on these inputs, and returns its outputs. infer() must have accepted them.
  NodeBuilder::Slots record(Tracer& tracer, const Operands& operands, const NodeBuilder::Slots& inputs) const;

  ControlFlow defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  // Without a trace it only validates, and gives no types.
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// In a trace, it reads a tensor whose value the trace rests on. Nothing reads its output. It lets the oracle see
// whether a backend's rounding could have led to another trace.
struct Decision {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const { return {inputs.type(0)}; }
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
