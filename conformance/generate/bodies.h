#pragma once

#include <map>

#include "conformance/generate/layer_builder.h"
#include "engine/model/model.h"

namespace assay {

// Draws an If, a Loop or a Scan with its subgraphs, and the control flow nested in those. All computation is on
// tensors of one type, that of the layer's data, so any of them can be carried, captured or chosen.
class ControlFlowDrawer {
 public:
  explicit ControlFlowDrawer(LayerBuilder& builder);

  // Each of these emits the layer.
  void emit_if();
  void emit_loop();
  void emit_scan();

 private:
  // A subgraph under construction. As in a file, its nodes read the tensors around them by name.
  struct Scope {
    Model graph;
    Strings tensors;      // Those of the data's type that it can read, the newest last.
    std::string counter;  // The number of the trip, inside a Loop.
    int depth = 0;
  };

  Model::Node draw_if(Scope& outer);
  Model::Node draw_loop(Scope& outer);
  Model::Node draw_scan(Scope& outer);
  std::string draw_branch_condition(Scope& outer);
  std::string draw_loop_condition(Scope& body, const Model::Node& loop);
  bool draw_loop_limits(const Scope& outer, Model::Node& loop);

  Scope enter(const Scope& outer) const;
  std::string add_parameter(Scope& body, const DeclaredType& type);
  std::string add_result(Scope& body, const DeclaredType& type);
  std::string add_step(Scope& scope);
  std::string add_nested(Scope& scope);
  std::string add_node(Scope& scope, std::string op_type, Strings inputs, Attributes attributes = {});
  std::string add_constant(Scope& scope, Tensor value);
  void attach(Model::Node& node, const std::string& attribute, Scope body);

  std::string pick(const Scope& scope);
  std::string outer_tensor(OutputSlot slot);
  std::string outer_scalar(DType dtype, int64_t first, int64_t second, const Shape& shape = {});
  std::string new_name() { return text("v{}", names_made_++); }
  DeclaredType declared() const;
  void emit(const Model::Node& node);

  LayerBuilder& s_;
  Draw& draw_;
  std::map<std::string, OutputSlot> outer_;  // The tensors of the case's own graph.
  Scope top_;
  TensorType type_;
  bool declares_extents_;
  size_t names_made_ = 0;
};

}  // namespace assay
