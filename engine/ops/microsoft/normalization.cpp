#include "engine/ops/microsoft/normalization.h"

#include "engine/ops/functions/statistics.h"
#include "engine/ops/microsoft/domain.h"
#include "engine/ops/normalization.h"

namespace assay::ops::microsoft {
namespace {

constexpr Rule skip_shape{"skip_shape", "The skip has the input's shape, or that of one batch item"};
constexpr Rule ids_shape{"ids_shape", "The segments, the positions and the mask have one entry for each token"};
constexpr Rule id_range{"index_range", "Each id is a row of its table"};

// The simplified form takes no mean, and its documents do not say what that output then holds.
void refuse_unused_mean(ImportedNode& node) {
  const bool has_mean = node.outputs.size() > SkipNormalization::mean && !node.outputs[SkipNormalization::mean].empty();
  if (has_mean && node.op.as<SkipNormalization>()->function == SkipNormalization::Function::simplified) {
    throw Unsupported(Why::op, "the mean of SkipSimplifiedLayerNormalization is unsupported");
  }
}

Schema skip_schema(std::string_view name, std::string_view rule_prefix, std::vector<Port> last_inputs) {
  last_inputs.insert(last_inputs.begin(), {{"input", short_floats}, {"skip"}, {"gamma"}});
  return in_domain({.name = name,
                    .rule_prefix = rule_prefix,
                    .family = "skip normalization",
                    .inputs = std::move(last_inputs),
                    .outputs = {{"output"},
                                Port{"mean"}.optional(),
                                Port{"inv_std_var"}.optional(),
                                Port{"input_skip_bias_sum"}.optional()},
                    .rules = {rules::rank, skip_shape, parameter_shape}},
                   refuse_unused_mean);
}

// In the order of SkipNormalization::Function.
const std::vector<Schema>& skip_schemas() {
  static const std::vector<Schema> all{skip_schema("SkipLayerNormalization", "skip_layer_normalization",
                                                   {Port{"beta"}.optional(), Port{"bias"}.optional()}),
                                       skip_schema("SkipSimplifiedLayerNormalization",
                                                   "skip_simplified_layer_normalization", {Port{"bias"}.optional()})};
  return all;
}

}  // namespace

const Schema& SimplifiedLayerNormalization::schema() const {
  static const Schema schema{.name = "SimplifiedLayerNormalization",
                             .rule_prefix = "simplified_layer_normalization",
                             .inputs = {{"X", dtypes::floats}, {"scale", dtypes::floats}},
                             .outputs = {{"Y"}, Port{"inv_std_var"}.optional()},
                             .rules = RMSNormalization{}.schema().rules,
                             .onnx_allows_any_attribute = true};
  return schema;
}

void SimplifiedLayerNormalization::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
}

TensorTypes SimplifiedLayerNormalization::infer(const Operands& inputs) const {
  const TensorType result = RMSNormalization{axis, epsilon, stash_type}.infer(inputs).at(0);
  TensorType statistics{stash_type, result.shape};
  for (size_t i = checked_axis(axis, result.rank()); i < result.rank(); ++i) statistics.shape[i] = 1;
  return {result, statistics};
}

NodeBuilder::Slots SimplifiedLayerNormalization::expand(NodeBuilder& builder, const Node& node,
                                                        const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Ints axes = RMSNormalization{axis}.standardization(node.inputs).axes;
  const OutputSlot x = stash_type == DType::f32 ? parts.cast(inputs[0], DType::f32) : inputs[0];
  const Parts::Slots results = root_mean_square_norm(builder, x, inputs[1], axes, epsilon);
  return {results[0], parts.cast(results[1], stash_type)};
}

std::vector<SkipNormalization> SkipNormalization::family() { return family_of<SkipNormalization>(skip_schemas()); }
const Schema& SkipNormalization::schema() const { return skip_schemas()[static_cast<size_t>(function)]; }

TensorTypes SkipNormalization::infer(const Operands& inputs) const {
  const Shape& shape = inputs.shape(x);
  require_rank("input", shape, 2, 3);
  const Shape item(shape.end() - 2, shape.end());
  if (inputs.shape(skip) != item && inputs.shape(skip) != with_leading_ones(item, shape.size())) {
    require_shape("skip", inputs, skip, shape, skip_shape);
  }
  for (size_t input = gamma; input <= bias(); ++input) require_parameter(schema(), inputs, input, {shape.back()});
  TensorType statistics{DType::f32, shape};
  statistics.shape.back() = 1;
  return {inputs.type(x), statistics, statistics, inputs.type(x)};
}

