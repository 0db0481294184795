#pragma once

#include "engine/backend/runtime.h"

namespace assay {

// The same model, whose run() hands every tensor over as a TensorProto. This is how low-bit tensors reach a runtime
// that takes encoded values: packed, as ONNX's own tools expect them.
std::unique_ptr<PreparedModel> with_encoded_tensors(std::unique_ptr<PreparedModel> model);

}  // namespace assay
