#pragma once

#include <string>
#include <string_view>

#include "engine/tensor/dtype.h"

// ONNX's numbers for element types, including the types that Assay lacks.
namespace assay {

// As TensorProto.DataType spells it, such as "FLOAT8E4M3FN". The number itself if ONNX has no such type.
std::string onnx_type_name(int64_t code);

// The type that an attribute names. Throws Unsupported if it is not among `supported`.
DType attribute_dtype(std::string_view attribute, int64_t code, DTypeSet supported = dtypes::all);

}  // namespace assay
