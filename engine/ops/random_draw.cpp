#include "engine/ops/random_draw.h"

#include <cmath>

#include "engine/op/type_codes.h"

namespace assay::ops {
namespace {

constexpr Rule drawn_type{"output_type", "The output's type is one that the operator has"};
constexpr Rule drawn_extents{"extents", "No extent of the output is negative"};
constexpr Rule distribution_exists{"distribution", "There is something to draw from",
                                   OpenRule{"ONNX gives the parameters of a distribution no range"}};

const std::vector<Schema>& random_draw_schemas() {
  const auto member = [](std::string_view name, std::string_view prefix, std::vector<Port> inputs,
                         std::vector<Rule> own) {
    return Schema{.name = name,
                  .rule_prefix = prefix,
                  .family = "random draw",
                  .inputs = std::move(inputs),
                  .outputs = {{"output"}},
                  .rules = std::move(own),
                  .history = {bf16_from_22}};
  };
  const std::vector<Rule> of_shape{drawn_type, distribution_exists, drawn_extents, rules::size_overflow};
  const std::vector<Rule> of_like{drawn_type, distribution_exists};
  const Port any{"input", dtypes::all};
  const Port real{"input", dtypes::floats};
  static const std::vector<Schema> schemas{
      member("RandomNormal", "random_normal", {}, of_shape),
      member("RandomNormalLike", "random_normal_like", {any}, of_like),
      member("RandomUniform", "random_uniform", {}, of_shape),
      member("RandomUniformLike", "random_uniform_like", {any}, of_like),
      member("Bernoulli", "bernoulli", {real}, {}).with_history({{15, history::Introduced{}}, bf16_from_22}),
      member("Multinomial", "multinomial", {real},
             {drawn_type, distribution_exists, drawn_extents, rules::rank, rules::size_overflow})};
  return schemas;
}

TensorType checked_draws(const RandomDraw& op, DType implied, DTypeSet allowed, const Shape& shape) {
  const DType dtype = op.dtype ? attribute_dtype("dtype", *op.dtype) : implied;
  require(allowed.contains(dtype), drawn_type, "the output would be {}, expected {}", dtype, allowed);
  for (const int64_t extent : shape) require(extent >= 0, drawn_extents, "the output would have the shape {}", shape);
  return {dtype, shape};
}

}  // namespace

std::vector<RandomDraw> RandomDraw::family() { return family_of<RandomDraw>(random_draw_schemas()); }
const Schema& RandomDraw::schema() const { return random_draw_schemas()[static_cast<size_t>(function)]; }

void RandomDraw::fields(Fields& f) {
  if (!is_discrete()) {
    f(is_normal() ? "mean" : "low", is_normal() ? mean : low);
    f(is_normal() ? "scale" : "high", is_normal() ? scale : high);
  }
  if (!has_input()) f(Fields::required("shape", Role::extents), shape);
  if (function == Function::multinomial) f("sample_size", sample_size);
  f({"dtype", Role::dtype}, dtype);
  f("seed", seed);
}

TensorTypes RandomDraw::infer(const Operands& inputs) const {
  if (function == Function::bernoulli) return {checked_draws(*this, inputs.dtype(0), dtypes::all, inputs.shape(0))};
  if (function == Function::multinomial) {
    require_rank("input", inputs.shape(0), 2, 2);
    require(inputs.shape(0)[1] > 0, distribution_exists, "there is no class");
    return {checked_draws(*this, DType::i32, dtypes::indices, {inputs.shape(0)[0], sample_size})};
  }
  require(scale >= 0 && std::isfinite(mean + scale), distribution_exists, "mean is {} and scale is {}", mean, scale);
  require(low <= high && std::isfinite(high - low), distribution_exists, "low is {} and high is {}", low, high);
  const TensorType like = has_input() ? inputs.type(0) : TensorType{DType::f32, shape};
  return {checked_draws(*this, like.dtype, dtypes::floats, like.shape)};
}

}  // namespace assay::ops
