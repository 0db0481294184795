#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/op/operator.h"
#include "engine/tensor/declared_type.h"

// What the functions in an operator's history work on.
namespace assay {

// The tensors of the model that is being read.
class ModelTensors {
 public:
  virtual ~ModelTensors() = default;
  // As far as the model says it. No type has been inferred yet.
  virtual DeclaredType declared_type(const std::string& name) = 0;
  virtual std::string unused_name() = 0;
};

// A node of a file, while it is rewritten into the canonical form.
struct ImportedNode {
  // A layer that only moves or converts data, for an old form that no single canonical layer can stand for.
  struct Neighbour {
    Operator op;
    Strings inputs;
    std::string output;
  };

  ModelTensors& model;
  Operator op;  // It gets the attributes last, and keeps of its own fields only what its defaults() keeps.
  int64_t opset;
  Attributes attributes;
  Strings inputs;
  Strings outputs;
  size_t output_count;  // If this is lowered, a model that reads a later output is unsupported.
  std::map<size_t, Tensor> new_inputs;
  std::vector<Neighbour> before;
  std::vector<Neighbour> after;

  // Without the empty names at the end.
  size_t input_count() const;
  std::optional<int64_t> declared_rank(const std::string& name) const;

  // Removes the attribute. One of another kind stays, for validation to report.
  template <class T>
  std::optional<T> take(std::string_view attribute) {
    const auto found = attributes.find(attribute);
    if (found == attributes.end() || !std::holds_alternative<T>(found->second)) return std::nullopt;
    return std::get<T>(attributes.extract(found).mapped());
  }
  // For a list of integers.
  void move_to_input(std::string_view attribute, size_t input);

  // Returns the name of the new layer's output.
  std::string add_before(Operator neighbour, Strings its_inputs);
  // The new layer reads output 0 as its first input, and gives what the model calls by that output's name.
  void add_after(Operator neighbour, Strings further_inputs = {});
};

size_t named_count(const Strings& names);

// A layer of a graph, whose types need not have been inferred.
struct KnownLayer {
  struct Input {
    std::optional<DType> dtype;
    std::optional<Tensor> constant;  // If the model itself holds the value.
  };

  Operator op;
  std::vector<std::optional<Input>> inputs;
  std::optional<Operands> operands;  // Once the types of all inputs are known.
  TensorTypes outputs;               // Empty until the layer has been inferred.

  bool has(size_t input) const { return input < inputs.size() && inputs[input].has_value(); }
  // Whether the input is there, and gets its value only at run time.
  bool is_fed(size_t input) const { return has(input) && !inputs[input]->constant; }
  std::optional<DType> dtype(size_t input) const { return has(input) ? inputs[input]->dtype : std::nullopt; }
  // Null if the input is absent or its shape is unknown.
  const Shape* shape(size_t input) const { return operands && has(input) ? &operands->shape(input) : nullptr; }
};

// A canonical node, while it is rewritten for an older opset.
struct ExportedNode {
  Attributes& attributes;
  Strings& inputs;
  std::function<std::string(const Ints&)> add_list;  // Adds an initializer, and returns its name.
};

}  // namespace assay
