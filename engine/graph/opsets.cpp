#include "engine/graph/opsets.h"

#include <algorithm>

#include "engine/ops/boundary.h"
#include "engine/ops/join.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"

namespace assay {
namespace {

// In the tables, `ops` is a list of names with a blank on either side of each.
bool lists(std::string_view ops, std::string_view name) { return ops.find(text(" {} ", name)) != ops.npos; }

// They take their axes as an attribute before opset 18.
constexpr std::string_view late_reductions =
    " ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare ";

struct NewAttribute {
  int64_t opset;
  std::string_view ops;
  std::string_view name;
  std::string_view value;  // If given, only this value is new.
};

constexpr NewAttribute new_attributes[] = {
    {14, " BatchNormalization ", "training_mode"},
    {14, " GRU LSTM RNN ", "layout"},
    {14, " Reshape ", "allowzero"},
    {15, " Shape ", "start"},
    {15, " Shape ", "end"},
    {16, " ScatterElements ScatterND ", "reduction"},
    {18, " ScatterElements ScatterND ", "reduction", "max"},
    {18, " ScatterElements ScatterND ", "reduction", "min"},
    {18, " LpPool ", "ceil_mode"},
    {18, " LpPool ", "dilations"},
    {18, " Resize ", "antialias"},
    {18, " Resize ", "axes"},
    {18, " Resize ", "keep_aspect_ratio_policy"},
    {18, late_reductions, "noop_with_empty_axes"},
    {19, " AveragePool ", "dilations"},
    {19, " Cast CastLike QuantizeLinear ", "saturate"},
    {19, " Pad ", "mode", "wrap"},
    {19, " Resize ", "coordinate_transformation_mode", "half_pixel_symmetric"},
    {21, " DequantizeLinear QuantizeLinear ", "block_size"},
    {21, " QuantizeLinear ", "output_dtype"},
    {23, " DequantizeLinear ", "output_dtype"},
    {23, " QuantizeLinear ", "precision"},
    {24, " Cast CastLike ", "round_mode"},
};

constexpr size_t any_port = SIZE_MAX;
constexpr DTypeSet bf16{DType::bf16};
constexpr DTypeSet halves{DType::f16, DType::bf16};

struct NewTypes {
  int64_t opset;
  std::string_view ops;
  DTypeSet dtypes;
  size_t input = any_port;  // Outputs count among "any".
};

constexpr NewTypes new_types[] = {
    {14, " Add Div Mul Sub ", {DType::i8, DType::i16, DType::u8, DType::u16}},
    {14, " BatchNormalization ", bf16},
    {14, " CumSum ", halves},
    {14, " Relu ", dtypes::signed_integers},
    {15, " Pow ", bf16, 1},
    {16, " GreaterOrEqual LeakyRelu LessOrEqual PRelu Where ", bf16},
    {19, " DequantizeLinear QuantizeLinear ", halves},
    {19, " QuantizeLinear ", {DType::i32}, 1},
    {20, " ConstantOfShape ", bf16},
    {20, " IsInf ", halves},
    {20, " ReduceMax ReduceMin ", {DType::boolean}},
    {21, " DequantizeLinear QuantizeLinear ", {DType::i16, DType::u16}},
    {21, " GroupNormalization ", dtypes::all},  // Its form of opset 18 was withdrawn.
    {21, " QLinearMatMul ", halves},
    {22, " Dropout ", bf16, 1},
    {22,
     " Acos Acosh Asin Asinh Atan Atanh AveragePool Conv ConvTranspose Cos Cosh Elu EyeLike GRU GlobalAveragePool "
     "GlobalLpPool GlobalMaxPool HardSigmoid HardSwish InstanceNormalization LSTM LpNormalization LpPool MaxPool Mish "
     "NegativeLogLikelihoodLoss RNN Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu ",
     bf16},
    {24, " TopK ", bf16},
    {27, " Range ", halves},
};

// Operators that are read at any opset, since old forms are rewritten with one and exporters wrote the other early.
constexpr std::pair<int64_t, std::string_view> early_operators[] = {{15, "CastLike"}, {17, "LayerNormalization"}};

// Operators whose float inputs had to be of one type before that opset.
constexpr std::pair<int64_t, std::string_view> mixed_types[] = {{15, "BatchNormalization"}, {23, "QuantizeLinear"}};

// The value of an input, if the model itself holds it.
std::optional<Tensor> constant_input(const Graph& graph, const Layer& layer, size_t input) {
  const auto* constant = layer.source(input) ? graph.layer(layer.source(input).layer).op.as<ops::Constant>() : nullptr;
  return constant != nullptr ? std::optional(constant->tensor()) : std::nullopt;
}

std::vector<DType> known_dtypes(const Graph& graph, const Layer& layer, size_t input) {
  std::vector<OutputSlot> slots = input == any_port ? layer.sources() : std::vector{layer.source(input)};
  for (size_t i = 0; input == any_port && i < layer.output_count(); ++i) slots.push_back({layer.id(), i});
  std::vector<DType> dtypes;
  for (const OutputSlot slot : slots) {
    if (slot && graph.tensor(slot).type) dtypes.push_back(graph.type(slot).dtype);
  }
  return dtypes;
}

// Before opset 22, ceil_mode adds a window even if it starts in the padding behind the input.
template <class Pool>
bool drops_a_window(const Graph& graph, const Layer& layer) {
  const auto* pool = layer.op.as<Pool>();
  if (pool == nullptr || !pool->ceil_mode || !graph.tensor({layer.id(), 0}).type) return false;
  return pool->window.auto_pad == ops::Window::AutoPad::not_set &&
         std::ranges::any_of(pool->axes(graph.operands(layer.id())), [](const ops::WindowAxis& axis) {
           return (axis.output - 1) * axis.stride + axis.span() < axis.before + axis.input + axis.after;
         });
}

// `detail` follows the operator's name, as in " with mode=wrap".
using Raise = std::function<void(int64_t opset, const std::string& detail)>;

void raise_for_attributes(const Operator& op, const Raise& raise) {
  for (const auto& [attribute, value] : op.attributes()) {
    for (const NewAttribute& row : new_attributes) {
      if (row.name != attribute || !lists(row.ops, op.name())) continue;
      if (row.value.empty()) raise(row.opset, text(" with {}", attribute));
      if (value == AttributeValue(std::string(row.value))) raise(row.opset, text(" with {}={}", attribute, row.value));
    }
  }
}

void raise_for_types(const Graph& graph, const Layer& layer, const Raise& raise) {
  for (const NewTypes& row : new_types) {
    if (!lists(row.ops, layer.op.name())) continue;
    for (const DType dtype : known_dtypes(graph, layer, row.input)) {
      if (row.dtypes.contains(dtype)) raise(row.opset, text(" of {}", dtype));
    }
  }
  for (const auto& [opset, op] : mixed_types) {
    if (op != layer.op.name()) continue;
    std::vector<DType> floats = known_dtypes(graph, layer, any_port);
    std::erase_if(floats, [](DType dtype) { return !is_float(dtype); });
    if (std::ranges::adjacent_find(floats, std::not_equal_to{}) != floats.end()) raise(opset, " of mixed float types");
  }
}

}  // namespace

OpsetNeed opset_need(const Graph& graph, const Layer& layer) {
  OpsetNeed need;
  const std::string_view name = layer.op.name();
  if (layer.op.schema().domain != onnx_domain) return need;
  const auto raise = [&](int64_t opset, const std::string& detail) {
    if (opset > need.opset) need = {opset, text("{}{}", name, detail)};
  };
  raise(layer.op.schema().oldest_opset, "");
  for (const auto& [opset, op] : early_operators) {
    if (op == name) raise(opset, "");
  }
  raise_for_attributes(layer.op, raise);
  raise_for_types(graph, layer, raise);

  if (drops_a_window<ops::MaxPool>(graph, layer) || drops_a_window<ops::AveragePool>(graph, layer) ||
      drops_a_window<ops::LpPool>(graph, layer)) {
    raise(22, " with a last window that ceil_mode leaves out");
  }
  const auto is_fed = [&](size_t input) { return layer.source(input) && !constant_input(graph, layer, input); };
  if (lists(late_reductions, name) && is_fed(1)) raise(18, " with axes as an input");
  if (layer.op.is<ops::Pad>() && layer.source(ops::Pad::axes) && (is_fed(ops::Pad::axes) || is_fed(ops::Pad::pads))) {
    raise(18, " with axes");
  }
  return need;
}

void rewrite_for_opset(const Graph& graph, const Layer& layer, int64_t opset, Model::Node& node,
                       const std::function<std::string(const Ints&)>& add_list) {
  if (node.domain != onnx_domain) return;
  // These can only be at their defaults.
  for (const NewAttribute& row : new_attributes) {
    if (row.opset > opset && row.value.empty() && lists(row.ops, node.op_type))
      node.attributes.erase(std::string(row.name));
  }
  if (opset >= 18) return;

  if (lists(late_reductions, node.op_type) && layer.source(1)) {
    const Ints axes = constant_input(graph, layer, 1).value().integers();
    if (!axes.empty()) node.attributes["axes"] = axes;
    node.inputs.resize(1);
  } else if (layer.op.is<ops::Split>() && node.attributes.erase("num_outputs") > 0) {
    const size_t axis = checked_axis(layer.op.as<ops::Split>()->axis, graph.type(layer.source(0)).rank());
    Ints sizes;
    for (size_t i = 0; i < layer.output_count(); ++i) sizes.push_back(graph.type({layer.id(), i}).shape[axis]);
    if (sizes.front() != sizes.back()) node.inputs.push_back(add_list(sizes));
  } else if (layer.op.is<ops::Pad>() && layer.source(ops::Pad::axes)) {
    auto [pads, after] = ops::Pad::amounts(graph.operands(layer.id()));
    pads.insert(pads.end(), after.begin(), after.end());
    node.inputs[ops::Pad::pads] = add_list(pads);
    node.inputs.resize(layer.source(ops::Pad::constant_value) ? 3 : 2);
  }
}

}  // namespace assay
