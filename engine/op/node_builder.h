#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/op/operands.h"

namespace assay {

class Operator;

// Unique within a graph and its copies, and never reused.
using LayerId = uint32_t;
inline constexpr LayerId no_layer = UINT32_MAX;

// One output of a layer. The default value stands for no slot: an absent input.
struct OutputSlot {
  LayerId layer = no_layer;
  size_t index = 0;

  explicit operator bool() const { return layer != no_layer; }
  auto operator<=>(const OutputSlot&) const = default;
};

// What an operator's expand() adds its parts to. GraphBuilder puts them into a graph, and the reference backend and
// the oracle compute each as it is added.
class NodeBuilder {
 public:
  using Slots = std::vector<OutputSlot>;

  virtual ~NodeBuilder() = default;

  // Returns output 0. An OutputSlot{} leaves an optional input out. An invalid layer is not added.
  OutputSlot add(Operator op, const Slots& inputs, std::string name = {});
  // Returns every output. `output_count` is for operators that can have any number.
  Slots add_multi(Operator op, const Slots& inputs, size_t output_count = 0, std::string name = {});

  OutputSlot constant(Tensor value, std::string name = {}) { return add_constant(std::move(value), std::move(name)); }
  OutputSlot list(const Ints& values) { return constant(Tensor::list(values)); }
  OutputSlot scalar(DType dtype, double value) { return constant(Tensor::of_reals({dtype, {}}, {value})); }

  // The reference stays valid while more layers are added.
  virtual const TensorType& type(OutputSlot slot) const = 0;
  const Shape& shape(OutputSlot slot) const { return type(slot).shape; }

 private:
  virtual LayerId add_layer(Operator op, const Slots& inputs, size_t output_count, std::string name) = 0;
  virtual OutputSlot add_constant(Tensor value, std::string name) = 0;
};

}  // namespace assay
