#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/version.h"
#include "engine/model/newer_fields.h"
#include "engine/model/onnx.h"
#include "engine/model/subgraphs.h"
#include "engine/tensor/low_bit.h"

namespace assay {
namespace {

// The oldest IR version that knows the opset, since runtimes refuse versions newer than themselves.
int64_t ir_version_for(int64_t opset) {
  if (opset <= 14) return 7;
  if (opset <= 18) return 8;
  if (opset <= 20) return 9;
  if (opset <= 22) return 10;
  return std::min<int64_t>(opset, 25) - 12;  // 11 came with opset 23, 12 with 24, and 13 with 25.
}

int64_t ir_version_for(const Model::Function& function) {
  if (!function.overload.empty()) return 10;
  return function.defaults.empty() ? 8 : 9;
}

// IR version 14 brought them. Opset 28 alone needs only 13, which more runtimes take.
bool has_float6(const Model& model) {
  const auto is_float6 = [](const Model::Value& value) {
    return dtypes::float6s.contains(value.type.dtype.value_or(DType::f32));
  };
  const auto holds_float6 = [](const Model::Initializer& given) {
    return dtypes::float6s.contains(given.value.dtype());
  };
  return std::ranges::any_of(model.inputs, is_float6) || std::ranges::any_of(model.outputs, is_float6) ||
         std::ranges::any_of(model.intermediates, is_float6) || std::ranges::any_of(model.initializers, holds_float6);
}

void write_newer_field(int number, const std::string& value, google::protobuf::Message& proto) {
  if (value.empty()) return;
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, value);
  std::string bytes;
  fields.SerializeToString(&bytes);
  proto.MergeFromString(bytes);
}

template <class Proto>
void write_opsets(const decltype(Model::opsets)& opsets, Proto& proto) {
  for (const auto& [domain, version] : opsets) {
    auto* opset = proto.add_opset_import();
    opset->set_domain(domain);
    opset->set_version(version);
  }
}

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(onnx_code(tensor.dtype()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.set_raw_data(pack(tensor));
}

void write_value(const Model::Value& value, onnx::ValueInfoProto& proto) {
  proto.set_name(value.name);
  if (!value.type.dtype) return;
  auto* tensor = proto.mutable_type()->mutable_tensor_type();
  tensor->set_elem_type(onnx_code(*value.type.dtype));
  if (!value.type.dimensions) return;
  auto* shape = tensor->mutable_shape();
  for (const Dimension& dimension : *value.type.dimensions) {
    auto* dim = shape->add_dim();
    if (dimension.extent) {
      dim->set_dim_value(*dimension.extent);
    } else if (!dimension.symbol.empty()) {
      dim->set_dim_param(dimension.symbol);
    }
  }
}

// Of the tensors in all scopes, which ONNX wants to differ. Collected only when a subgraph is met.
class TakenNames {
 public:
  explicit TakenNames(std::function<std::set<std::string>()> collect) : collect_(std::move(collect)) {}
  std::set<std::string>& get() { return names_ ? *names_ : names_.emplace(collect_()); }

 private:
  std::function<std::set<std::string>()> collect_;
  std::optional<std::set<std::string>> names_;
};

void write_graph(const Model& model, const std::string& name, TakenNames& taken, onnx::GraphProto& graph);

struct AttributeWriter {
  using Proto = onnx::AttributeProto;
  Proto& proto;
  TakenNames& taken;

  Proto::AttributeType operator()(int64_t value) const {
    proto.set_i(value);
    return Proto::INT;
  }
  Proto::AttributeType operator()(float value) const {
    proto.set_f(value);
    return Proto::FLOAT;
  }
  Proto::AttributeType operator()(const std::string& value) const {
    proto.set_s(value);
    return Proto::STRING;
  }
  Proto::AttributeType operator()(const Ints& values) const {
    proto.mutable_ints()->Add(values.begin(), values.end());
    return Proto::INTS;
  }
  Proto::AttributeType operator()(const Floats& values) const {
    proto.mutable_floats()->Add(values.begin(), values.end());
    return Proto::FLOATS;
  }
  Proto::AttributeType operator()(const Strings& values) const {
    for (const std::string& value : values) proto.add_strings(value);
    return Proto::STRINGS;
  }
  Proto::AttributeType operator()(const Tensor& value) const {
    write_tensor(value, *proto.mutable_t());
    return Proto::TENSOR;
  }
  Proto::AttributeType operator()(const Subgraph& value) const {
    write_graph(*value.model, proto.name(), taken, *proto.mutable_g());
    return Proto::GRAPH;
  }
};

void write_attribute(const std::string& name, const AttributeValue& value, TakenNames& taken,
                     onnx::AttributeProto& proto) {
  proto.set_name(name);
  proto.set_type(std::visit(AttributeWriter{proto, taken}, value));
}

void write_open_node(const Model::Node& node, TakenNames& taken, onnx::NodeProto& proto) {
  if (!node.name.empty()) proto.set_name(node.name);
  if (!node.domain.empty()) proto.set_domain(node.domain);
  proto.set_op_type(node.op_type);
  for (const std::string& input : node.inputs) proto.add_input(input);
  for (const std::string& output : node.outputs) proto.add_output(output);
  for (const auto& [name, value] : node.attributes) write_attribute(name, value, taken, *proto.add_attribute());
  for (const auto& [name, reference] : node.references) {
    onnx::AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    attribute.set_ref_attr_name(reference.name);
    if (onnx::AttributeProto::AttributeType_IsValid(reference.type)) {
      attribute.set_type(static_cast<onnx::AttributeProto::AttributeType>(reference.type));
    }
  }
  write_newer_field(newer_fields::node_overload, node.overload, proto);
}

void write_node(const Model::Node& node, TakenNames& taken, onnx::NodeProto& proto) {
  if (!has_subgraphs(node)) return write_open_node(node, taken, proto);
  Model::Node opened = node;
  open_subgraphs(opened, taken.get());
  write_open_node(opened, taken, proto);
}

void write_graph(const Model& model, const std::string& name, TakenNames& taken, onnx::GraphProto& graph) {
  graph.set_name(name);
  for (const Model::Node& node : model.nodes) write_node(node, taken, *graph.add_node());
  for (const Model::Initializer& initializer : model.initializers) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(initializer.name);
    write_tensor(initializer.value, tensor);
  }
  for (const Model::Value& value : model.inputs) write_value(value, *graph.add_input());
  for (const Model::Value& value : model.outputs) write_value(value, *graph.add_output());
  for (const Model::Value& value : model.intermediates) write_value(value, *graph.add_value_info());
}

void write_function(const Model::Function& function, onnx::FunctionProto& proto) {
  TakenNames taken([&] {
    std::set<std::string> names = defined_names({.nodes = function.nodes});
    names.insert(function.inputs.begin(), function.inputs.end());
    return names;
  });
  proto.set_domain(function.domain);
  proto.set_name(function.name);
  for (const std::string& input : function.inputs) proto.add_input(input);
  for (const std::string& output : function.outputs) proto.add_output(output);
  for (const std::string& attribute : function.attributes) proto.add_attribute(attribute);
  for (const Model::Node& node : function.nodes) write_node(node, taken, *proto.add_node());
  write_opsets(function.opsets, proto);
  for (const auto& [name, value] : function.defaults) {
    onnx::AttributeProto attribute;
    write_attribute(name, value, taken, attribute);
    write_newer_field(newer_fields::function_defaults, attribute.SerializeAsString(), proto);
  }
  write_newer_field(newer_fields::function_overload, function.overload, proto);
}

std::string serialize(const google::protobuf::MessageLite& message) {
  std::string bytes;
  if (!message.SerializeToString(&bytes)) throw Unsupported(Why::shape, "an ONNX file holds at most 2 GB");
  return bytes;
}

}  // namespace

std::string serialize_model(const Model& model) {
  onnx::ModelProto proto;
  proto.set_producer_name("assay");
  proto.set_producer_version(std::string(assay_version()));
  const auto standard = model.opsets.find("");
  proto.set_ir_version(ir_version_for(standard == model.opsets.end() ? 0 : standard->second));
  if (has_float6(model)) proto.set_ir_version(14);
  write_opsets(model.opsets, proto);
  for (const Model::Function& function : model.functions) {
    write_function(function, *proto.add_functions());
    proto.set_ir_version(std::max<int64_t>(proto.ir_version(), ir_version_for(function)));
  }
  for (const auto& [key, value] : model.metadata) {
    auto* entry = proto.add_metadata_props();
    entry->set_key(key);
    entry->set_value(value);
  }

  TakenNames taken([&] { return defined_names(model); });
  write_graph(model, "graph", taken, *proto.mutable_graph());
  return serialize(proto);
}

std::string serialize_tensor(const Tensor& tensor, std::string_view name) {
  onnx::TensorProto proto;
  proto.set_name(std::string(name));
  write_tensor(tensor, proto);
  return serialize(proto);
}

}  // namespace assay
