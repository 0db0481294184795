#include "engine/model/encoded_value.h"

#include <onnx/onnx_pb.h>
// This one needs the header above.
#include <onnx/onnx-data_pb.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

class ValueDecoder {
 public:
  std::vector<ValuePart> parts;

  void add(const onnx::TensorProto& proto, const std::string& place) {
    ValuePart& part =
        parts.emplace_back(ValuePart{.place = place, .shape = {proto.dims().begin(), proto.dims().end()}});
    if (!is_addressable(part.shape)) throw BadInput(text("a tensor cannot have the shape {}", part.shape));
    const int code = proto.data_type();
    if (code == onnx::TensorProto::STRING) {
      part.type = "string";
      part.strings.assign(proto.string_data().begin(), proto.string_data().end());
      if (std::ssize(part.strings) != TensorType{DType::u8, part.shape}.size()) {
        throw BadInput(text("a tensor of string{} holds {} values", part.shape, part.strings.size()));
      }
    } else if (code == onnx::TensorProto::COMPLEX64 || code == onnx::TensorProto::COMPLEX128) {
      const bool is_single = code == onnx::TensorProto::COMPLEX64;
      onnx::TensorProto pairs = proto;
      pairs.set_data_type(is_single ? onnx::TensorProto::FLOAT : onnx::TensorProto::DOUBLE);
      pairs.add_dims(2);
      part.type = is_single ? "complex64" : "complex128";
      part.numbers = parse_tensor(pairs.SerializeAsString());
    } else {
      part.numbers = parse_tensor(proto.SerializeAsString());
      part.type = printable(part.numbers.dtype());
    }
  }

  void add(const onnx::SequenceProto& proto, const std::string& place) {
    parts.push_back({.place = place, .type = text("a sequence of {}", length_of(proto))});
    for (int i = 0; i < length_of(proto); ++i) add_item(proto, i, text("{}[{}]", place, i));
  }

  void add(const onnx::OptionalProto& proto, const std::string& place) {
    if (proto.has_tensor_value()) return add(proto.tensor_value(), place);
    if (proto.has_sequence_value()) return add(proto.sequence_value(), place);
    if (proto.has_map_value()) return add(proto.map_value(), place);
    if (proto.has_optional_value()) return add(proto.optional_value(), place);
    parts.push_back({.place = place, .type = "an empty optional"});
  }

  void add(const onnx::MapProto& proto, const std::string& place) {
    std::vector<std::pair<std::string, int>> keys;
    for (const std::string& key : proto.string_keys()) keys.emplace_back(key, keys.size());
    for (const int64_t key : proto.keys()) keys.emplace_back(std::to_string(key), keys.size());
    if (std::ssize(keys) != length_of(proto.values())) throw BadInput("a map has not one value for each key");
    std::ranges::sort(keys);
    parts.push_back({.place = place, .type = text("a map of {}", keys.size())});
    for (const auto& [key, index] : keys) add_item(proto.values(), index, text("{}[{}]", place, key));
  }

 private:
  // Only one of its lists is in use.
  static int length_of(const onnx::SequenceProto& proto) {
    return std::max({proto.tensor_values_size(), proto.sequence_values_size(), proto.map_values_size(),
                     proto.optional_values_size()});
  }

  void add_item(const onnx::SequenceProto& proto, int index, const std::string& place) {
    if (index < proto.tensor_values_size()) return add(proto.tensor_values(index), place);
    if (index < proto.sequence_values_size()) return add(proto.sequence_values(index), place);
    if (index < proto.map_values_size()) return add(proto.map_values(index), place);
    add(proto.optional_values(index), place);
  }
};

template <class Proto>
std::vector<ValuePart> decode_as(std::string_view bytes, std::string_view what) {
  Proto proto;
  if (!proto.ParseFromString(std::string(bytes))) {
    throw BadInput(text("not an ONNX {}: it is truncated, or another kind of file", what));
  }
  ValueDecoder decoder;
  decoder.add(proto, "");
  return std::move(decoder.parts);
}

}  // namespace

std::vector<ValuePart> decode_value(std::string_view bytes, ValueKind kind) {
  switch (kind) {
    case ValueKind::sequence: return decode_as<onnx::SequenceProto>(bytes, "sequence");
    case ValueKind::optional: return decode_as<onnx::OptionalProto>(bytes, "optional");
    case ValueKind::map: return decode_as<onnx::MapProto>(bytes, "map");
    case ValueKind::tensor: break;
  }
  return decode_as<onnx::TensorProto>(bytes, "tensor");
}

}  // namespace assay
