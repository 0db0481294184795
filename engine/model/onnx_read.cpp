#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <climits>
#include <cstring>
#include <set>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/limits.h"
#include "engine/model/external_tensors.h"
#include "engine/model/file_kind.h"
#include "engine/model/newer_fields.h"
#include "engine/model/onnx.h"
#include "engine/model/partial.h"
#include "engine/model/subgraphs.h"
#include "engine/op/type_codes.h"
#include "engine/tensor/low_bit.h"

namespace assay {
namespace {

// `otherwise` is the cause if the bytes are of no known kind.
BadInput not_onnx(std::string_view what, std::string_view bytes, std::string_view otherwise) {
  return BadInput(text("not an ONNX {}: it is {}", what, other_file_kind(bytes).value_or(otherwise)));
}

template <class Proto>
Proto parse(std::string_view bytes, std::string_view what) {
  Proto proto;
  if (bytes.size() > INT_MAX || !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw not_onnx(what, bytes, "truncated, or another kind of file");
  }
  return proto;
}

// Calls `visit` with the number and bytes of each field that holds a message or a string, until the bytes go wrong.
template <class Visit>
void for_each_part(std::string_view message, Visit visit) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                static_cast<int>(std::min<size_t>(message.size(), INT_MAX)));
  while (const uint32_t tag = stream.ReadTag()) {
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&stream, tag)) return;
      continue;
    }
    int size = 0;
    if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) return;
    visit(Wire::GetTagFieldNumber(tag), message.substr(stream.CurrentPosition() - size, size));
  }
}

// Two bytes of a file can be a node, for which protobuf would allocate hundreds.
void require_few_nodes(std::string_view model) {
  uint64_t nodes = 0;
  for_each_part(model, [&](int part, std::string_view bytes) {
    const bool is_graph = part == onnx::ModelProto::kGraphFieldNumber;
    if (!is_graph && part != onnx::ModelProto::kFunctionsFieldNumber) return;
    const int node = is_graph ? int{onnx::GraphProto::kNodeFieldNumber} : onnx::FunctionProto::kNodeFieldNumber;
    for_each_part(bytes, [&](int field, std::string_view) { nodes += field == node ? 1 : 0; });
  });
  require_within(Limit::nodes, "the model", nodes);
}

// Protobuf takes an empty file, or one cut between two fields, as a message that lacks them.
onnx::ModelProto parse_whole_model(std::string_view bytes) {
  require_few_nodes(bytes);
  auto model = parse<onnx::ModelProto>(bytes, "model");
  if (!model.has_graph()) throw not_onnx("model", bytes, "empty, truncated or a single tensor, since it has no graph");
  if (model.opset_import().empty() && model.ir_version() >= 3) {
    throw BadInput("not a whole ONNX model: it imports no opset, so it may be truncated");
  }
  return model;
}

DType read_dtype(int code, const std::string& owner) {
  if (code == onnx::TensorProto::UNDEFINED) throw BadInput(text("tensor '{}' has no element type", owner));
  if (const std::optional<DType> dtype = dtype_from_onnx(code)) return *dtype;
  throw Unsupported(Why::dtype, text("the element type {} is unsupported", onnx_type_name(code)));
}

// Every typed field holds an element's bits in the low bytes of one entry.
template <class Field>
Tensor read_entries(const TensorType& type, const Field& field, const std::string& name) {
  if (field.size() != type.size()) throw BadInput(text("tensor '{}' of {} holds {} values", name, type, field.size()));
  Tensor tensor(type);
  const size_t width = size_of(type.dtype);
  std::byte* data = tensor.mutable_bytes().data();
  for (int i = 0; i < field.size(); ++i) std::memcpy(data + i * width, &field.Get(i), width);
  return tensor;
}

// An entry holds one packed byte, or a single element of 6 bits.
Tensor read_packed_entries(const TensorType& type, const google::protobuf::RepeatedField<int32_t>& field,
                           const std::string& name) {
  const bool is_packed = bits_of(type.dtype) != 6;
  std::string bytes;
  for (const int32_t entry : field) bytes += static_cast<char>(is_packed ? entry : entry & 0x3F);
  if (bytes.size() != (is_packed ? packed_size(type) : type.byte_size())) {
    throw BadInput(text("tensor '{}' of {} holds {} bytes", name, type, bytes.size()));
  }
  return is_packed ? unpack(type, bytes) : Tensor(type, std::as_bytes(std::span(bytes)));
}

TensorType read_tensor_type(DType dtype, const google::protobuf::RepeatedField<int64_t>& dims,
                            const std::string& name) {
  TensorType type{dtype, {dims.begin(), dims.end()}};
  if (!is_addressable(type.shape)) throw BadInput(text("tensor '{}' cannot have the shape {}", name, type.shape));
  return type;
}

