#include "engine/ops/unary.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/low_bit_history.h"
#include "engine/op/opset_nodes.h"
#include "engine/op/type_codes.h"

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
    {"Log1p", "log1p", 29},
    {"Expm1", "expm1", 29},
    {"Elu", "elu", 1, dtypes::floats, {"alpha", 1}},
    {"Selu", "selu", 1, dtypes::floats, {"alpha", 1.67326319217681884765625F}, {"gamma", 1.05070102214813232421875F}},
    {"Celu", "celu", 12, dtypes::floats, {"alpha", 1}},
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

void restore_rounded_selu_defaults(ImportedNode& node) {
  node.attributes.emplace("alpha", 1.6732F);
  node.attributes.emplace("gamma", 1.0507F);
}

void refuse_integer_erf(const Operands& inputs) {
  if (inputs.has(0) && dtypes::integers.contains(inputs.dtype(0))) {
    throw Unsupported(Why::dtype, text("ONNX does not say how Erf rounds to {}", inputs.dtype(0)));
  }
}

History unary_history(Unary::Function function) {
  using enum Unary::Function;
  switch (function) {
    case relu: return {{14, history::NewTypes{dtypes::signed_integers}}};
    case leaky_relu: return {{16, history::NewTypes{{DType::bf16}}}};
    case celu: return {{28, history::NewTypes{{DType::f16, DType::bf16, DType::f64}}}};
    case erf: return {{13, history::Before{.check = refuse_integer_erf}}};
    case selu:
      return {{6, history::Before{restore_rounded_selu_defaults}}, bf16_from_22};
      // clang-format off
    case round: case sin: case cos: case tan: case asin: case acos: case atan: case sinh: case cosh: case asinh:
    case acosh: case atanh: case elu: case thresholded_relu: case hard_sigmoid: case hard_swish: case softplus:
    case softsign: case mish: return {bf16_from_22};
    // clang-format on
    default: return {};
  }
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
                     .history = unary_history(static_cast<Unary::Function>(all.size()))});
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
            .inputs = {{"X", dtypes::floats | dtypes::float8s}},
            .outputs = {{"Y"}}};
  };
  const OpsetChange float8_from_20{20, history::NewTypes{dtypes::float8s}};
  static const std::vector<Schema> schemas{
      test("IsNaN", "is_nan", 9).with_history({float8_from_20}),
      test("IsInf", "is_inf", 10).with_history({{20, history::NewTypes{{DType::f16, DType::bf16}}}, float8_from_20})};
  return schemas;
}

constexpr Rule same_width{"same_width", "Both types have the same number of bits"};

void exchange_target_type(Fields& f, DType& to) {
  int64_t code = onnx_code(to);
  f(Fields::required("to", Role::dtype), code);
  to = attribute_dtype("to", code, dtypes::any);
}

void read_type_name(ImportedNode& node) {
  const auto to = node.attributes.find("to");
  if (to == node.attributes.end() || !std::holds_alternative<std::string>(to->second)) return;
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
  const OpsetChange saturate{19, history::NewAttribute{"saturate"}};
  const OpsetChange round_mode{24, history::NewAttribute{"round_mode"}};
  static const std::vector<Schema> schemas{
      {.name = "Cast",
       .rule_prefix = "cast",
       .inputs = {{"input", dtypes::any}},
       .outputs = {{"output"}},
       .history = with_low_bit_types(19, {{6, history::Before{read_type_name}}, saturate, round_mode})},
      {.name = "CastLike",
       .rule_prefix = "cast_like",
       .inputs = {{"input", movable_dtypes}, {"target_type", movable_dtypes}},
       .outputs = {{"output"}},
       .history = with_low_bit_types(19, {{15, history::Introduced{}}, saturate, round_mode})}};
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
  static constexpr std::array<std::string_view, 3> round_modes{"up", "down", "nearest"};
  if (function == Function::cast) exchange_target_type(f, to);
  f("saturate", saturate);
  f("round_mode", round_mode, round_modes);
}

TensorTypes Cast::infer(const Operands& inputs) const {
  return {{function == Function::cast ? to : inputs.dtype(1), inputs.shape(0)}};
}

void Cast::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (function == Function::cast_like) choice.inputs[1] = query.held[1];
}

const Schema& BitCast::schema() const {
  static const Schema schema{.name = "BitCast",
                             .rule_prefix = "bit_cast",
                             .oldest_opset = 26,
                             .inputs = {{"input", movable_dtypes}},
                             .outputs = {{"output"}},
                             .rules = {same_width}};
  return schema;
}

void BitCast::fields(Fields& f) { exchange_target_type(f, to); }

TensorTypes BitCast::infer(const Operands& inputs) const {
  const DType from = inputs.dtype(0);
  require(bits_of(from) == bits_of(to), same_width, "{} has {} bits, and {} has {}", from, bits_of(from), to,
          bits_of(to));
  return {{to, inputs.shape(0)}};
}

void BitCast::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

}  // namespace assay::ops
