#include "conformance/triage/shrink/fingerprint.h"

#include <absl/hash/hash.h>

namespace assay::shrink {
namespace {

uint64_t hash_of(const Tensor& tensor) {
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  return absl::HashOf(tensor.dtype(), tensor.shape(), bytes);
}

uint64_t hash_of(const Model& model);

uint64_t hash_of(const Subgraph& subgraph) { return subgraph.model ? hash_of(*subgraph.model) : 0; }

uint64_t hash_of(const auto& value) { return absl::HashOf(value); }

uint64_t hash_of(const Model::Node& node) {
  uint64_t hash = absl::HashOf(node.domain, node.op_type, node.inputs, node.outputs);
  for (const auto& [name, value] : node.attributes) {
    hash = absl::HashOf(hash, name, std::visit([](const auto& held) { return hash_of(held); }, value));
  }
  return hash;
}

uint64_t hash_of(const Model& model) {
  uint64_t hash = absl::HashOf(model.opsets, model.metadata);
  for (const Model::Node& node : model.nodes) hash = absl::HashOf(hash, hash_of(node));
  for (const Model::Value& input : model.inputs) hash = absl::HashOf(hash, input.name, printable(input.type));
  for (const Model::Value& output : model.outputs) hash = absl::HashOf(hash, output.name);
  for (const auto& [name, value] : model.initializers) hash = absl::HashOf(hash, name, hash_of(value));
  return hash;
}

}  // namespace

uint64_t fingerprint(const Case& source) {
  uint64_t hash = absl::HashOf(hash_of(*source.model), source.data.size());
  for (const DataSet& set : source.data) {
    for (const Tensor& input : set.inputs) hash = absl::HashOf(hash, hash_of(input));
  }
  return hash;
}

}  // namespace assay::shrink
