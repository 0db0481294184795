#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

namespace assay {

// Reads the tensors that the model at `path`, of `size` bytes, keeps in other files. Returns whether it has any.
bool load_external_data(onnx::ModelProto& model, uint64_t size, const std::filesystem::path& path);

}  // namespace assay
