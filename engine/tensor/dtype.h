#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

enum class DType : uint8_t { f32, f16, bf16, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

inline constexpr std::array all_dtypes{DType::f32, DType::f16, DType::bf16,   DType::f64, DType::i8,
                                       DType::i16, DType::i32, DType::i64,    DType::u8,  DType::u16,
                                       DType::u32, DType::u64, DType::boolean};

std::string_view printable(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
size_t size_of(DType dtype);

// The numbers of ONNX's TensorProto.DataType.
int onnx_code(DType dtype);
std::optional<DType> dtype_from_onnx(int64_t code);

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const { return from_bits(bits_ | other.bits_); }
  constexpr DTypeSet operator&(DTypeSet other) const { return from_bits(bits_ & other.bits_); }
  std::vector<DType> members() const;

 private:
  static constexpr uint32_t bit(DType dtype) { return 1U << static_cast<uint32_t>(dtype); }
  static constexpr DTypeSet from_bits(uint32_t bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};
std::string printable(DTypeSet set);

namespace dtypes {
inline constexpr DTypeSet floats{DType::f32, DType::f16, DType::bf16, DType::f64};
inline constexpr DTypeSet signed_integers{DType::i8, DType::i16, DType::i32, DType::i64};
inline constexpr DTypeSet unsigned_integers{DType::u8, DType::u16, DType::u32, DType::u64};
inline constexpr DTypeSet wide_integers{DType::i32, DType::i64, DType::u32, DType::u64};
inline constexpr DTypeSet indices{DType::i32, DType::i64};
inline constexpr DTypeSet integers = signed_integers | unsigned_integers;
inline constexpr DTypeSet numbers = floats | integers;
inline constexpr DTypeSet all = numbers | DTypeSet{DType::boolean};
}  // namespace dtypes

constexpr bool is_float(DType dtype) { return dtypes::floats.contains(dtype); }
constexpr bool is_signed_integer(DType dtype) { return dtypes::signed_integers.contains(dtype); }

}  // namespace assay
