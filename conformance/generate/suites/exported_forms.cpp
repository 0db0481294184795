#include "conformance/generate/suites/exported_forms.h"

#include <algorithm>
#include <set>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/validation.h"
#include "engine/model/subgraphs.h"

namespace assay {
namespace {

constexpr std::string_view local_domain = "local";

std::map<std::string, Shape> shapes_by_name(const Case& source) {
  const Graph graph = typed_graph(source);
  std::map<std::string, Shape> shapes;
  for (const LayerId id : graph.layers()) {
    for (size_t i = 0; i < graph.layer(id).output_count(); ++i)
      shapes[graph.tensor({id, i}).name] = graph.type({id, i}).shape;
  }
  return shapes;
}

void add_flattened_output(Case& edited) {
  const Model::Value output = edited.model->outputs[0];
  const std::optional<TensorType> type = output.type.fixed();
  if (!type || type->rank() < 2 || type->size() == 0) return;
  const Shape flat{type->shape[0], type->size() / type->shape[0]};
  set_given(edited, "flat_shape", Tensor::list({flat[0], -1}));
  Model& model = edited.model.edit();
  model.nodes.push_back({.op_type = "Reshape", .inputs = {output.name, "flat_shape"}, .outputs = {"flat"}});
  model.outputs.push_back({"flat", DeclaredType::exactly({type->dtype, flat})});
}

class ShapeArithmetic {
 public:
  explicit ShapeArithmetic(Case& edited) : case_(edited), shapes_(shapes_by_name(edited)) {}

  void rewrite() && {
    for (Model::Node node : std::vector(case_.model->nodes)) {
      const bool takes_shape = node.inputs.size() == 2 && input_port(node, 1).port.role == Role::extents;
      if (takes_shape && is_constant(case_, node.inputs[1])) compute_shape_for(node);
      nodes_.push_back(std::move(node));
    }
    case_.model.edit().nodes = std::move(nodes_);
    erase_unused(case_);
  }

 private:
  std::string new_name() { return text("shape{}", names_made_++); }

  std::string constant(Tensor value) {
    std::string name = new_name();
    set_given(case_, name, std::move(value));
    return name;
  }

  std::string add(std::string op_type, Strings inputs, Attributes attributes = {}) {
    nodes_.push_back({.op_type = std::move(op_type),
                      .inputs = std::move(inputs),
                      .outputs = {new_name()},
                      .attributes = std::move(attributes)});
    return nodes_.back().outputs[0];
  }

  // For each entry, an axis of the data that has this extent, or else -1.
  static Ints matching_axes(const Ints& entries, Shape shape) {
    Ints axes;
    for (const int64_t entry : entries) {
      const auto found = entry > 1 ? std::ranges::find(shape, entry) : shape.end();
      axes.push_back(found == shape.end() ? -1 : found - shape.begin());
      if (found != shape.end()) *found = 0;
    }
    return axes;
  }

  void compute_shape_for(Model::Node& node) {
    Ints entries = find_given(case_, node.inputs[1])->integers();
    const Shape& shape = shapes_.at(node.inputs[0]);
    const Ints axes = matching_axes(entries, shape);
    if (entries.empty() || element_count(shape) == 0) return;
    // Reshape works out one entry itself.
    for (size_t i = 0; i < entries.size() && node.op_type == "Reshape"; ++i) {
      if (axes[i] < 0 && entries[i] > 1 && std::ranges::count(entries, -1) == 0) entries[i] = -1;
    }
    const std::string extents = std::ranges::max(axes) < 0 ? "" : add("Shape", {node.inputs[0]});
    Strings parts;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (axes[i] < 0) {
        parts.push_back(constant(Tensor::list({entries[i]})));
        continue;
      }
      const std::string extent = add("Gather", {extents, constant(Tensor::of_integers({DType::i64, {}}, {axes[i]}))});
      parts.push_back(add("Unsqueeze", {extent, constant(Tensor::list({0}))}));
    }
    node.inputs[1] = add("Concat", parts, {{"axis", int64_t{0}}});
  }

  Case& case_;
  std::map<std::string, Shape> shapes_;
  std::vector<Model::Node> nodes_;
  size_t names_made_ = 0;
};

void pass_attributes(Model::Function& function, Model::Node& call, Random& random) {
  for (Model::Node& node : function.nodes) {
    for (const auto& [name, value] : Attributes(node.attributes)) {
      const bool is_real = std::holds_alternative<float>(value);
      if ((!is_real && !std::holds_alternative<int64_t>(value)) || random.between(0, 2) == 0) continue;
      const std::string parameter = text("{}{}", name, function.attributes.size() + function.defaults.size());
      node.attributes.erase(name);
      node.references[name] = {parameter, is_real ? Model::Reference::real : Model::Reference::integer};
      const int64_t form = random.between(0, 2);  // Given; left at its default; or given in place of another default.
      if (form != 1) call.attributes[parameter] = value;
      if (form == 0) function.attributes.push_back(parameter);
      if (form == 1) function.defaults[parameter] = value;
      if (form == 2) function.defaults[parameter] = is_real ? AttributeValue(0.5F) : AttributeValue(int64_t{0});
    }
  }
}

void move_into_function(Case& edited, const std::string& name, Random& random) {
  Model& model = edited.model.edit();
  const int64_t start = random.between(0, std::ssize(model.nodes) - 1);
  const auto first = model.nodes.begin() + start;
  const auto end = first + random.between(1, std::min<int64_t>(4, std::ssize(model.nodes) - start));
  model.opsets.emplace(local_domain, 1);
  Model::Function function{
      .domain = std::string(local_domain), .name = name, .nodes = {first, end}, .opsets = model.opsets};
  model.nodes.erase(first, end);

  std::set<std::string> known = defined_names({.nodes = function.nodes});
  known.insert("");
  for (const Model::Node& node : function.nodes) {
    std::ranges::copy_if(node.inputs, std::back_inserter(function.inputs),
                         [&](const std::string& input) { return known.insert(input).second; });
    std::ranges::copy_if(node.outputs, std::back_inserter(function.outputs), [&](const std::string& output) {
      return !output.empty() && (is_read(edited, output) || is_output(edited, output));
    });
  }
  if (function.outputs.empty()) function.outputs.push_back(*std::ranges::max_element(function.nodes.back().outputs));
  Model::Node call{.domain = function.domain, .op_type = name, .inputs = function.inputs, .outputs = function.outputs};
  pass_attributes(function, call, random);
  model.nodes.insert(model.nodes.begin() + start, std::move(call));
  model.functions.push_back(std::move(function));
}

}  // namespace

void compute_shapes(Case& edited, Random& random) {
  if (random.between(0, 1) == 0) add_flattened_output(edited);
  ShapeArithmetic(edited).rewrite();
}

void move_into_functions(Case& edited, Random& random) {
  move_into_function(edited, "Block", random);
  if (random.between(0, 2) == 0) move_into_function(edited, "OtherBlock", random);
}

}  // namespace assay
