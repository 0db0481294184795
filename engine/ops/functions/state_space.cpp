#include "engine/ops/functions/state_space.h"

#include <cmath>

#include "engine/op/opset_nodes.h"
#include "engine/ops/conv.h"
#include "engine/ops/functions/attention_parts.h"

namespace assay::ops {
namespace {

constexpr DTypeSet short_floats{DType::f32, DType::f16, DType::bf16};

constexpr Rule depthwise_weights{"weights_shape", "There is one kernel for each channel"};
constexpr Rule depthwise_bias{"bias_shape", "The bias has one entry for each channel"};
constexpr Rule taps_positive{"window_positive", "The kernel's extent and the dilation are at least 1"};
constexpr Rule carried_shape{"state_shape", "The past state has the shape of the present one"};
constexpr Rule rule_inputs{"rule_inputs", "decay and beta are given if the update rule has them, and not otherwise"};
constexpr Rule gate_shape{"gate_shape", "decay and beta have one entry for each token, and fit the heads"};

constexpr std::array<std::string_view, 3> gate_names{"none", "silu", "swish"};
constexpr std::array<std::string_view, 4> update_names{"linear", "gated", "delta", "gated_delta"};
constexpr std::array update_words{WordSpec{.word = "gated_delta", .simpler = "delta"}};

// A KnownLayer does not tell which outputs are read, so the generator sets v_num_heads where it wants `states`.
void drop_states_output(ImportedNode& node) { node.output_count = std::min<size_t>(node.output_count, 2); }

// Its last extent may be either of two.
void require_gate(std::string_view name, const Operands& inputs, size_t input, int64_t usual, int64_t other) {
  if (!inputs.has(input)) return;
  const Shape& query = inputs.shape(LinearAttention::query);
  const bool is_other = inputs.rank(input) == 3 && inputs.shape(input)[2] == other;
  require_shape(name, inputs, input, {query[0], query[1], is_other ? other : usual}, gate_shape);
}

// The inputs in f32 as [batch, steps, state heads, rows, columns], so that a step of each is a batch of matrices.
class LinearAttentionSteps {
 public:
  LinearAttentionSteps(const Parts& parts, const LinearAttention& op, const Parts::Slots& inputs, const Shape& state)
      : parts_(parts), heads_(state[1]) {
    using Op = LinearAttention;
    const int64_t key_size = state[2];
    query_ = op.value_heads > 0 ? by_head(inputs[Op::query], op.key_heads, 1, key_size)
                                : by_head(inputs[Op::query], heads_, op.query_heads / heads_, key_size);
    key_ = by_head(inputs[Op::key], op.key_heads, 1, key_size);
    value_ = by_head(inputs[Op::value], heads_, 1, state[3]);
    if (op.has_decay()) {
      const int64_t rows = parts.shape(inputs[Op::decay])[2] / heads_;
      decay_ = parts.apply(Unary::Function::exp, by_head(inputs[Op::decay], heads_, rows, 1));
    }
    if (op.has_beta()) beta_ = by_head(inputs[Op::beta], parts.shape(inputs[Op::beta])[2], 1, 1);
  }

  // States are [batch, 1, state heads, key size, value size].
  OutputSlot next_state(OutputSlot state, int64_t step) const {
    if (decay_) state = parts_.mul(state, at(decay_, step));
    const OutputSlot key = at(key_, step);
    OutputSlot written = at(value_, step);
    if (beta_) written = parts_.mul(at(beta_, step), parts_.sub(written, parts_.matmul(key, state)));
    return parts_.add(state, parts_.mul(parts_.transpose_matrices(key), written));
  }

  OutputSlot read(OutputSlot state, int64_t step) const { return parts_.matmul(at(query_, step), state); }

 private:
  OutputSlot at(OutputSlot sequence, int64_t step) const { return parts_.slice(sequence, 1, step, step + 1); }

  // Each of the tensor's heads is repeated until there is one for each state head.
  OutputSlot by_head(OutputSlot x, int64_t heads, int64_t rows, int64_t columns) const {
    const int64_t batch = parts_.shape(x)[0];
    const int64_t steps = parts_.shape(x)[1];
    const OutputSlot split = parts_.reshape(parts_.widened(x), {batch * steps, heads, 1, rows * columns});
    return parts_.reshape(parts_.expand(split, {batch * steps, heads, heads_ / heads, rows * columns}),
                          {batch, steps, heads_, rows, columns});
  }

  const Parts& parts_;
  int64_t heads_;
  OutputSlot query_;
  OutputSlot key_;
  OutputSlot value_;
  OutputSlot decay_;
  OutputSlot beta_;
};

}  // namespace

const Schema& CausalConvWithState::schema() const {
  static const Schema schema{
      .name = "CausalConvWithState",
      .rule_prefix = "causal_conv_with_state",
      .oldest_opset = 27,
      .inputs = {{"input", short_floats}, {"weight"}, Port{"bias"}.optional(), Port{"past_state"}.optional()},
      .outputs = {{"output"}, {"present_state"}},
      .rules = {rules::rank, depthwise_weights, depthwise_bias, taps_positive, carried_shape, rules::size_overflow},
      .history = {{29, history::NewAttribute{"dilation"}}}};
  return schema;
}

void CausalConvWithState::fields(Fields& f) {
  f("activation", activation, gate_names);
  f("dilation", dilation);
}

TensorTypes CausalConvWithState::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(x), 3, 3);
  require_rank("weight", inputs.shape(weights), 3, 3);
  const int64_t channels = inputs.shape(x)[1];
  const int64_t taps = inputs.shape(weights)[2];
  require_shape("weight", inputs, weights, {channels, 1, taps}, depthwise_weights);
  require(taps >= 1 && dilation >= 1, taps_positive, "the kernel has {} taps with a dilation of {}", taps, dilation);
  if (inputs.has(bias)) require_shape("bias", inputs, bias, {channels}, depthwise_bias);
  const Shape state{inputs.shape(x)[0], channels, checked_mul(taps - 1, dilation)};
  if (inputs.has(past)) require_shape("past_state", inputs, past, state, carried_shape);
  return {inputs.type(x), {inputs.dtype(x), state}};
}

