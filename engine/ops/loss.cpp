#include "engine/ops/loss.h"

namespace assay::ops {
namespace {

constexpr Rule labels_shape{"labels_shape", "The labels have the shape of the scores without their classes"};
constexpr Rule class_weights{"weights_shape", "There is one weight for each class"};
constexpr Rule label_range{"label_range", "Each label is a class, or is ignore_index"};

constexpr std::array<std::string_view, 3> loss_reduction_names{"none", "sum", "mean"};

Schema loss_schema(std::string_view name, std::string_view rule_prefix, std::vector<Port> outputs) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {{"scores", dtypes::floats}, Port{"labels", dtypes::indices}.checked(), Port{"weights"}.optional()},
          .outputs = std::move(outputs),
          .rules = {rules::rank, labels_shape, class_weights, label_range}};
}

// In the order of Loss::Function.
const std::vector<Schema>& loss_schemas() {
  static const std::vector<Schema> all{
      loss_schema("NegativeLogLikelihoodLoss", "negative_log_likelihood_loss", {{"loss"}}).with_history({bf16_from_22}),
      loss_schema("SoftmaxCrossEntropyLoss", "softmax_cross_entropy_loss", {{"output"}, Port{"log_prob"}.optional()})};
  return all;
}

}  // namespace

std::vector<Loss> Loss::family() { return family_of<Loss>(loss_schemas()); }
const Schema& Loss::schema() const { return loss_schemas()[static_cast<size_t>(function)]; }

void Loss::fields(Fields& f) {
  f("reduction", reduction, loss_reduction_names);
  f("ignore_index", ignore_index);
}

TensorTypes Loss::infer(const Operands& inputs) const {
  require_rank("the scores", inputs.shape(scores), 2);
  Shape items = inputs.shape(scores);
  items.erase(items.begin() + 1);
  require_shape("labels", inputs, labels, items, labels_shape);
  if (inputs.has(weights)) require_shape("weights", inputs, weights, {inputs.shape(scores)[1]}, class_weights);
  TensorTypes types{{inputs.dtype(scores), reduction == Reduction::none ? items : Shape{}}};
  if (function == Function::softmax_cross_entropy) types.push_back(inputs.type(scores));
  return types;
}

void Loss::check_values(const Operands& inputs) const {
  const int64_t classes = inputs.shape(scores)[1];
  for (const int64_t label : inputs.integers(labels)) {
    require(label == ignore_index || (label >= 0 && label < classes), label_range, "label {} is outside {} classes",
            label, classes);
  }
}

}  // namespace assay::ops
