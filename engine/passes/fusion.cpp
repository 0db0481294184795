#include "engine/passes/fusion.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/graph/builder.h"
#include "engine/ops/conv.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/matmul.h"
#include "engine/ops/normalization.h"
#include "engine/passes/assignment.h"
#include "engine/passes/rewrite.h"
#include "engine/tensor/float_range.h"

namespace assay {
namespace {

// Conv and Gemm agree in these.
constexpr size_t weights_input = 1;
constexpr size_t bias_input = 2;
constexpr size_t channel_axis = 1;

using Reals = std::vector<double>;

// x * scale + shift, for each channel.
struct ChannelMap {
  Reals scale;
  Reals shift;
};

// A product with a follower inside it.
struct Fused {
  Operator op;
  std::map<size_t, Tensor> new_inputs;
};

std::optional<ops::Activation> clip_as_activation(const Operands& inputs) {
  const double highest = highest_float(inputs.dtype(ops::Clip::x));
  ops::Activation clip{ops::Activation::Kind::clip};
  for (const size_t input : {ops::Clip::low, ops::Clip::high}) {
    if (inputs.has(input) && !inputs.is_constant(input)) return std::nullopt;
    const bool is_low = input == ops::Clip::low;
    const double exact = inputs.has(input) ? inputs.value(input).real(0) : is_low ? -highest : highest;
    float& bound = is_low ? clip.alpha : clip.beta;
    bound = static_cast<float>(exact);
    if (bound != exact) return std::nullopt;
  }
  return clip;
}

std::optional<ops::Activation> as_activation(const Node& follower) {
  if (const auto* unary = follower.op.as<ops::Unary>()) return unary->as_activation();
  return follower.op.is<ops::Clip>() ? clip_as_activation(follower.inputs) : std::nullopt;
}

std::optional<ChannelMap> normalization_as_map(const ops::BatchNormalization& op, const Operands& inputs) {
  using Op = ops::BatchNormalization;
  for (const size_t parameter : {Op::scale, Op::bias, Op::mean, Op::variance}) {
    if (!inputs.is_constant(parameter)) return std::nullopt;
  }
  if (op.data_layout != Layout::channels_first) return std::nullopt;
  ChannelMap map{inputs.value(Op::scale).reals(), inputs.value(Op::bias).reals()};
  for (int64_t c = 0; c < std::ssize(map.scale); ++c) {
    map.scale[c] /= std::sqrt(inputs.value(Op::variance).real(c) + op.epsilon);
    map.shift[c] -= inputs.value(Op::mean).real(c) * map.scale[c];
  }
  return map;
}

std::optional<ChannelMap> addend_as_map(const Tensor& addend, const Shape& product) {
  const Shape shape = with_leading_ones(addend.shape(), product.size());
  const int64_t channels = product[channel_axis];
  if (broadcast(shape, product) != product || addend.size() != shape[channel_axis]) return std::nullopt;
  return ChannelMap{Reals(channels, 1), addend.size() == channels ? addend.reals() : Reals(channels, addend.real(0))};
}

// `input` is where the follower reads the product.
std::optional<ChannelMap> as_channel_map(const Node& follower, size_t input) {
  if (const auto* normalization = follower.op.as<ops::BatchNormalization>()) {
    return normalization_as_map(*normalization, follower.inputs);
  }
  const auto* binary = follower.op.as<ops::Binary>();
  if (binary == nullptr || binary->function != ops::add.function || !follower.inputs.is_constant(1 - input)) {
    return std::nullopt;
  }
  return addend_as_map(follower.inputs.value(1 - input), follower.inputs.shape(input));
}

// Stores a * b, and tells if that was within `tolerance` of it. An overflow or a NaN never is.
bool store_product(Tensor& tensor, int64_t position, double a, double b, double tolerance) {
  tensor.set_real(position, a * b);
  const double stored = tensor.real(position);
  return std::isfinite(stored) && std::abs(std::fma(a, b, -stored)) <= tolerance * std::abs(stored);
}

// A product's error budget has room for one more f32 rounding of each term, but not for a 16-bit one.
constexpr double f32_rounding = 0x1p-24;

std::optional<Tensor> scaled_weights(const Node& product, const Reals& scale) {
  if (!product.inputs.is_constant(weights_input)) return std::nullopt;
  Tensor weights = product.inputs.value(weights_input);
  const Reals values = weights.reals();
  const auto* gemm = product.op.as<ops::Gemm>();
  const size_t stride = gemm != nullptr && !gemm->transpose_b ? 1 : values.size() / scale.size();
  // Sums of integers are exact, so their budget has room for nothing.
  const bool are_integers = std::all_of(values.begin(), values.end(), [](double w) { return w == std::trunc(w); });
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (!store_product(weights, i, values[i], scale[i / stride % scale.size()], are_integers ? 0 : f32_rounding)) {
      return std::nullopt;
    }
  }
  return weights;
}

std::optional<Tensor> mapped_bias(const Node& product, const ChannelMap& map) {
  const Operands& inputs = product.inputs;
  if (inputs.has(bias_input) && !inputs.is_constant(bias_input)) return std::nullopt;
  const Tensor old = inputs.has(bias_input) ? inputs.value(bias_input) : Tensor({inputs.dtype(0), {}});
  const auto* gemm = product.op.as<ops::Gemm>();
  const double factor = gemm != nullptr ? gemm->beta : 1;

  Tensor bias({old.dtype(), broadcast(old.shape(), {std::ssize(map.scale)}).value()});
  const Ints strides = broadcast_strides(old.shape(), bias.shape());
  bool fits = true;
  for_each_index(bias.shape(), [&](const Ints& index, int64_t position) {
    const double value = factor * old.real(offset_of(index, strides)) * map.scale[index.back()];
    fits = fits && store_product(bias, position, value + map.shift[index.back()], 1, f32_rounding);
  });
  return fits ? std::optional(bias) : std::nullopt;
}

std::optional<Fused> fuse_channel_map(const Node& product, const ChannelMap& map) {
  Fused fused{product.op};
  if (std::ranges::count(map.scale, 1.0) != std::ssize(map.scale)) {
    const std::optional<Tensor> weights = scaled_weights(product, map.scale);
    if (!weights) return std::nullopt;
    fused.new_inputs[weights_input] = *weights;
  }
  const std::optional<Tensor> bias = mapped_bias(product, map);
  if (!bias) return std::nullopt;
  fused.new_inputs[bias_input] = *bias;
  if (product.op.is<ops::Gemm>()) {
    ops::Gemm gemm = *product.op.as<ops::Gemm>();
    gemm.beta = 1;
    fused.op = gemm;
  }
  return fused;
}

template <class Op>
Fused with_activation(Op op, const ops::Activation& activation) {
  op.activation = activation;
  return {std::move(op)};
}

std::optional<Fused> fuse(const Node& product, const Node& follower, size_t input) {
  if (const std::optional<ops::Activation> activation = as_activation(follower)) {
    if (const auto* conv = product.op.as<ops::Conv>()) return with_activation(*conv, *activation);
    return with_activation(*product.op.as<ops::Gemm>(), *activation);
  }
  const std::optional<ChannelMap> map = as_channel_map(follower, input);
  return map ? fuse_channel_map(product, *map) : std::nullopt;
}

Node node_of(const Fused& fused, const Operands& old) {
  std::vector<std::optional<Operand>> operands(old.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (old.has(i)) operands[i] = old.is_constant(i) ? Operand::of(old.value(i)) : Operand{old.type(i)};
  }
  for (const auto& [input, value] : fused.new_inputs) operands[input] = Operand::of(value);
  return Node::of(fused.op, Operands(std::move(operands)));
}

bool can_take_follower(const Graph& graph, const Layer& layer) {
  const auto* conv = layer.op.as<ops::Conv>();
  const auto* gemm = layer.op.as<ops::Gemm>();
  const bool is_open = (conv != nullptr && !conv->activation && conv->data_layout == Layout::channels_first) ||
                       (gemm != nullptr && !gemm->activation);
  if (!is_open) return false;
  const TensorType& result = graph.type({layer.id(), 0});
  if (gemm != nullptr && result.rank() != 2) return false;  // Only a matrix has its columns on the channel axis.
  const std::set<InputSlot>& readers = graph.consumers({layer.id(), 0});
  return is_float(result.dtype) && result.size() > 0 && readers.size() == 1 &&
         graph.layer(readers.begin()->layer).backend == layer.backend;
}

bool fuse_follower(Graph& graph, Layer& layer, const Backends& backends) {
  if (!can_take_follower(graph, layer)) return false;
  const InputSlot reader = *graph.consumers({layer.id(), 0}).begin();
  const Operator& follower = graph.layer(reader.layer).op;
  if (follower.schema().has_variadic_inputs()) return false;  // Never fused, and dear to describe once for each input.
  const Node product = graph.node(layer.id());
  const std::optional<Fused> fused = fuse(product, graph.node(reader.layer), reader.index);
  if (!fused || !supports(*backends.at(layer.backend.value()), node_of(*fused, product.inputs))) return false;

  layer.op = fused->op;
  for (const auto& [input, value] : fused->new_inputs) {
    const OutputSlot old = layer.source(input);
    reconnect(graph, {layer.id(), input}, GraphBuilder(graph, layer).constant(value));
    erase_if_unread_constant(graph, old);
  }
  replace_layer(graph, reader.layer, {{layer.id(), 0}});
  return true;
}

}  // namespace

void fuse_layers(Graph& graph, const Backends& backends) {
  for (const LayerId id : graph.layers()) {
    if (!graph.contains(id)) continue;
    while (fuse_follower(graph, graph.layer(id), backends)) {
    }
  }
}

}  // namespace assay
