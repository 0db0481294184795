#include "engine/tensor/dtype.h"

#include "engine/base/text.h"

namespace assay {
namespace {

struct Traits {
  std::string_view name;
  std::string_view long_name;
  size_t size;
  int onnx_code;
};

constexpr std::array<Traits, all_dtypes.size()> traits{{
    {"f32", "float32", 4, 1},
    {"f16", "float16", 2, 10},
    {"bf16", "bfloat16", 2, 16},
    {"f64", "float64", 8, 11},
    {"i8", "int8", 1, 3},
    {"i16", "int16", 2, 5},
    {"i32", "int32", 4, 6},
    {"i64", "int64", 8, 7},
    {"u8", "uint8", 1, 2},
    {"u16", "uint16", 2, 4},
    {"u32", "uint32", 4, 12},
    {"u64", "uint64", 8, 13},
    {"bool", "boolean", 1, 9},
}};

const Traits& traits_of(DType dtype) { return traits[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view printable(DType dtype) { return traits_of(dtype).name; }
size_t size_of(DType dtype) { return traits_of(dtype).size; }
int onnx_code(DType dtype) { return traits_of(dtype).onnx_code; }

std::optional<DType> parse_dtype(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const DType dtype : all_dtypes) {
    if (lower == traits_of(dtype).name || lower == traits_of(dtype).long_name) return dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_from_onnx(int64_t code) {
  for (const DType dtype : all_dtypes) {
    if (onnx_code(dtype) == code) return dtype;
  }
  return std::nullopt;
}

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DType dtype : all_dtypes) {
    if (contains(dtype)) found.push_back(dtype);
  }
  return found;
}

std::string printable(DTypeSet set) {
  std::vector<std::string> names;
  for (const DType dtype : set.members()) names.emplace_back(printable(dtype));
  return join(names);
}

}  // namespace assay
