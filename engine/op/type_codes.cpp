#include "engine/op/type_codes.h"

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay {

std::string onnx_type_name(int64_t code) {
  // In the order of their codes. The protobuf library that we link may be too old to know the later ones.
  constexpr std::array<std::string_view, 29> names{
      "UNDEFINED",      "FLOAT",      "UINT8",          "INT8",       "UINT16",    "INT16",
      "INT32",          "INT64",      "STRING",         "BOOL",       "FLOAT16",   "DOUBLE",
      "UINT32",         "UINT64",     "COMPLEX64",      "COMPLEX128", "BFLOAT16",  "FLOAT8E4M3FN",
      "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ", "UINT4",      "INT4",      "FLOAT4E2M1",
      "FLOAT8E8M0",     "UINT2",      "INT2",           "FLOAT6E2M3", "FLOAT6E3M2"};
  return code >= 0 && code < std::ssize(names) ? std::string(names.at(code)) : std::to_string(code);
}

DType attribute_dtype(std::string_view attribute, int64_t code, DTypeSet supported) {
  if (const std::optional<DType> dtype = dtype_from_onnx(code); dtype && supported.contains(*dtype)) return *dtype;
  throw Unsupported(Why::dtype, text("attribute {} names the element type {}, which is unsupported", attribute,
                                     onnx_type_name(code)));
}

}  // namespace assay