NodeBuilder::Slots CausalConvWithState::expand(NodeBuilder& builder, const Node& node,
                                               const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Shape& shape = node.inputs.shape(x);
  const OutputSlot history = inputs[past] ? inputs[past] : parts.zeros(node.output(1));
  if (shape[2] == 0) return {inputs[x], history};
  const OutputSlot samples = parts.concat({history, inputs[x]}, 2);
  const Conv conv{.window = {.dilations = {node.inputs.shape(weights)[2] > 1 ? dilation : 1}}, .group = shape[1]};
  const OutputSlot sums = builder.add(conv, {samples, inputs[weights], inputs[bias]});
  return {activation == Gate::none ? sums : parts.swish(sums, 1),
          parts.slice(samples, 2, shape[2], parts.shape(samples)[2])};
}

const Schema& LinearAttention::schema() const {
  static const Schema schema{
      .name = "LinearAttention",
      .rule_prefix = "linear_attention",
      .oldest_opset = 27,
      .inputs = {{"query", short_floats},
                 {"key"},
                 {"value"},
                 Port{"past_state", short_floats}.optional(),
                 Port{"decay"}.optional(),
                 Port{"beta"}.optional()},
      .outputs = {{"output"}, {"present_state"}, Port{"states"}.optional()},
      .rules = {rules::rank, heads_divide, key_value_shape, carried_shape, rule_inputs, gate_shape,
                rules::size_overflow},
      .history = {{29, history::NewAttribute{"v_num_heads"}}, {29, history::Before{drop_states_output}}}};
  return schema;
}

void LinearAttention::fields(Fields& f) {
  f(Fields::required("q_num_heads"), query_heads);
  f(Fields::required("kv_num_heads"), key_heads);
  f("v_num_heads", value_heads);
  f(Fields::Name("update_rule").with(update_words), update, update_names);
  f("scale", scale);
  f("chunk_size", chunk_size);
}

TensorTypes LinearAttention::infer(const Operands& inputs) const {
  for (const size_t input : {query, key, value}) require_rank(schema().input(input).name, inputs.shape(input), 3, 3);
  const int64_t batch = inputs.shape(query)[0];
  const int64_t steps = inputs.shape(query)[1];
  require(key_heads >= 1 && value_heads >= 0 && output_heads() % key_heads == 0 &&
              (value_heads == 0 || query_heads == key_heads),
          heads_divide, "{} heads of queries, {} of keys and {} of values do not fit together", query_heads, key_heads,
          value_heads);
  const int64_t key_size = checked_head_size("query", inputs.shape(query)[2], query_heads);
  const int64_t value_size = checked_head_size("value", inputs.shape(value)[2], state_heads());
  require(key_size > 0 && value_size > 0, heads_divide, "the heads have sizes of {} and {}", key_size, value_size);
  require_shape("key", inputs, key, {batch, steps, key_heads * key_size}, key_value_shape);
  require_shape("value", inputs, value, {batch, steps, state_heads() * value_size}, key_value_shape);

  require(inputs.has(decay) == has_decay() && inputs.has(beta) == has_beta(), rule_inputs,
          "the inputs decay and beta do not fit the rule {}", update_names[static_cast<size_t>(update)]);
  require_gate("decay", inputs, decay, state_heads(), checked_mul(state_heads(), key_size));
  require_gate("beta", inputs, beta, state_heads(), 1);
  const TensorType state{inputs.dtype(inputs.has(past) ? past : query), {batch, state_heads(), key_size, value_size}};
  if (inputs.has(past)) require_shape("past_state", inputs, past, state.shape, carried_shape);
  return {{inputs.dtype(query), {batch, steps, checked_mul(output_heads(), value_size)}},
          state,
          {state.dtype, {batch, steps, state_heads(), key_size, value_size}}};
}

NodeBuilder::Slots LinearAttention::expand(NodeBuilder& builder, const Node& node,
                                           const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  const TensorType& held = node.output(present);
  if (node.output().size() == 0) {
    Parts::Slots outputs = parts.zeros_for(node);
    if (inputs[past]) outputs[present] = inputs[past];
    return outputs;
  }
  const LinearAttentionSteps steps(parts, *this, inputs, held.shape);
  Shape one_step = held.shape;
  one_step.insert(one_step.begin() + 1, 1);
  OutputSlot state =
      inputs[past] ? parts.reshape(parts.widened(inputs[past]), one_step) : parts.zeros({DType::f32, one_step});
  Parts::Slots trajectory;
  Parts::Slots readings;
  for (int64_t step = 0; step < node.inputs.shape(query)[1]; ++step) {
    state = steps.next_state(state, step);
    trajectory.push_back(state);
    readings.push_back(steps.read(state, step));
  }
  const double factor = scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(held.shape[2]));
  const OutputSlot result = parts.reshape(parts.scaled(parts.concat(readings, 1), factor), node.output().shape);
  return {parts.cast(result, node.output().dtype), parts.cast(parts.reshape(state, held.shape), held.dtype),
          node.has_output(states) ? parts.cast(parts.concat(trajectory, 1), held.dtype) : OutputSlot{}};
}

}  // namespace assay::ops
