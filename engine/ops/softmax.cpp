#include "engine/ops/softmax.h"

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/reshape.h"

namespace assay::ops {
namespace {

// Before opset 13 it worked on all axes from `axis` on at once, as if the input were flattened there.
void read_flattening_form(ImportedNode& node) {
  if (node.inputs.empty() || node.outputs.size() != 1) return;
  const int64_t axis = node.take<int64_t>("axis").value_or(1);
  const std::string x = node.inputs[0];
  const std::optional<int64_t> rank = node.declared_rank(node.declared_rank(x) ? x : node.outputs[0]);
  // Before opset 11 the axis may equal the rank, as Flatten's may, which makes rows of one element.
  const bool is_past_last_axis = node.opset < 11 && rank == axis;
  // The last axis needs no flattening, and one that is out of range is left for the layer itself to refuse.
  if (axis == -1 || (rank && !is_past_last_axis && (axis >= *rank - 1 || axis < -*rank))) {
    node.attributes.emplace("axis", axis);
    return;
  }
  node.inputs[0] = node.add_before(Flatten{axis}, {x});
  node.add_after(Reshape{.allow_zero = true}, {node.add_before(ShapeOf{}, {x})});
}

Schema member(std::string_view name, std::string_view rule_prefix) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {{"input", dtypes::floats}},
          .outputs = {{"output"}},
          .rules = {rules::axis_range},
          .history = {{13, history::Before{read_flattening_form}}}};
}

// In the order of Softmax::Function.
const std::vector<Schema>& softmax_schemas() {
  static const std::vector<Schema> all{member("Softmax", "softmax"), member("LogSoftmax", "log_softmax"),
                                       member("Hardmax", "hardmax")};
  return all;
}

}  // namespace

std::vector<Softmax> Softmax::family() { return family_of<Softmax>(softmax_schemas()); }
const Schema& Softmax::schema() const { return softmax_schemas()[static_cast<size_t>(function)]; }
void Softmax::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_axis_op(*this, query, choice); }

TensorTypes Softmax::infer(const Operands& inputs) const {
  checked_axis(axis, inputs.rank(0));
  return {inputs.type(0)};
}

}  // namespace assay::ops
