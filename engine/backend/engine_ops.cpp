#include "engine/backend/engine_ops.h"

#include "engine/ops/boundary.h"
#include "engine/ops/reverse_sequence.h"

namespace assay::ops {
namespace {

Schema transfer(std::string_view name) {
  return {.name = name,
          .rule_prefix = "transfer",
          .domain = internal_domain,
          .inputs = {{"source", dtypes::any}},
          .outputs = {{"target"}}};
}

}  // namespace

const Schema& Transfer::schema() const {
  static const std::array schemas{transfer("Copy"), transfer("Import")};
  return schemas[static_cast<size_t>(strategy)];
}

void Transfer::fields(Fields& f) {
  std::string source = from ? from->traits().name : "";
  std::string target = to ? to->traits().name : "";
  f(Fields::internal("from"), source);
  f(Fields::internal("to"), target);
}

const Schema& WidenLengths::schema() const {
  static const Schema schema{.name = "WidenLengths",
                             .rule_prefix = "lstm",
                             .domain = internal_domain,
                             .inputs = {Port{"sequence_lens", {DType::i32}}.checked()},
                             .outputs = {{"lengths"}},
                             .rules = {lengths_range}};
  return schema;
}

void WidenLengths::check_values(const Operands& inputs) const { require_lengths_within(inputs.value(0), steps); }

const Schema& CheckedInput::schema() const {
  static const Schema schema{.name = "CheckedInput",
                             .rule_prefix = "checked_input",
                             .domain = internal_domain,
                             .inputs = {Port{"input", dtypes::all}.checked()},
                             .outputs = {{"output"}}};
  return schema;
}

void CheckedInput::check_values(const Operands& inputs) const {
  const Operands& known = layer->inputs;
  std::vector<std::optional<Operand>> operands(known.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (known.has(i)) operands[i] = known.is_constant(i) ? Operand::of(known.value(i)) : Operand{known.type(i)};
  }
  operands[input] = Operand::of(inputs.value(0));
  layer->op.check_values(Operands(std::move(operands), known.output_count()), layer->label);
}

const Schema& ReleasedConstant::schema() const {
  static const Schema schema{
      .name = "ReleasedConstant", .rule_prefix = "constant", .domain = internal_domain, .outputs = {{"output"}}};
  return schema;
}

bool needs_backend(const Operator& op) {
  return !(op.is<Input>() || op.is<Output>() || op.is<Constant>() || op.is<Transfer>() || op.is<WidenLengths>() ||
           op.is<CheckedInput>() || op.is<ReleasedConstant>());
}

}  // namespace assay::ops
