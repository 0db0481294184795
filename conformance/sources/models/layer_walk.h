#pragma once

#include <map>
#include <set>

#include "conformance/case/case.h"
#include "conformance/case/random.h"
#include "conformance/sources/models/backend_probe.h"
#include "conformance/sources/models/layer_groups.h"
#include "engine/model/partial.h"

namespace assay {

// Runs a model on the reference, node by node, and makes each layer and each group of layers a case of its own on the
// values that reach it. The outputs of a layer that the reference cannot run come from the probe, or else are drawn.
// Only tensors that are still to be read are kept.
class LayerWalk {
 public:
  // `path` names the cases, as "PATH#INDEX:NAME" and "PATH#FIRST-LAST". With `ops`, only those that hold one of them.
  LayerWalk(std::string path, PartialModel partial, const Tensors& inputs, bool are_guessed, uint64_t seed,
            const Strings& ops, BackendProbe probe);

  int64_t case_count() const { return std::ssize(layers_) + std::ssize(groups_); }
  // The ids of the groups whose operators, in their order, no earlier group has.
  std::set<std::string> distinct_groups() const;
  // The layers in order, and each group after its last layer. Throws InvalidGraph for a layer that breaks a rule.
  Case next();

 private:
  Case visit(size_t index);
  std::string id_of(const LayerGroup& group) const;
  Case case_of(const LayerGroup& group);
  void release_before(size_t index);
  bool follows_drawn(const Model::Node& node) const;
  Model isolate(const std::vector<size_t>& nodes, Tensors& inputs) const;
  std::optional<std::string> evaluate(const Model::Node& node, Model& alone, const Tensors& inputs);
  void take_outputs(const Model::Node& node, Model& alone, const Tensors& outputs);
  bool probe_outputs(const Model::Node& node, Model& alone, const Tensors& inputs);
  void draw_outputs(const Model::Node& node, Model& alone);
  DeclaredType declared_type(const std::string& tensor) const;
  std::optional<TensorType> guess_type(const Model::Node& node, const std::string& output) const;

  std::string path_;
  Model model_;
  std::map<size_t, std::string> unreadable_nodes_;
  bool has_guessed_inputs_;
  Random random_;
  BackendProbe probe_;
  ModelFlow flow_;
  std::vector<size_t> layers_;
  std::vector<LayerGroup> groups_;
  size_t next_node_ = 0;
  size_t next_layer_ = 0;
  size_t next_group_ = 0;
  std::map<std::string, Tensor> live_;
  std::map<std::string, TensorType> types_;
  std::map<std::string, std::vector<size_t>> readers_;
  // Each tensor, by the last node that reads it or that ends a group which does.
  std::multimap<size_t, std::string> last_uses_;
  std::map<std::string, int64_t> symbols_;
  std::set<std::string> drawn_;  // Also those computed from drawn ones.
};

}  // namespace assay
