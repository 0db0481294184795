#include "engine/ops/normalization.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule per_channel{"per_channel", "Each parameter has one entry for each channel"};

void upgrade_batch_normalization(OldNode& node) {
  // Before opset 7 a flag chose the mode; since exporters left it out, the outputs decide here too.
  if (node.opset < 7) node.attributes.erase("is_test");
  if (node.opset < 9) {
    const auto spatial = node.attributes.extract("spatial");
    if (spatial && spatial.mapped() == AttributeValue(int64_t{0})) {
      throw Unsupported(Why::attribute, "BatchNormalization with statistics for each pixel is unsupported");
    }
  }
  // From opset 14 a flag chooses again, and without it further outputs are invalid.
  const auto flag = node.attributes.find("training_mode");
  const bool may_train =
      node.opset < 14 || (flag != node.attributes.end() && flag->second != AttributeValue(int64_t{0}));
  if (may_train && node.output_count > 1) {
    throw Unsupported(Why::attribute, "BatchNormalization's training outputs are unsupported");
  }
}

}  // namespace

const Schema& BatchNormalization::schema() const {
  static const Schema schema{.name = "BatchNormalization",
                             .rule_prefix = "batch_normalization",
                             .inputs = {{"X", dtypes::floats},
                                        {"scale", dtypes::floats},
                                        {"B", {}, scale},
                                        {"input_mean", dtypes::floats},
                                        {"input_var", {}, mean}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, per_channel},
                             .upgrade = upgrade_batch_normalization};
  return schema;
}

void BatchNormalization::fields(Fields& f) {
  f("epsilon", epsilon);
  f("momentum", momentum);
  f("training_mode", training_mode);
  f(Fields::internal("layout"), data_layout, layout_names);
}

Shape BatchNormalization::channels_first_shape(const Shape& input) const {
  return input.size() == 1 ? Shape{input[0], 1} : to_channels_first(input, data_layout);
}

TensorTypes BatchNormalization::infer(const Operands& inputs) const {
  if (training_mode) throw Unsupported(Why::attribute, "BatchNormalization's training mode is unsupported");
  require_rank("X", inputs.shape(x), 1);
  const int64_t channels = channels_first_shape(inputs.shape(x))[1];
  for (const size_t parameter : {scale, bias, mean, variance}) {
    require_shape(schema().input(parameter).name, inputs.shape(parameter), {channels}, per_channel);
  }
  return {inputs.type(x)};
}

void BatchNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

}  // namespace assay::ops
