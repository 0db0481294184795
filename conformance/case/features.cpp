#include "conformance/case/features.h"

#include <algorithm>

#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "reports/result.h"

namespace assay {
namespace {

class FeatureList {
 public:
  void add(Trait::Kind kind, std::string_view value, std::string_view name = {}) {
    values_.emplace(Trait{.kind = kind, .name = std::string(name)}, value);
  }
  // For a port or an attribute. LRN's `size` and EyeLike's `dtype` have names that another feature has taken.
  void add(std::string_view name, std::string_view value) {
    if (!values_.emplace(Trait::feature(name, ""), value).second) add(Trait::Kind::attribute, value, name);
  }
  Features listed() const {
    Features features;
    features.reserve(values_.size());
    for (const auto& [feature, value] : values_) features.push_back(feature.with_value(value));
    return features;
  }

 private:
  std::map<Trait, std::string> values_;
};

std::string_view class_of(int64_t value) { return value < 0 ? "negative" : value == 0 ? "0" : value == 1 ? "1" : "2+"; }

std::string_view sign_of(const Ints& values) {
  if (values.empty()) return "empty";
  return std::ranges::min(values) < 0 ? "negative" : "non-negative";
}

void add_integer(FeatureList& list, const AttributeSpec& spec, int64_t value, int64_t rank) {
  const std::string& name = spec.name;
  if (const std::optional<DType> dtype = spec.role == Role::dtype ? dtype_from_onnx(value) : std::nullopt) {
    list.add(name, printable(*dtype));
  } else if (spec.role == Role::axis || spec.role == Role::new_axis) {
    const int64_t axis = value < 0 ? value + rank : value;
    list.add(name, axis >= rank - 1 ? "last" : axis <= 0 ? "first" : "inner");
    list.add(Trait::Kind::sign, sign_of({value}), name);
  } else {
    list.add(name, class_of(value));
  }
}

std::string_view class_of(Role role, const Ints& values) {
  if (values.empty() || role == Role::axes || role == Role::new_axes) return sign_of(values);
  if (role == Role::permutation || role == Role::extents) return "given";
  const auto [least, most] = std::ranges::minmax(values);
  if (least < 0) return "negative";
  if (most == 0 || !holds_pads(role)) return class_of(most);
  const auto middle = values.begin() + std::ssize(values) / 2;
  return std::equal(values.begin(), middle, middle) ? "symmetric" : "asymmetric";
}

void add_attributes(FeatureList& list, const Operator& op, int64_t rank) {
  const Attributes given = op.attributes();
  const std::vector<AttributeSpec> specs = op.attribute_specs();
  for (const auto& [name, value] : op.attributes(Operator::Listing::spelled)) {
    const auto found = std::ranges::find(specs, name, &AttributeSpec::name);
    const AttributeSpec spec = found != specs.end() ? *found : AttributeSpec{name};
    if (const auto* word = std::get_if<std::string>(&value)) {
      list.add(name, *word);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      add_integer(list, spec, *integer, rank);
    } else if (const auto* integers = std::get_if<Ints>(&value)) {
      list.add(name, class_of(spec.role, *integers));
    } else {
      list.add(name, given.contains(name) ? "given" : "default");
    }
  }
}

void add_ports(FeatureList& list, const Graph& graph, const Layer& layer, const Node& node) {
  const Schema& schema = layer.op.schema();
  for (size_t i = 0; i < schema.inputs.size(); ++i) {
    const Port& port = schema.inputs[i];
    if (port.is_variadic) {
      list.add(Trait::Kind::inputs, node.inputs.size() > 2 ? "3+" : std::to_string(node.inputs.size()));
    } else if (!node.inputs.has(i)) {
      list.add(port.name, "absent");
    } else if (i > 0) {
      list.add(port.name, graph.layer(layer.source(i).layer).op.is<ops::Constant>() ? "constant" : "input");
    }
    if (port.is_static && node.inputs.is_constant(i) && dtypes::indices.contains(node.inputs.dtype(i))) {
      list.add(Trait::Kind::sign, sign_of(node.inputs.integers(i)), port.name);
    }
  }
  for (size_t i = 0; i < schema.outputs.size(); ++i) {
    if (schema.outputs[i].is_optional) list.add(schema.outputs[i].name, node.has_output(i) ? "used" : "unused");
  }
}

// The bounds are those between the generators' size classes.
std::string_view size_class_of(const Node& node) {
  int64_t largest = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs.has(i) || node.op.schema().input(i).is_static) continue;
    if (node.inputs.type(i).size() == 0) return "empty";
    for (const int64_t extent : node.inputs.shape(i)) largest = std::max(largest, extent);
  }
  if (node.is_empty()) return "empty";
  return largest < 8 ? "tiny" : largest < 127 ? "vector" : largest < 65'535 ? "large" : "huge";
}

void add_broadcast(FeatureList& list, const Node& node) {
  if (!node.op.schema().broadcasts_inputs) return;
  bool differs = false;
  for (size_t i = 1; i < node.inputs.size(); ++i) differs = differs || node.inputs.shape(i) != node.inputs.shape(0);
  list.add(Trait::Kind::broadcast, differs ? "yes" : "no");
}

void add_layer(FeatureList& list, const Graph& graph, LayerId id) {
  const Node node = graph.node(id);
  const auto rank = static_cast<int64_t>(node.inputs.has(0) ? node.inputs.rank(0) : 0);
  list.add(Trait::Kind::rank, rank > 5 ? "6+" : std::to_string(rank));
  list.add(Trait::Kind::size, size_class_of(node));
  add_broadcast(list, node);
  add_ports(list, graph, graph.layer(id), node);
  add_attributes(list, node.op, rank);
}

}  // namespace

Features features_of(const Graph& graph, LayerId layer) {
  FeatureList list;
  add_layer(list, graph, layer);
  return list.listed();
}

Features features_of(const Case& featured, const Graph* typed) {
  if (featured.op.empty() || !reports::shows_support(featured.suite)) return {};
  FeatureList list;
  if (featured.dtype) list.add(Trait::Kind::dtype, printable(*featured.dtype));
  if (!featured.variant.empty()) list.add(Trait::Kind::variant, featured.variant);
  for (const LayerId id : typed != nullptr ? typed->layers() : std::vector<LayerId>()) {
    if (operator_key(typed->layer(id).op) != featured.op) continue;
    add_layer(list, *typed, id);
    break;
  }
  return list.listed();
}

Features possible_features(const Schema& schema, DTypeSet dtypes) {
  Features features;
  for (const DType dtype : dtypes.members()) features.push_back(type_trait(dtype));
  for (const Port& port : schema.inputs) {
    if (!port.is_optional || port.is_variadic) continue;
    for (const char* value : {"absent", "constant", "input"}) features.push_back(Trait::feature(port.name, value));
  }
  for (const Port& port : schema.outputs) {
    if (port.is_optional) features.push_back(Trait::feature(port.name, "used"));
  }
  return features;
}

}  // namespace assay
