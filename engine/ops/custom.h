#pragma once

#include <memory>
#include <optional>

#include "engine/model/model.h"
#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay {

class Graph;

// A backend's choice among a custom layer's kernels, and the order in which that one holds each tensor.
struct CustomFormats {
  size_t variant = 0;
  std::vector<Permutation> inputs;
  std::vector<Permutation> outputs;
};

namespace ops {

// A layer whose kernel is a user's. The engine knows it by its reference, a model-local function, or else by the
// types that the model declares for its outputs.
class Custom {
 public:
  // With the node's type, domain, attributes and ports. `model` holds its reference, or declares its outputs.
  Custom(const Model::Node& node, const Model& model);
  // In the place of a typed layer of a built-in operator, with every attribute spelled out.
  Custom(const Operator& replaced, size_t input_count, TensorTypes output_types);

  Attributes parameters;
  TensorTypes outputs;                   // In logical order. Set by infer_types().
  std::shared_ptr<const Graph> body;     // The reference, typed for this layer's inputs. Set with `outputs`.
  std::optional<CustomFormats> formats;  // Set by layout inference.

  // The reference first, then those that it may call. Empty if it has none.
  const std::vector<Model::Function>& functions() const { return type_->functions; }
  const std::vector<DeclaredType>& declared_outputs() const { return type_->declared_outputs; }

  Custom defaults() const { return *this; }
  const Schema& schema() const { return type_->schema; }
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;

 private:
  struct Type {
    std::string name;
    std::string domain;
    Schema schema;  // Points into the two above.
    std::vector<Model::Function> functions;
    std::vector<DeclaredType> declared_outputs;
  };
  static std::shared_ptr<Type> make_type(std::string_view name, std::string_view domain, size_t input_count);

  std::shared_ptr<const Type> type_;
};

}  // namespace ops
}  // namespace assay
