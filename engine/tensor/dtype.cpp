#include "engine/tensor/dtype.h"

#include "engine/base/text.h"

namespace assay {
namespace {

struct Traits {
  std::string_view name;
  std::string_view long_name;
  int bits;
  int onnx_code;
};

constexpr std::array<Traits, static_cast<size_t>(DType::u2) + 1> traits{{
    {"f32", "float32", 32, 1},
    {"f16", "float16", 16, 10},
    {"bf16", "bfloat16", 16, 16},
    {"f64", "float64", 64, 11},
    {"i8", "int8", 8, 3},
    {"i16", "int16", 16, 5},
    {"i32", "int32", 32, 6},
    {"i64", "int64", 64, 7},
    {"u8", "uint8", 8, 2},
    {"u16", "uint16", 16, 4},
    {"u32", "uint32", 32, 12},
    {"u64", "uint64", 64, 13},
    {"bool", "boolean", 8, 9},
    {"f8e4m3fn", "float8e4m3fn", 8, 17},
    {"f8e4m3fnuz", "float8e4m3fnuz", 8, 18},
    {"f8e5m2", "float8e5m2", 8, 19},
    {"f8e5m2fnuz", "float8e5m2fnuz", 8, 20},
    {"f8e8m0", "float8e8m0", 8, 24},
    {"f6e2m3", "float6e2m3", 6, 27},
    {"f6e3m2", "float6e3m2", 6, 28},
    {"f4e2m1", "float4e2m1", 4, 23},
    {"i4", "int4", 4, 22},
    {"u4", "uint4", 4, 21},
    {"i2", "int2", 2, 26},
    {"u2", "uint2", 2, 25},
}};

constexpr auto every_dtype = [] {
  std::array<DType, traits.size()> list{};
  for (size_t i = 0; i < list.size(); ++i) list[i] = static_cast<DType>(i);
  return list;
}();

const Traits& traits_of(DType dtype) { return traits[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view printable(DType dtype) { return traits_of(dtype).name; }
size_t size_of(DType dtype) { return (bits_of(dtype) + 7) / 8; }
int bits_of(DType dtype) { return traits_of(dtype).bits; }
int onnx_code(DType dtype) { return traits_of(dtype).onnx_code; }

std::optional<DType> parse_dtype(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const DType dtype : every_dtype) {
    if (lower == traits_of(dtype).name || lower == traits_of(dtype).long_name) return dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_from_onnx(int64_t code) {
  for (const DType dtype : every_dtype) {
    if (onnx_code(dtype) == code) return dtype;
  }
  return std::nullopt;
}

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DType dtype : every_dtype) {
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