Tensor read_tensor(const onnx::TensorProto& proto) {
  const std::string& name = proto.name();
  const TensorType type = read_tensor_type(read_dtype(proto.data_type(), name), proto.dims(), name);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    throw Unsupported(Why::other, text("tensor '{}' has external data, which only a model's file may have", name));
  }
  if (proto.has_raw_data()) {
    if (proto.raw_data().size() != packed_size(type)) {
      throw BadInput(text("tensor '{}' of {} holds {} bytes", name, type, proto.raw_data().size()));
    }
    return unpack(type, proto.raw_data());
  }
  if (bits_of(type.dtype) < 8) return read_packed_entries(type, proto.int32_data(), name);
  switch (type.dtype) {
    case DType::f32: return read_entries(type, proto.float_data(), name);
    case DType::f64: return read_entries(type, proto.double_data(), name);
    case DType::i64: return read_entries(type, proto.int64_data(), name);
    case DType::u32:
    case DType::u64: return read_entries(type, proto.uint64_data(), name);
    default: return read_entries(type, proto.int32_data(), name);
  }
}

Tensor read_sparse_tensor(const onnx::SparseTensorProto& proto) {
  const std::string& name = proto.values().name();
  const Tensor values = read_tensor(proto.values());
  const Tensor indices = read_tensor(proto.indices());
  const TensorType type = read_tensor_type(values.dtype(), proto.dims(), name);
  // Each index is one position in the flattened tensor, or one coordinate for each axis.
  const Shape indexed = indices.shape().size() == 1 ? Shape{type.size()} : type.shape;
  if (indices.dtype() != DType::i64 || indices.size() != values.size() * std::ssize(indexed)) {
    throw BadInput(text("sparse tensor '{}' has {} values, and indices of {}", name, values.size(), indices.type()));
  }
  Tensor dense(type);
  const size_t width = size_of(type.dtype);
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (int64_t axis = 0; axis < std::ssize(indexed); ++axis) {
      const int64_t index = indices.integer(i * std::ssize(indexed) + axis);
      if (index < 0 || index >= indexed[axis]) throw BadInput(text("sparse tensor '{}' has the index {}", name, index));
      position = position * indexed[axis] + index;
    }
    std::memcpy(dense.mutable_bytes().data() + position * width, values.element_bytes(i).data(), width);
  }
  return dense;
}

Model::Value read_value(const onnx::ValueInfoProto& proto) {
  Model::Value value{.name = proto.name()};
  if (proto.type().value_case() == onnx::TypeProto::VALUE_NOT_SET) return value;
  if (!proto.type().has_tensor_type()) {
    throw Unsupported(Why::dtype, "sequences, maps, optionals and sparse inputs are unsupported");
  }
  const auto& tensor = proto.type().tensor_type();
  if (tensor.elem_type() != onnx::TensorProto::UNDEFINED) value.type.dtype = read_dtype(tensor.elem_type(), value.name);
  if (!tensor.has_shape()) return value;
  auto& dimensions = value.type.dimensions.emplace();
  for (const auto& dim : tensor.shape().dim()) {
    // Some exporters write -1 for an open dimension, or give all of them one mark, which ties none to another.
    const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    const bool is_mark = dim.dim_param() == "?" || dim.dim_param() == "-1" || dim.dim_param() == "None";
    dimensions.push_back({is_fixed ? std::optional(dim.dim_value()) : std::nullopt, is_mark ? "" : dim.dim_param()});
  }
  return value;
}

Model read_graph(const onnx::GraphProto& graph);

AttributeValue read_attribute(const onnx::AttributeProto& proto, const std::string& op_type) {
  using Proto = onnx::AttributeProto;
  switch (proto.type()) {
    case Proto::INT: return proto.i();
    case Proto::FLOAT: return proto.f();
    case Proto::STRING: return proto.s();
    case Proto::INTS: return Ints(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS: return Floats(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS: return Strings(proto.strings().begin(), proto.strings().end());
    case Proto::TENSOR: return read_tensor(proto.t());
    case Proto::SPARSE_TENSOR: return read_sparse_tensor(proto.sparse_tensor());
    case Proto::UNDEFINED: throw BadInput(text("attribute {} of {} has no type", proto.name(), op_type));
    case Proto::GRAPH: return Subgraph{std::make_shared<const Model>(read_graph(proto.g()))};
    default:
      throw Unsupported(Why::attribute, text("attribute {} of {} is of an unsupported kind", proto.name(), op_type));
  }
}

std::string read_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

Strings read_newer_field(const google::protobuf::Message& proto, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(proto.SerializeAsString());
  Strings values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      values.emplace_back(field.length_delimited());
    }
  }
  return values;
}

