#pragma once

#include <functional>

#include "conformance/oracle/judge.h"
#include "engine/model/model.h"

namespace assay::shrink {

// A tensor that no node computes.
struct Leaf {
  std::string name;
  Tensors values;  // One for each data set, or a constant's only one.
  bool is_constant = false;

  DType dtype() const { return values[0].dtype(); }
  const Shape& shape() const { return values[0].shape(); }
};

// A case in a form that is easy to edit: no type is declared, and inputs and initializers are alike.
struct Specimen {
  Model model;  // Its inputs and initializers are the leaves.
  std::vector<Leaf> leaves;
  size_t set_count = 1;
  int64_t most_elements = 0;  // No edit may make a tensor larger than this.

  // The judge must have a graph.
  static Specimen of(const Judge& judge);

  // Null if a node computes that tensor.
  const Leaf* leaf(std::string_view name) const;
  bool is_output(std::string_view name) const;
  bool is_read(std::string_view name) const;
  int64_t leaf_elements() const;
  // Each once and sorted.
  Strings ops() const;
  // Removes the leaves and optional outputs that nothing reads.
  void prune();

  // These throw if it is not valid.
  Graph typed_graph(size_t set = 0) const;
  Case to_case() const;
  // What the validators say against it, if anything. Far cheaper than a Judge.
  std::optional<std::string> complaint() const;
};

// An input or output of a node. A call of a function has no schema, and its ports are known by number.
struct NodePort {
  std::string op;
  std::string name;
  Port port;

  // "Conv.W"
  std::string qualified() const { return op + "." + name; }
};
NodePort input_port(const Model::Node& node, size_t index);
NodePort output_port(const Model::Node& node, size_t index);
// The first port that reads the leaf, or any that takes a shape from it.
NodePort port_of(const Specimen& specimen, const Leaf& leaf);

int64_t largest_tensor(const Graph& typed);

using Edit = std::function<void(Specimen&)>;

}  // namespace assay::shrink
