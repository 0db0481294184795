#pragma once

#include <assay_plugin.h>

#include <deque>
#include <map>

#include "engine/graph/inference.h"
#include "engine/model/model.h"

namespace assay::plugin {

// A model as the structs of assay_plugin.h, with all that they point to.
class PlainGraph {
 public:
  // The operators are not validated. InvalidGraph is only for what the structs cannot express, such as a cycle.
  PlainGraph(Model model, std::span<const Tensor> sample_inputs, const Evaluator& evaluate);
  PlainGraph(const PlainGraph&) = delete;
  PlainGraph& operator=(const PlainGraph&) = delete;

  const AssayGraph& graph() const { return graph_; }

 private:
  using TensorList = std::vector<const AssayTensor*>;

  void define_tensors(std::span<const Tensor> sample_inputs, const Evaluator& evaluate);
  void add_node(const Model::Node& node);
  AssayTensor describe(const std::string& name, const TensorInfo& info);
  AssayAttribute describe(const std::string& name, const AttributeValue& value);
  const AssayTensor* find(const std::string& name) const;
  const TensorList& find_all(const Strings& names);

  Model model_;
  std::map<std::string, size_t> indices_;
  std::vector<AssayTensor> tensors_;
  std::vector<AssayNode> nodes_;
  AssayGraph graph_{};

  // Deques, since their elements stay in place.
  std::deque<TensorInfo> infos_;
  std::deque<AssayTensor> attribute_tensors_;
  std::deque<TensorList> tensor_lists_;
  std::deque<std::vector<AssayAttribute>> attribute_lists_;
  std::deque<std::vector<const char*>> string_lists_;
};

}  // namespace assay::plugin
