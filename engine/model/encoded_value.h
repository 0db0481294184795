#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/op/attribute.h"

// Values that a Tensor cannot hold: strings, complex numbers, sequences, optionals and maps. The engine
// does not compute on them. They stay in ONNX's protobuf encoding, and are decoded only to be compared.
namespace assay {

// Which message encodes a value: TensorProto, SequenceProto, OptionalProto or MapProto.
enum class ValueKind { tensor, sequence, optional, map };

// One tensor inside a value, or the heading of a container.
struct ValuePart {
  std::string place;  // "" for the value itself, "[2]" for the third item of a sequence.
  std::string type;   // "f32", "string", or a heading such as "a sequence of 3".
  Shape shape;
  Tensor numbers;  // A complex number takes a last axis of 2.
  Strings strings;
};

// The parts in order: a container's heading, then those of its items. A map's items are sorted by key.
// BadInput if the bytes are no such message, and Unsupported for an element type that is not known here.
std::vector<ValuePart> decode_value(std::string_view bytes, ValueKind kind);

}  // namespace assay
