#include "engine/graph/old_forms.h"

#include <algorithm>
#include <utility>

#include "engine/op/schema.h"
#include "engine/ops/catalog.h"
#include "engine/tensor/permutation.h"

namespace assay {
namespace {

bool is_one_of(const Model::Node& node, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), node.op_type) != names.end();
}

// Removes the attribute. One of another kind stays, for validation to report.
template <class T>
std::optional<T> take(Model::Node& node, const char* name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end() || !std::holds_alternative<T>(found->second)) return std::nullopt;
  return std::get<T>(node.attributes.extract(found).mapped());
}

class Rewriter {
 public:
  Rewriter(Model& model, int64_t opset) : model_(model), opset_(opset) {
    for (const auto* values : {&model.inputs, &model.intermediates, &model.outputs}) {
      for (const Model::Value& value : *values) known_[value.name] = value.type;
    }
    for (const auto& [name, value] : model.initializers) known_[name] = DeclaredType::exactly(value.type());
    for (const Model::Node& node : model.nodes) {
      for (const std::string& name : node.outputs) known_.try_emplace(name);
    }
  }

  void rewrite(Model::Node node) {
    if (node.domain == onnx_domain && opset_ < 6) node.attributes.erase("consumed_inputs");
    const bool is_well_formed = node.domain == onnx_domain && !node.inputs.empty() && node.outputs.size() == 1;
    if (is_well_formed && is_one_of(node, {"Softmax", "LogSoftmax", "Hardmax"})) return flatten(std::move(node));
    if (is_well_formed && opset_ < 10 && node.op_type == "Upsample") node.op_type = "Resize";
    if (is_well_formed && node.op_type == "Scatter") node.op_type = "ScatterElements";
    if (is_well_formed && opset_ < 11) move_inputs(node);
    if (is_well_formed && opset_ < 7 && node.inputs.size() == 2) {
      if (const std::optional<int64_t> axis = take_broadcast_axis(node)) return align(std::move(node), *axis);
    }
    model_.nodes.push_back(std::move(node));
  }

 private:
  std::string fresh_name() {
    std::string name;
    do name = text("upgraded{}", ++names_made_);
    while (!known_.try_emplace(name).second);
    return name;
  }

  std::string add(const char* op_type, Strings inputs, Attributes attributes = {}, std::string output = {}) {
    if (output.empty()) output = fresh_name();
    model_.nodes.push_back(
        {.op_type = op_type, .inputs = std::move(inputs), .outputs = {output}, .attributes = std::move(attributes)});
    return output;
  }

  // Adds the node with a fresh output, and returns that.
  std::string add_inner(Model::Node node) {
    node.outputs = {fresh_name()};
    return model_.nodes.emplace_back(std::move(node)).outputs[0];
  }

  std::optional<int64_t> rank_of(const std::string& name) {
    const auto& dimensions = known_[name].dimensions;
    return dimensions ? std::optional(std::ssize(*dimensions)) : std::nullopt;
  }

  void flatten(Model::Node node) {
    const int64_t axis = take<int64_t>(node, "axis").value_or(1);
    const std::string x = node.inputs[0];
    const std::string y = node.outputs[0];
    const std::optional<int64_t> rank = rank_of(x) ? rank_of(x) : rank_of(y);
    // An axis that is out of range is left for the node itself to refuse.
    if (axis == -1 || (rank && (axis >= *rank - 1 || axis < -*rank))) {
      node.attributes.emplace("axis", axis);
      return model_.nodes.push_back(std::move(node));
    }
    node.inputs[0] = add("Flatten", {x}, {{"axis", axis}});
    add("Reshape", {add_inner(std::move(node)), add("Shape", {x})}, {{"allowzero", int64_t{1}}}, y);
  }

  // Appends each as a scalar of the data's type.
  void move_to_inputs(Model::Node& node, std::initializer_list<const char*> attributes) {
    const std::string x = node.inputs[0];
    const std::optional<DType> dtype = known_[x].dtype ? known_[x].dtype : known_[node.outputs[0]].dtype;
    for (const char* name : attributes) {
      const std::optional<float> number = take<float>(node, name);
      std::string input = number ? fresh_name() : "";
      const DType held = dtype && is_float(*dtype) ? *dtype : DType::f32;
      if (number) model_.initializers.push_back({input, Tensor::of_reals({held, {}}, {*number})});
      node.inputs.push_back(number && held != dtype ? add("CastLike", {input, x}) : input);
    }
  }

  void move_inputs(Model::Node& node) {
    if (node.op_type == "Clip" && node.inputs.size() == 1) move_to_inputs(node, {"min", "max"});
    if (node.op_type == "Resize" && node.inputs.size() == 2) node.inputs.insert(node.inputs.begin() + 1, "");
    if (node.op_type == "Pad" && node.inputs.size() == 1) {
      node.inputs.emplace_back();  // Pad's own upgrade puts the amounts here.
      move_to_inputs(node, {"value"});
    }
  }

  // The axis of the first input at which the second starts, unless NumPy's rule gives the same.
  std::optional<int64_t> take_broadcast_axis(Model::Node& node) {
    std::optional<int64_t> axis;
    if (node.op_type == "PRelu") {
      if (rank_of(node.inputs[1]).value_or(1) == 1) axis = 1;
    } else if (is_one_of(node, {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less"})) {
      axis = take<int64_t>(node, "axis");
      if (take<int64_t>(node, "broadcast").value_or(0) == 0) return std::nullopt;
    }
    const std::optional<TensorType> second = known_[node.inputs[1]].fixed();
    if (!axis || (second && second->size() == 1)) return std::nullopt;
    const std::optional<int64_t> rank = rank_of(node.inputs[0]);
    if (rank && *axis < 0) *axis += *rank;
    if (*axis < 0 || *axis > static_cast<int64_t>(max_rank)) {
      throw find_operator(onnx_domain, node.op_type)
          ->invalid({rules::broadcast, text("nothing can be broadcast from axis {}", *axis)}, node.op_type);
    }
    return rank && rank_of(node.inputs[1]) == *rank - *axis ? std::nullopt : axis;
  }

  // With the axes reversed, NumPy's rule aligns the first ones. That needs no rank.
  void align(Model::Node node, int64_t axis) {
    const std::string y = node.outputs[0];
    if (axis > 0) node.inputs[1] = add("Unsqueeze", {node.inputs[1]}, {{"axes", identity_permutation(axis)}});
    for (std::string& input : node.inputs) input = add("Transpose", {input});
    add("Transpose", {add_inner(std::move(node))}, {}, y);
  }

  Model& model_;
  int64_t opset_;
  std::map<std::string, DeclaredType> known_;  // Every tensor, with what the model says of it.
  size_t names_made_ = 0;
};

}  // namespace

Model without_old_forms(Model model) {
  const auto opset = model.opsets.find(onnx_domain);
  if (opset == model.opsets.end() || opset->second >= 13) return model;
  Rewriter rewriter(model, opset->second);
  for (Model::Node& node : std::exchange(model.nodes, {})) rewriter.rewrite(std::move(node));
  return model;
}

}  // namespace assay
