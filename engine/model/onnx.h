#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/model/model.h"

// ONNX's protobuf encoding. Bytes that are no model or tensor are BadInput. Well-formed ones that need more than dense
// numeric tensors and plain attributes (strings, sequences) are Unsupported.
namespace assay {

Model parse_model(std::string_view bytes);
std::string serialize_model(const Model& model);
// Whether it declares an input or output of a low-bit type. It skips the rest of the model, so it is quick.
bool has_low_bit_ports(std::string_view model);

// `declared` is for old files that hold bf16 values as u16.
Tensor parse_tensor(std::string_view bytes, std::optional<DType> declared = std::nullopt);
std::string serialize_tensor(const Tensor& tensor, std::string_view name);

// A model's file, with the tensors that it keeps in other files of its folder put back, so that the bytes stand alone.
std::string read_model_bytes(const std::filesystem::path& path);

// As above, with the path in every BadInput.
Model load_model(const std::filesystem::path& path);
Tensor load_tensor(const std::filesystem::path& path, std::optional<DType> declared = std::nullopt);

}  // namespace assay
