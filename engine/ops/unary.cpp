#include "engine/ops/unary.h"

#include <algorithm>

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

struct Parameter {
  const char* name = nullptr;
  float standard = 0;
};

struct Member {
  std::string_view name;
  std::string_view rule_prefix;
  int64_t oldest_opset = 1;
  DTypeSet dtypes = dtypes::floats;
  Parameter alpha;
  Parameter beta;
};

constexpr DTypeSet signed_numbers = dtypes::floats | dtypes::signed_integers;

// In the order of Unary::Function.
constexpr Member members[]{
    {"Relu", "relu", 1, signed_numbers},
    {"Sigmoid", "sigmoid"},
    {"Tanh", "tanh"},
    {"Abs", "abs", 1, dtypes::numbers},
    {"Neg", "neg", 1, signed_numbers},
    {"Sign", "sign", 9, dtypes::numbers},
    {"Floor", "floor"},
    {"Ceil", "ceil"},
    {"Round", "round", 11},
    {"Not", "not", 1, {DType::boolean}},
    {"BitwiseNot", "bitwise_not", 18, dtypes::integers},
    {"Exp", "exp"},
    {"Log", "log"},
    {"Sqrt", "sqrt"},
    {"Reciprocal", "reciprocal"},
    {"Erf", "erf", 9},
    {"Sin", "sin", 7},
    {"Cos", "cos", 7},
    {"Tan", "tan", 7},
    {"Asin", "asin", 7},
    {"Acos", "acos", 7},
    {"Atan", "atan", 7},
    {"Sinh", "sinh", 9},
    {"Cosh", "cosh", 9},
    {"Asinh", "asinh", 9},
    {"Acosh", "acosh", 9},
    {"Atanh", "atanh", 9},
    {"Elu", "elu", 1, dtypes::floats, {"alpha", 1}},
    {"Selu", "selu", 1, dtypes::floats, {"alpha", 1.67326319217681884765625F}, {"gamma", 1.05070102214813232421875F}},
    {"Celu", "celu", 12, {DType::f32}, {"alpha", 1}},
    {"LeakyRelu", "leaky_relu", 1, dtypes::floats, {"alpha", 0.01F}},
    {"ThresholdedRelu", "thresholded_relu", 10, dtypes::floats, {"alpha", 1}},
    {"Shrink",
     "shrink",
     9,
     dtypes::integers | DTypeSet{DType::f32, DType::f16, DType::f64},
     {"lambd", 0.5F},
     {"bias", 0}},
    {"HardSigmoid", "hard_sigmoid", 1, dtypes::floats, {"alpha", 0.2F}, {"beta", 0.5F}},
    {"HardSwish", "hard_swish", 14},
    {"Softplus", "softplus"},
    {"Softsign", "softsign"},
    {"Mish", "mish", 18},
    {"Gelu", "gelu", 20},
};
static_assert(std::size(members) == static_cast<size_t>(Unary::Function::gelu) + 1);

const Member& member_of(const Unary& op) { return members[static_cast<size_t>(op.function)]; }

void restore_rounded_selu_defaults(OldNode& node) {
  if (node.opset >= 6) return;
  node.attributes.emplace("alpha", 1.6732F);
  node.attributes.emplace("gamma", 1.0507F);
}

const std::vector<Schema>& unary_schemas() {
  static const std::vector<Schema> schemas = [] {
    std::vector<Schema> all;
    for (const Member& member : members) {
      all.push_back({.name = member.name,
                     .rule_prefix = member.rule_prefix,
                     .oldest_opset = member.oldest_opset,
                     .inputs = {{"X", member.dtypes}},
                     .outputs = {{"Y"}},
                     .upgrade = member.name == "Selu" ? restore_rounded_selu_defaults : nullptr});
    }
    return all;
  }();
  return schemas;
}