NodeBuilder::Slots SkipNormalization::expand(NodeBuilder& builder, const Node& node,
                                             const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  // As one Sum, since kernels add the three in any order.
  Parts::Slots terms{inputs[x], inputs[skip], inputs[bias()]};
  std::erase(terms, OutputSlot{});
  const OutputSlot total = builder.add(Variadic{Variadic::Function::sum}, terms);
  if (function == Function::layer) {
    Parts::Slots results =
        builder.add_multi(LayerNormalization{.epsilon = epsilon}, {total, inputs[gamma], inputs[beta]});
    results.push_back(total);
    return results;
  }
  const Parts::Slots results = root_mean_square_norm(builder, total, inputs[gamma], {-1}, epsilon);
  return {results[0], parts.reduce(Reduce::Function::mean, parts.widened(total), {-1}), results[1], total};
}

const Schema& EmbedLayerNormalization::schema() const {
  static const Schema schema =
      in_domain({.name = "EmbedLayerNormalization",
                 .rule_prefix = "embed_layer_normalization",
                 .inputs = {Port{"input_ids", {DType::i32}}.checked(),
                            Port{"segment_ids"}.optional().checked(),
                            {"word_embedding", {DType::f32, DType::f16}},
                            {"position_embedding", {}, words},
                            Port{"segment_embedding", {}, words}.optional(),
                            {"gamma", {}, words},
                            {"beta", {}, words},
                            Port{"mask"}.optional(),
                            Port{"position_ids"}.optional().checked()},
                 .outputs = {{"output"}, Port{"mask_index"}.optional(), Port{"embedding_sum"}.optional()},
                 .rules = {rules::rank, ids_shape, parameter_shape, id_range, rules::size_overflow}});
  return schema;
}

void EmbedLayerNormalization::fields(Fields& f) {
  f("epsilon", epsilon);
  f("mask_index_type", mask_index_type);
}

TensorTypes EmbedLayerNormalization::infer(const Operands& inputs) const {
  require(inputs.has(segment_ids) == inputs.has(segments), rules::input_count,
          "only one of segment_ids and segment_embedding is given");
  for (const size_t input : {word_ids, words, places, segments}) {
    if (inputs.has(input)) require_rank(schema().input(input).name, inputs.shape(input), 2, 2);
  }
  const Shape& tokens = inputs.shape(word_ids);
  for (const size_t input : {segment_ids, mask, position_ids}) {
    if (!inputs.has(input) || (input == position_ids && inputs.shape(input) == Shape{1, tokens[1]})) continue;
    require_shape(schema().input(input).name, inputs, input, tokens, ids_shape);
  }
  const int64_t hidden = inputs.shape(words)[1];
  require_parameter(schema(), inputs, places,
                    {std::max(inputs.shape(places)[0], inputs.has(position_ids) ? 0 : tokens[1]), hidden});
  if (inputs.has(segments)) require_parameter(schema(), inputs, segments, {inputs.shape(segments)[0], hidden});
  for (const size_t input : {gamma, beta}) require_parameter(schema(), inputs, input, {hidden});
  const TensorType result{inputs.dtype(words), {tokens[0], tokens[1], hidden}};
  return {result, {DType::i32, {tokens[0]}}, result};
}

void EmbedLayerNormalization::check_values(const Operands& inputs) const {
  for (const auto& [ids, table] : {std::pair{word_ids, words}, {segment_ids, segments}, {position_ids, places}}) {
    if (inputs.has(ids))
      require_elements_within(schema().input(ids).name, inputs, ids, 0, inputs.shape(table)[0] - 1, id_range);
  }
}

NodeBuilder::Slots EmbedLayerNormalization::expand(NodeBuilder& builder, const Node& node,
                                                   const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Shape& tokens = node.inputs.shape(word_ids);
  Parts::Slots terms{parts.gather(inputs[words], inputs[word_ids]),
                     inputs[position_ids] ? parts.gather(inputs[places], inputs[position_ids])
                                          : parts.slice(inputs[places], 0, 0, tokens[1])};
  if (inputs[segments]) terms.push_back(parts.gather(inputs[segments], inputs[segment_ids]));
  const OutputSlot total = builder.add(Variadic{Variadic::Function::sum}, terms);
  const OutputSlot counts = inputs[mask]
                                ? parts.reshape(parts.reduce(Reduce::Function::sum, inputs[mask], {1}), {tokens[0]})
                                : parts.zeros({DType::i32, {tokens[0]}});
  return {builder.add(LayerNormalization{.epsilon = epsilon}, {total, inputs[gamma], inputs[beta]}), counts, total};
}

}  // namespace assay::ops::microsoft
