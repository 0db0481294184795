#include "backends/opencl/ops/low_bit.h"

#include "backends/opencl/ops/typed.h"
#include "engine/tensor/low_bit.h"

namespace assay::opencl {

Argument format_argument(DType dtype, bool saturates, ops::Cast::RoundMode rounding) {
  static_assert(ONLY_EXPONENT - WITH_INFINITY == static_cast<int>(LowBitFloat::Kind::power_of_two));
  Format format{.kind = PLAIN,
                .type = type_code(dtype),
                .bits = bits_of(dtype),
                .saturates = saturates ? 1 : 0,
                .rounding = static_cast<int>(rounding)};
  if (dtypes::low_bit_integers.contains(dtype)) format.kind = is_signed_integer(dtype) ? SMALL_SIGNED : SMALL_UNSIGNED;
  if (dtypes::low_bit_floats.contains(dtype)) {
    const LowBitFloat& layout = LowBitFloat::of(dtype);
    format.kind = WITH_INFINITY + static_cast<int>(layout.kind);
    format.mantissa_bits = layout.mantissa_bits;
    format.bias = layout.bias;
    format.highest_pattern = static_cast<int>(layout.highest_pattern());
  }
  return value(format);
}

Launch low_bit_launch(const Node& node, std::string entry, std::vector<Argument> arguments) {
  const bool needs_f64 = node.inputs.dtype(0) == DType::f64 || node.output().dtype == DType::f64;
  return {{{"typed.cl", "mixed_types.cl", "low_bit.cl"}, needs_f64 ? DType::f64 : DType::f32},
          std::move(entry),
          std::move(arguments),
          node.output().size()};
}

}  // namespace assay::opencl
