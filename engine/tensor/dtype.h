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

enum class DType : uint8_t {
  // clang-format off
  f32, f16, bf16, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean,
  // The low-bit types, whose formats are in low_bit.h.
  f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0, f6e2m3, f6e3m2, f4e2m1, i4, u4, i2, u2,
  // clang-format on
};

// Without the low-bit types, which few operators take.
inline constexpr std::array all_dtypes{DType::f32, DType::f16, DType::bf16,   DType::f64, DType::i8,
                                       DType::i16, DType::i32, DType::i64,    DType::u8,  DType::u16,
                                       DType::u32, DType::u64, DType::boolean};

std::string_view printable(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
// In memory, where an element of a low-bit type has a byte to itself.
size_t size_of(DType dtype);
int bits_of(DType dtype);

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
  constexpr DTypeSet operator-(DTypeSet other) const { return from_bits(bits_ & ~other.bits_); }
  constexpr bool operator==(const DTypeSet&) const = default;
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

// Those with a sign and a mantissa, so not f8e8m0.
inline constexpr DTypeSet float8s{DType::f8e4m3fn, DType::f8e4m3fnuz, DType::f8e5m2, DType::f8e5m2fnuz};
inline constexpr DTypeSet float6s{DType::f6e2m3, DType::f6e3m2};
inline constexpr DTypeSet low_bit_floats = float8s | float6s | DTypeSet{DType::f8e8m0, DType::f4e2m1};
inline constexpr DTypeSet low_bit_integers{DType::i4, DType::u4, DType::i2, DType::u2};
inline constexpr DTypeSet low_bit = low_bit_floats | low_bit_integers;
inline constexpr DTypeSet any = all | low_bit;
}  // namespace dtypes

constexpr bool is_float(DType dtype) { return (dtypes::floats | dtypes::low_bit_floats).contains(dtype); }
constexpr bool is_signed_integer(DType dtype) {
  return (dtypes::signed_integers | DTypeSet{DType::i4, DType::i2}).contains(dtype);
}
constexpr bool is_low_bit(DType dtype) { return dtypes::low_bit.contains(dtype); }

}  // namespace assay
