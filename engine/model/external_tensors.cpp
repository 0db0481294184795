#include "engine/model/external_tensors.h"

#include <climits>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/model/external_data.h"

namespace assay {
namespace {

using TensorProtos = std::vector<onnx::TensorProto*>;

void list_tensors(onnx::SparseTensorProto& sparse, TensorProtos& tensors) {
  tensors.insert(tensors.end(), {sparse.mutable_values(), sparse.mutable_indices()});
}

void list_tensors(onnx::GraphProto& graph, TensorProtos& tensors);

void list_tensors(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, TensorProtos& tensors) {
  for (auto& node : nodes) {
    for (auto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) tensors.push_back(attribute.mutable_t());
      if (attribute.has_sparse_tensor()) list_tensors(*attribute.mutable_sparse_tensor(), tensors);
      if (attribute.has_g()) list_tensors(*attribute.mutable_g(), tensors);
    }
  }
}

void list_tensors(onnx::GraphProto& graph, TensorProtos& tensors) {
  for (auto& tensor : *graph.mutable_initializer()) tensors.push_back(&tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) list_tensors(sparse, tensors);
  list_tensors(*graph.mutable_node(), tensors);
}

TensorProtos external_tensors(onnx::ModelProto& model) {
  TensorProtos tensors;
  list_tensors(*model.mutable_graph(), tensors);
  for (auto& function : *model.mutable_functions()) list_tensors(*function.mutable_node(), tensors);
  std::erase_if(tensors, [](const auto* tensor) { return tensor->data_location() != onnx::TensorProto::EXTERNAL; });
  return tensors;
}

}  // namespace

bool load_external_data(onnx::ModelProto& model, uint64_t size, const std::filesystem::path& path) {
  const TensorProtos tensors = external_tensors(model);
  if (tensors.empty()) return false;

  std::vector<ExternalData> parts;
  for (const onnx::TensorProto* tensor : tensors) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : tensor->external_data()) entries[entry.key()] = entry.value();
    size += parts.emplace_back(ExternalData::locate(path, tensor->name(), entries)).length;
    require_within(Limit::file, "the model with its external data", size);
    if (size > INT_MAX) throw BadInput("with its external data the model is past the 2 GB that protobuf can hold");
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    tensors[i]->set_raw_data(parts[i].read());
    tensors[i]->clear_external_data();
    tensors[i]->clear_data_location();
  }
  return true;
}

}  // namespace assay
