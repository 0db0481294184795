#include "engine/ops/softmax.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

Schema member(std::string_view name, std::string_view rule_prefix) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {{"input", dtypes::floats}},
          .outputs = {{"output"}},
          .rules = {rules::axis_range}};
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
