#pragma once

#include <map>
#include <set>

#include "conformance/case/case.h"
#include "conformance/case/random.h"
#include "engine/model/partial.h"

namespace assay {

inline constexpr std::string_view model_suite = "model";

// Runs a model on the reference, node by node, and makes each layer a case of its own on the values that reach it.
// The outputs of a layer that the reference cannot run are drawn. Only tensors that are still to be read are kept.
class LayerWalk {
 public:
  // `path` names the cases, as "PATH#INDEX:NAME".
  LayerWalk(std::string path, PartialModel partial, const Tensors& inputs, uint64_t seed);

  const Model& model() const { return model_; }
  // The indices of the nodes that depend on an input. The rest are constant, and a backend may fold them.
  const std::vector<size_t>& layers() const { return layers_; }
  // Call it with rising indices. Throws InvalidGraph for a layer that breaks a rule.
  Case case_of(size_t index);

 private:
  Case visit(size_t index);
  Model isolate(const Model::Node& node, Tensors& inputs) const;
  std::optional<Refusal> evaluate(const Model::Node& node, Model& alone, const Tensors& inputs);
  void draw_outputs(const Model::Node& node, Model& alone);
  std::optional<TensorType> guess_type(const Model::Node& node, const std::string& output) const;

  std::string path_;
  Model model_;
  std::map<size_t, std::string> unreadable_nodes_;
  Random random_;
  std::vector<size_t> layers_;
  size_t next_ = 0;
  std::map<std::string, Tensor> live_;
  std::map<std::string, size_t> last_reader_;
  std::map<std::string, int64_t> symbols_;
  std::set<std::string> constants_;
  std::set<std::string> drawn_;  // Also those computed from drawn ones.
};

}  // namespace assay