Model::Node read_node(const onnx::NodeProto& proto) {
  Model::Node node{.name = proto.name(),
                   .domain = read_domain(proto.domain()),
                   .op_type = proto.op_type(),
                   .inputs = {proto.input().begin(), proto.input().end()},
                   .outputs = {proto.output().begin(), proto.output().end()}};
  if (!node.domain.empty()) node.overload = join(read_newer_field(proto, newer_fields::node_overload));
  for (const auto& attribute : proto.attribute()) {
    if (!attribute.ref_attr_name().empty()) {
      node.references[attribute.name()] = {attribute.ref_attr_name(), attribute.type()};
      continue;
    }
    const std::string name = attribute.name() == "sparse_value" ? "value" : attribute.name();  // Now dense.
    if (!node.attributes.emplace(name, read_attribute(attribute, node.op_type)).second) {
      throw BadInput(text("attribute {} of {} is given twice", name, node.op_type));
    }
  }
  close_subgraphs(node);
  return node;
}

Model::Function read_function(const onnx::FunctionProto& proto) {
  Model::Function function{.domain = read_domain(proto.domain()),
                           .name = proto.name(),
                           .overload = join(read_newer_field(proto, newer_fields::function_overload)),
                           .inputs = {proto.input().begin(), proto.input().end()},
                           .outputs = {proto.output().begin(), proto.output().end()},
                           .attributes = {proto.attribute().begin(), proto.attribute().end()}};
  for (const std::string& bytes : read_newer_field(proto, newer_fields::function_defaults)) {
    const auto attribute = parse<onnx::AttributeProto>(bytes, "attribute");
    if (attribute.has_g()) throw Unsupported(Why::attribute, text("the function {} takes a graph", function.name));
    function.defaults.emplace(attribute.name(), read_attribute(attribute, function.name));
  }
  for (const auto& node : proto.node()) function.nodes.push_back(read_node(node));
  for (const auto& opset : proto.opset_import()) function.opsets[read_domain(opset.domain())] = opset.version();
  return function;
}

// Nothing if the model has no external data.
std::optional<std::string> with_external_data(std::string_view bytes, const std::filesystem::path& path) {
  // Most models need not be parsed for this.
  if (bytes.find("location") == bytes.npos) return std::nullopt;
  onnx::ModelProto model = parse_whole_model(bytes);
  if (!load_external_data(model, bytes.size(), path)) return std::nullopt;
  return model.SerializeAsString();
}

template <class Parse>
auto naming(const std::filesystem::path& path, const std::string& bytes, Parse parse_bytes) {
  try {
    return parse_bytes(bytes);
  } catch (const BadInput& error) {
    throw BadInput(text("{}: {}", path.string(), error.what()));
  }
}

Model read_graph(const onnx::GraphProto& graph) {
  Model model;
  for (const auto& node : graph.node()) model.nodes.push_back(read_node(node));
  for (const auto& tensor : graph.initializer()) model.initializers.push_back({tensor.name(), read_tensor(tensor)});
  for (const auto& tensor : graph.sparse_initializer()) {
    model.initializers.push_back({tensor.values().name(), read_sparse_tensor(tensor)});
  }
  std::set<std::string_view> initialized;
  for (const Model::Initializer& initializer : model.initializers) initialized.insert(initializer.name);
  for (const auto& input : graph.input()) {
    if (!initialized.contains(input.name())) model.inputs.push_back(read_value(input));
  }
  for (const auto& output : graph.output()) model.outputs.push_back(read_value(output));
  for (const auto& value : graph.value_info()) model.intermediates.push_back(read_value(value));
  return model;
}

Model read_model(const onnx::ModelProto& proto) {
  Model model = read_graph(proto.graph());
  if (proto.opset_import().empty()) model.opsets[""] = 1;
  for (const auto& opset : proto.opset_import()) model.opsets[read_domain(opset.domain())] = opset.version();
  for (const auto& entry : proto.metadata_props()) model.metadata[entry.key()] = entry.value();
  for (const auto& function : proto.functions()) model.functions.push_back(read_function(function));
  return model;
}

// Empty if `read` takes it.
template <class Proto, class Read>
std::string why_unsupported(const Proto& proto, Read read) {
  try {
    read(proto);
    return "";
  } catch (const Unsupported& error) {
    return error.what();
  }
}

