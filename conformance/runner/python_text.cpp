#include "conformance/runner/python_text.h"

#include <algorithm>
#include <cmath>

#include "engine/model/onnx.h"
#include "reports/wording.h"

namespace assay::python {
namespace {

struct TypeNames {
  DType dtype;
  std::string_view in_onnx;
  std::string_view in_numpy;
};
constexpr std::array type_names{
    TypeNames{DType::f32, "FLOAT", "np.float32"},
    TypeNames{DType::f16, "FLOAT16", "np.float16"},
    TypeNames{DType::f64, "DOUBLE", "np.float64"},
    TypeNames{DType::boolean, "BOOL", "bool"},
    TypeNames{DType::i8, "INT8", "np.int8"},
    TypeNames{DType::u8, "UINT8", "np.uint8"},
    TypeNames{DType::i16, "INT16", "np.int16"},
    TypeNames{DType::u16, "UINT16", "np.uint16"},
    TypeNames{DType::i32, "INT32", "np.int32"},
    TypeNames{DType::u32, "UINT32", "np.uint32"},
    TypeNames{DType::i64, "INT64", "np.int64"},
    TypeNames{DType::u64, "UINT64", "np.uint64"},
    TypeNames{DType::bf16, "BFLOAT16", "helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)"}};

Unsupported unwritable(std::string_view what) { return Unsupported(Why::other, text("a script cannot hold {}", what)); }

const TypeNames& names_of(std::optional<DType> dtype) {
  const auto* const found = std::ranges::find(type_names, dtype, &TypeNames::dtype);
  if (found == type_names.end()) throw unwritable("this element type");
  return *found;
}

// `digits` are the shortest that give the number back in its own type.
std::string float_literal(double value, const std::string& digits) {
  if (std::isnan(value)) return "np.nan";
  if (std::isinf(value)) return value > 0 ? "np.inf" : "-np.inf";
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string nested_list(const Tensor& tensor, size_t axis, int64_t& position) {
  if (axis == tensor.shape().size()) {
    const int64_t at = position++;
    return is_float(tensor.dtype()) ? float_literal(tensor.real(at), tensor.element_text(at)) : tensor.element_text(at);
  }
  Strings items;
  for (int64_t i = 0; i < tensor.shape()[axis]; ++i) items.push_back(nested_list(tensor, axis + 1, position));
  return text("[{}]", join(items));
}

std::string literal_of(int64_t value) { return std::to_string(value); }
std::string literal_of(float value) { return float_literal(value, text("{}", value)); }
std::string literal_of(const std::string& value) { return string_literal(value); }
std::string literal_of(const Tensor& value) { return text("numpy_helper.from_array({})", array_literal(value)); }

std::string list_of(const auto& values) {
  Strings items;
  for (const auto& value : values) items.push_back(literal_of(value));
  return text("[{}]", join(items));
}

struct AttributeWriter {
  template <class T>
  std::string operator()(const T& value) const {
    if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Floats> || std::is_same_v<T, Strings>) {
      // onnx.helper infers an attribute's type from its first element.
      if (value.empty()) throw unwritable("an empty attribute");
      return list_of(value);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Tensor>) {
      return literal_of(value);
    } else {
      throw unwritable("an attribute of this kind");
    }
  }
};

std::string node_call(const Model::Node& node) {
  Strings arguments{string_literal(node.op_type), list_of(node.inputs), list_of(node.outputs)};
  if (!node.name.empty()) arguments.push_back("name=" + string_literal(node.name));
  if (!node.domain.empty()) arguments.push_back("domain=" + string_literal(node.domain));
  // Python's keywords, and the parameters of make_node itself.
  constexpr std::array<std::string_view, 12> taken{"lambda", "from",   "in",     "is",      "class",      "global",
                                                   "name",   "domain", "inputs", "outputs", "doc_string", "op_type"};
  for (const auto& [name, value] : node.attributes) {
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
        !std::ranges::all_of(name, is_plain) || std::ranges::count(taken, name) > 0) {
      throw unwritable("an attribute of this name");
    }
    arguments.push_back(name + '=' + std::visit(AttributeWriter(), value));
  }
  return text("helper.make_node({})", join(arguments));
}

std::string value_call(const Model::Value& value) {
  Strings extents;
  for (const Dimension& dimension : value.type.dimensions.value_or(std::vector<Dimension>())) {
    extents.push_back(dimension.extent           ? std::to_string(*dimension.extent)
                      : dimension.symbol.empty() ? "None"
                                                 : string_literal(dimension.symbol));
  }
  return text("helper.make_tensor_value_info({}, TensorProto.{}, {})", string_literal(value.name),
              names_of(value.type.dtype).in_onnx, value.type.dimensions ? text("[{}]", join(extents)) : "None");
}

std::string initializer_call(const Model::Initializer& initializer) {
  return text("numpy_helper.from_array({}, {})", array_literal(initializer.value), string_literal(initializer.name));
}

std::string list_statement(std::string_view name, const auto& items, const auto& call) {
  if (items.size() <= 1) return text("{} = [{}]\n", name, items.empty() ? "" : call(items.front()));
  std::string statement = text("{} = [\n", name);
  for (const auto& item : items) statement += text("    {},\n", call(item));
  return statement + "]\n";
}

// Only the parts that model_statements() writes, and the metadata, which no runtime computes with.
Model written_parts(const Model& model) {
  Model parts{model.opsets, model.inputs, model.outputs, model.intermediates, model.initializers};
  parts.metadata = model.metadata;
  for (const Model::Node& node : model.nodes) {
    parts.nodes.push_back({node.name, node.domain, node.op_type, node.inputs, node.outputs, node.attributes});
  }
  return parts;
}

}  // namespace

std::string string_literal(std::string_view words) {
  std::string literal = "\"";
  const bool is_text = reports::readable(words, SIZE_MAX) == words;
  for (const char letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    if (code >= 0x80 && !is_text) throw unwritable("a name that is not plain text");
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += code < ' ' || code == 0x7F ? text("\\x{:02x}", code) : std::string(1, letter);
  }
  return literal + '"';
}

std::string array_literal(const Tensor& tensor) {
  const std::string_view type = names_of(tensor.dtype()).in_numpy;
  if (tensor.size() == 0) return text("np.zeros({}, {})", list_of(tensor.shape()), type);
  int64_t position = 0;
  return text("np.array({}, {})", nested_list(tensor, 0, position), type);
}

std::string model_statements(const CaseModel& model) {
  const std::shared_ptr<const std::string> bytes = model.bytes();
  if (serialize_model(written_parts(*model)) != *bytes) throw unwritable("all of this file");
  // The first field of a serialized model is its IR version.
  const int ir_version = static_cast<unsigned char>(bytes->at(1));
  Strings opsets;
  for (const auto& [domain, version] : model->opsets) {
    opsets.push_back(text("helper.make_opsetid({}, {})", string_literal(domain), version));
  }
  std::string statements = list_statement("nodes", model->nodes, node_call) +
                           list_statement("inputs", model->inputs, value_call) +
                           list_statement("outputs", model->outputs, value_call);
  std::string further;
  if (!model->initializers.empty()) {
    statements += list_statement("constants", model->initializers, initializer_call);
    further += ", constants";
  }
  if (!model->intermediates.empty()) {
    statements += list_statement("types", model->intermediates, value_call);
    further += ", value_info=types";
  }
  return statements + text(
                          "graph = helper.make_graph(nodes, \"repro\", inputs, outputs{})\n"
                          "model = helper.make_model(graph, ir_version={}, opset_imports=[{}])\n",
                          further, ir_version, join(opsets));
}

}  // namespace assay::python