const std::vector<Schema>& classify_schemas() {
  const auto test = [](std::string_view name, std::string_view prefix, int64_t oldest) -> Schema {
    return {.name = name,
            .rule_prefix = prefix,
            .oldest_opset = oldest,
            .inputs = {{"X", dtypes::floats}},
            .outputs = {{"Y"}}};
  };
  static const std::vector<Schema> schemas{test("IsNaN", "is_nan", 9), test("IsInf", "is_inf", 10)};
  return schemas;
}

void upgrade_cast(OldNode& node) {
  // It concerns only a type that Assay lacks.
  if (node.opset >= 24) node.attributes.erase("round_mode");

  const auto to = node.attributes.find("to");
  if (node.opset >= 6 || to == node.attributes.end() || !std::holds_alternative<std::string>(to->second)) return;
  // In the order of their codes.
  constexpr std::array<std::string_view, 14> names{"UNDEFINED", "FLOAT",  "UINT8",  "INT8",   "UINT16",
                                                   "INT16",     "INT32",  "INT64",  "STRING", "BOOL",
                                                   "FLOAT16",   "DOUBLE", "UINT32", "UINT64"};
  const std::string name = std::get<std::string>(to->second);
  const int64_t code = std::find(names.begin(), names.end(), name) - names.begin();
  require(code < std::ssize(names), rules::attribute, "attribute to is \"{}\", which is no element type", name);
  to->second = code;
}

const std::vector<Schema>& cast_schemas() {
  static const std::vector<Schema> schemas{{.name = "Cast",
                                            .rule_prefix = "cast",
                                            .inputs = {{"input", dtypes::all}},
                                            .outputs = {{"output"}},
                                            .upgrade = upgrade_cast},
                                           {.name = "CastLike",
                                            .rule_prefix = "cast_like",
                                            .inputs = {{"input", dtypes::all}, {"target_type", dtypes::all}},
                                            .outputs = {{"output"}},
                                            .upgrade = upgrade_cast}};
  return schemas;
}

}  // namespace

std::vector<Unary> Unary::family() { return family_of<Unary>(unary_schemas()); }
Unary Unary::defaults() const { return {function, member_of(*this).alpha.standard, member_of(*this).beta.standard}; }
const Schema& Unary::schema() const { return unary_schemas()[static_cast<size_t>(function)]; }
TensorTypes Unary::infer(const Operands& inputs) const { return {inputs.type(0)}; }
void Unary::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

size_t Unary::parameter_count() const {
  const Member& member = member_of(*this);
  return member.beta.name != nullptr ? 2 : member.alpha.name != nullptr ? 1 : 0;
}

std::optional<Activation> Unary::as_activation() const {
  const std::optional<Activation> named = Activation::named(schema().name);
  return named ? std::optional(Activation{named->kind, alpha, beta}) : std::nullopt;
}

void Unary::fields(Fields& f) {
  static constexpr std::array<std::string_view, 2> approximations{"none", "tanh"};
  if (parameter_count() > 0) f(member_of(*this).alpha.name, alpha);
  if (parameter_count() > 1) f(member_of(*this).beta.name, beta);
  if (function == Function::gelu) f("approximate", approximation, approximations);
}

std::vector<Classify> Classify::family() { return family_of<Classify>(classify_schemas()); }
const Schema& Classify::schema() const { return classify_schemas()[static_cast<size_t>(function)]; }
TensorTypes Classify::infer(const Operands& inputs) const { return {{DType::boolean, inputs.shape(0)}}; }
void Classify::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

void Classify::fields(Fields& f) {
  if (function != Function::is_inf) return;
  f("detect_negative", detect_negative);
  f("detect_positive", detect_positive);
}

std::vector<Cast> Cast::family() { return family_of<Cast>(cast_schemas()); }
const Schema& Cast::schema() const { return cast_schemas()[static_cast<size_t>(function)]; }

void Cast::fields(Fields& f) {
  if (function == Function::cast) f(Fields::required("to"), to);
  f("saturate", saturate);
}

TensorTypes Cast::infer(const Operands& inputs) const {
  return {{function == Function::cast ? to : inputs.dtype(1), inputs.shape(0)}};
}

void Cast::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (function == Function::cast_like) choice.inputs[1] = query.held[1];
}

}  // namespace assay::ops