template <class Proto, class Read>
void erase_unsupported(google::protobuf::RepeatedPtrField<Proto>& list, Read read) {
  const auto is_unsupported = [&](const Proto& proto) { return !why_unsupported(proto, read).empty(); };
  list.erase(std::remove_if(list.begin(), list.end(), is_unsupported), list.end());
}

void list_inner_nodes(const onnx::NodeProto& outer, std::vector<Model::Node>& nodes) {
  for (const auto& attribute : outer.attribute()) {
    for (const auto& node : attribute.g().node()) {
      nodes.push_back({.domain = read_domain(node.domain()),
                       .op_type = node.op_type(),
                       .inputs = {node.input().begin(), node.input().end()}});
      list_inner_nodes(node, nodes);
    }
  }
}

PartialModel::Port read_port(const onnx::ValueInfoProto& proto) {
  switch (proto.type().value_case()) {
    case onnx::TypeProto::VALUE_NOT_SET:
    case onnx::TypeProto::kTensorType: return {proto.name(), ValueKind::tensor};
    case onnx::TypeProto::kSequenceType: return {proto.name(), ValueKind::sequence};
    case onnx::TypeProto::kOptionalType: return {proto.name(), ValueKind::optional};
    case onnx::TypeProto::kMapType: return {proto.name(), ValueKind::map};
    default: return {proto.name(), std::nullopt};
  }
}

}  // namespace

Model parse_model(std::string_view bytes) { return read_model(parse_whole_model(bytes)); }

bool has_low_bit_ports(std::string_view model) {
  bool found = false;
  const auto look_at = [&](int field, std::string_view bytes) {
    if (field != onnx::GraphProto::kInputFieldNumber && field != onnx::GraphProto::kOutputFieldNumber) return;
    onnx::ValueInfoProto port;
    if (!port.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
    const std::optional<DType> dtype = dtype_from_onnx(port.type().tensor_type().elem_type());
    found = found || (dtype && is_low_bit(*dtype));
  };
  for_each_part(model, [&](int field, std::string_view bytes) {
    if (field == onnx::ModelProto::kGraphFieldNumber) for_each_part(bytes, look_at);
  });
  return found;
}

PartialModel parse_model_partly(std::string_view bytes) {
  onnx::ModelProto proto = parse_whole_model(bytes);
  onnx::GraphProto& graph = *proto.mutable_graph();
  PartialModel partial;
  for (int i = 0; i < graph.node_size(); ++i) {
    const std::string why = why_unsupported(graph.node(i), read_node);
    if (why.empty()) continue;
    partial.unreadable_nodes.emplace(i, why);
    list_inner_nodes(graph.node(i), partial.inner_nodes[i]);
    graph.mutable_node(i)->clear_attribute();
  }
  std::set<std::string> initialized;
  for (const auto& tensor : graph.initializer()) initialized.insert(tensor.name());
  for (const auto& tensor : graph.sparse_initializer()) initialized.insert(tensor.values().name());
  auto& inputs = *graph.mutable_input();
  const auto is_initialized = [&](const onnx::ValueInfoProto& input) { return initialized.contains(input.name()); };
  inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_initialized), inputs.end());
  for (const auto& input : inputs) partial.inputs.push_back(read_port(input));
  for (const auto& output : graph.output()) partial.outputs.push_back(read_port(output));

  for (auto* values : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    erase_unsupported(*values, read_value);
  }
  erase_unsupported(*graph.mutable_initializer(), read_tensor);
  erase_unsupported(*graph.mutable_sparse_initializer(), read_sparse_tensor);
  erase_unsupported(*proto.mutable_functions(), read_function);
  partial.model = read_model(proto);
  return partial;
}

Tensor parse_tensor(std::string_view bytes, std::optional<DType> declared) {
  auto proto = parse<onnx::TensorProto>(bytes, "tensor");
  if (proto.data_type() == onnx::TensorProto::UNDEFINED) {
    throw not_onnx("tensor", bytes, "empty, truncated or a model, since it has no element type");
  }
  if (declared == DType::bf16 && proto.data_type() == onnx::TensorProto::UINT16) {
    proto.set_data_type(onnx::TensorProto::BFLOAT16);
  }
  return read_tensor(proto);
}

std::string read_model_bytes(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  auto whole = naming(path, bytes, [&](std::string_view read) { return with_external_data(read, path); });
  return std::move(whole ? *whole : bytes);
}

Model load_model(const std::filesystem::path& path) { return naming(path, read_model_bytes(path), parse_model); }

Tensor load_tensor(const std::filesystem::path& path, std::optional<DType> declared) {
  return naming(path, read_file(path), [&](std::string_view bytes) { return parse_tensor(bytes, declared); });
}

}  // namespace assay
