#include "conformance/case/features.h"

#include <algorithm>

#include "engine/ops/boundary.h"
#include "engine/ops/elementwise.h"
#include "reports/result.h"

namespace assay {
namespace {

class FeatureList {
 public:
  // LRN's attribute `size` and EyeLike's `dtype` would take the names that every operator has.
  void add(std::string_view name, std::string_view value) {
    if (!values_.emplace(name, value).second) values_.emplace(text("{}.attribute", name), value);
  }
  Strings listed() const {
    Strings features;
    for (const auto& [name, value] : values_) features.push_back(text("{}={}", name, value));
    return features;
  }

 private:
  std::map<std::string, std::string> values_;
};

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string_view class_of(int64_t value) { return value < 0 ? "negative" : value == 0 ? "0" : value == 1 ? "1" : "2+"; }

std::string_view sign_of(const Ints& values) {
  if (values.empty()) return "empty";
  return std::ranges::min(values) < 0 ? "negative" : "non-negative";
}

void add_integer(FeatureList& list, const std::string& name, int64_t value, int64_t rank) {
  const bool is_type = is_among(name, {"to", "dtype", "output_dtype", "stash_type", "precision"});
  if (const std::optional<DType> dtype = is_type ? dtype_from_onnx(value) : std::nullopt) {
    list.add(name, printable(*dtype));
  } else if (name == "axis") {
    const int64_t axis = value < 0 ? value + rank : value;
    list.add(name, axis >= rank - 1 ? "last" : axis <= 0 ? "first" : "inner");
    list.add("axis.sign", sign_of({value}));
  } else {
    list.add(name, class_of(value));
  }
}

std::string_view class_of(const std::string& name, const Ints& values) {
  if (values.empty() || name == "axes") return sign_of(values);
  if (is_among(name, {"perm", "output_shape"})) return "given";
  const auto [least, most] = std::ranges::minmax(values);
  if (least < 0) return "negative";
  if (most == 0 || !is_among(name, {"pads", "crops"})) return class_of(most);
  const auto middle = values.begin() + std::ssize(values) / 2;
  return std::equal(values.begin(), middle, middle) ? "symmetric" : "asymmetric";
}

void add_attributes(FeatureList& list, const Operator& op, int64_t rank) {
  const Attributes given = op.attributes();
  for (const auto& [name, value] : op.attributes(Operator::Listing::spelled)) {
    if (const auto* word = std::get_if<std::string>(&value)) {
      list.add(name, *word);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      add_integer(list, name, *integer, rank);
    } else if (const auto* integers = std::get_if<Ints>(&value)) {
      list.add(name, class_of(name, *integers));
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
      list.add("inputs", node.inputs.size() > 2 ? "3+" : std::to_string(node.inputs.size()));
    } else if (!node.inputs.has(i)) {
      list.add(port.name, "absent");
    } else if (i > 0) {
      list.add(port.name, graph.layer(layer.source(i).layer).op.is<ops::Constant>() ? "constant" : "input");
    }
    if (port.is_static && node.inputs.is_constant(i) && dtypes::indices.contains(node.inputs.dtype(i))) {
      list.add(text("{}.sign", port.name), sign_of(node.inputs.integers(i)));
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
  const Operator& op = node.op;
  if (!op.is<ops::Binary>() && !op.is<ops::Compare>() && !op.is<ops::Variadic>() && !op.is<ops::Where>()) return;
  bool differs = false;
  for (size_t i = 1; i < node.inputs.size(); ++i) differs = differs || node.inputs.shape(i) != node.inputs.shape(0);
  list.add("broadcast", differs ? "yes" : "no");
}

void add_layer(FeatureList& list, const Graph& graph, LayerId id) {
  const Node node = graph.node(id);
  const auto rank = static_cast<int64_t>(node.inputs.has(0) ? node.inputs.rank(0) : 0);
  list.add("rank", rank > 5 ? "6+" : std::to_string(rank));
  list.add("size", size_class_of(node));
  add_broadcast(list, node);
  add_ports(list, graph, graph.layer(id), node);
  add_attributes(list, node.op, rank);
}

}  // namespace

Strings features_of(const Graph& graph, LayerId layer) {
  FeatureList list;
  add_layer(list, graph, layer);
  return list.listed();
}

Strings features_of(const Case& featured, const Graph* typed) {
  if (featured.op.empty() || !reports::shows_support(featured.suite)) return {};
  FeatureList list;
  if (featured.dtype) list.add("dtype", printable(*featured.dtype));
  if (!featured.variant.empty()) list.add("variant", featured.variant);
  for (const LayerId id : typed != nullptr ? typed->layers() : std::vector<LayerId>()) {
    if (typed->layer(id).op.name() != featured.op) continue;
    add_layer(list, *typed, id);
    break;
  }
  return list.listed();
}

Strings possible_features(const Schema& schema, DTypeSet dtypes) {
  Strings features;
  for (const DType dtype : dtypes.members()) features.push_back(text("dtype={}", dtype));
  for (const Port& port : schema.inputs) {
    if (!port.is_optional || port.is_variadic) continue;
    for (const char* value : {"absent", "constant", "input"}) features.push_back(text("{}={}", port.name, value));
  }
  for (const Port& port : schema.outputs) {
    if (port.is_optional) features.push_back(text("{}=used", port.name));
  }
  return features;
}

}  // namespace assay
