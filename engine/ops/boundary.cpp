#include "engine/ops/boundary.h"
#include "engine/op/low_bit_history.h"
#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

constexpr Rule one_value{"one_value", "Exactly one of the value attributes is given"};

void refuse_strings(ImportedNode& node) {
  if (node.attributes.contains("value_string") || node.attributes.contains("value_strings")) {
    throw Unsupported(Why::dtype, "a Constant holds strings, which are unsupported");
  }
}

}  // namespace

const Schema& Input::schema() const {
  static const Schema schema{
      .name = "Input", .rule_prefix = "input", .domain = internal_domain, .outputs = {{"value"}}};
  return schema;
}

TensorTypes Input::infer(const Operands& /*inputs*/) const { throw std::logic_error("an Input has nothing to infer"); }

const Schema& Output::schema() const {
  static const Schema schema{
      .name = "Output", .rule_prefix = "output", .domain = internal_domain, .inputs = {{"value", dtypes::any}}};
  return schema;
}

TensorTypes Output::infer(const Operands& /*inputs*/) const { return {}; }

const Schema& Constant::schema() const {
  static const Schema schema{.name = "Constant",
                             .rule_prefix = "constant",
                             .outputs = {{"output"}},
                             .rules = {one_value},
                             .history = with_low_bit_types(19, {{1, history::From{refuse_strings}}})};
  return schema;
}

void Constant::fields(Fields& f) {
  f("value", value);
  f("value_float", value_float);
  f("value_floats", value_floats);
  f("value_int", value_int);
  f("value_ints", value_ints);
}

Tensor Constant::tensor() const {
  if (value_float) return Tensor::of_reals({DType::f32, {}}, {*value_float});
  if (value_floats) {
    return Tensor::of_reals({DType::f32, {std::ssize(*value_floats)}}, {value_floats->begin(), value_floats->end()});
  }
  if (value_int) return Tensor::of_integers({DType::i64, {}}, {*value_int});
  if (value_ints) return Tensor::list(*value_ints);
  return value.value();
}

TensorTypes Constant::infer(const Operands& /*inputs*/) const {
  const int given = int{value.has_value()} + int{value_float.has_value()} + int{value_floats.has_value()} +
                    int{value_int.has_value()} + int{value_ints.has_value()};
  require(given == 1, one_value, "{} value attributes are given", given);
  return {tensor().type()};
}

}  // namespace assay::ops
