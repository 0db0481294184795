#pragma once

#include <span>

#include "backends/opencl/custom/config/layer.h"
#include "backends/opencl/custom/padded_layout.h"
#include "engine/op/node.h"
#include "engine/ops/custom.h"

namespace assay::opencl {

// A layer's binding at one node: the order of each tensor, and what its kernels see of them.
// Everything here refuses the node by throwing Unsupported, with the place in the file.
class Site {
 public:
  // `held` has the order in which each input arrives.
  Site(const custom::Layer& binding, const Node& at, std::span<const Permutation> held, bool varies = false);

  const custom::Layer& layer;
  const Node& node;
  const ops::Custom& op;
  CustomFormats formats;
  // Decides what the file leaves to the runtime. It depends on the shapes, and is 0 where nothing is to vary.
  int64_t variation = 0;

  // More than 1 if the kernels see one batch item at a time: of every output, and of the inputs that are split.
  int64_t items = 1;
  std::vector<bool> is_split;

  bool has(custom::TensorPort port) const;
  // In logical order, and of one item.
  TensorType type(custom::TensorPort port, int line) const;
  // Never ANY.
  custom::TensorFormat actual_format(custom::TensorPort port) const;

  // Of a SimpleGPU tensor. It is padded only for a kernel that reads one of the macros which tell of that.
  PaddedLayout layout(custom::TensorPort port) const;

  // What a letter is read as. Ranks below 4 have different ones for each.
  enum class Use { size, work_size, scalar };
  int64_t extent(custom::TensorPort port, char letter, Use use, int line) const;
  Ints sizes(const std::string& expressions, custom::TensorPort port, int line, std::string_view attribute,
             Use use = Use::size) const;

  // The layer's constant of that name: one of the node's inputs, or else an attribute.
  std::optional<size_t> data_input(const std::string& name) const;
  Tensor data_attribute(const custom::Binding& binding) const;

  [[noreturn]] void refuse(Why why, int line, std::string_view cause) const;

 private:
  void place(const custom::Binding& binding, std::span<const Permutation> held);
  void split_batch();
};

// Whether the layer takes every input in the order in which it arrives.
bool fits(const custom::Layer& layer, std::span<const Permutation> held);

}  // namespace assay::opencl
