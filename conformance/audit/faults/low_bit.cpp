// Faults in converting to, from and among the low-bit types.
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/tensor/low_bit.h"

namespace assay::audit {
namespace {

Applies reads(DTypeSet dtypes) {
  return [=](const Site& site) { return dtypes.contains(site.dtype()); };
}

Applies writes(DTypeSet dtypes) {
  return [=](const Site& site) { return dtypes.contains(site.node.output().dtype); };
}

// Changes the bits of each element of the first output.
FaultyKernel with_patterns(unsigned (*change)(unsigned pattern, DType dtype)) {
  return [=](Launch& launch) {
    Tensor y = launch.right()[0];
    for (std::byte& element : y.mutable_bytes()) {
      element = static_cast<std::byte>(change(std::to_integer<unsigned>(element), y.dtype()));
    }
    return Tensors{y};
  };
}

// Changes each number of the first input, before the right conversion.
FaultyKernel with_numbers(double (*change)(double x, const LowBitFloat& target)) {
  return [=](Launch& launch) {
    Tensor& x = launch.inputs[0];
    const LowBitFloat& target = LowBitFloat::of(launch.site.node.output().dtype);
    for (int64_t i = 0; i < x.size(); ++i) x.set_real(i, change(x.real(i), target));
    return launch.right();
  };
}

double ties_away(double x, const LowBitFloat& target) { return target.rounded(x * (1 + 0x1p-40)); }

double by_way_of_f16(double x, const LowBitFloat& /*target*/) {
  return Tensor::of_reals({DType::f16, {}}, {x}).real(0);
}

double without_subnormals(double x, const LowBitFloat& target) {
  return std::abs(x) < target.decode(1U << target.mantissa_bits) ? 0 * x : x;
}

// What ought to round down to the largest number is taken for an overflow.
double overflowing_early(double x, const LowBitFloat& target) { return std::abs(x) > target.highest() ? 2 * x : x; }

// The elements of each pair change places.
Tensors swap_nibbles(Launch& launch) {
  const std::span<std::byte> elements = launch.inputs[0].mutable_bytes();
  for (size_t i = 0; i + 1 < elements.size(); i += 2) std::swap(elements[i], elements[i + 1]);
  return launch.right();
}

Tensors drop_last_half_byte(Launch& launch) {
  Tensor y = launch.right()[0];
  if (y.size() % 2 == 1) y.mutable_bytes().back() = std::byte{0};
  return {y};
}

FaultyKernel reading_as(DType mistaken) {
  return [=](Launch& launch) {
    for (Tensor& input : launch.inputs) {
      if (input.dtype() == launch.site.dtype()) input = Tensor({mistaken, input.shape()}, input.bytes());
    }
    return Tensors{evaluate(launch.site.node.op, launch.inputs)};
  };
}

}  // namespace

void add_low_bit_faults(Faults& all) {
  const Applies narrows = [](const Site& site) {
    return site.dtype() == DType::f32 && is_float(site.node.output().dtype) && is_low_bit(site.node.output().dtype) &&
           site.node.output().dtype != DType::f8e8m0;
  };
  plant(all, {"Cast", "CastLike"}, {"low-bit-rounding", "", "ties-away", narrows, with_numbers(ties_away)});
  all.push_back({"low-bit-rounding", "Cast", "twice", narrows, with_numbers(by_way_of_f16)});
  all.push_back({"low-bit-range", "Cast", "no-subnormals", narrows, with_numbers(without_subnormals)});
  all.push_back({"low-bit-range", "Cast", "early-overflow", narrows, with_numbers(overflowing_early)});

  // A negative number that rounds to 0 keeps its sign bit, which in these types makes it a NaN.
  const auto zero_to_nan = [](unsigned pattern, DType /*dtype*/) { return pattern == 0 ? 0x80 : pattern; };
  plant(
      all, {"Cast", "QuantizeLinear"},
      {"low-bit-range", "", "zero-is-nan", writes({DType::f8e4m3fnuz, DType::f8e5m2fnuz}), with_patterns(zero_to_nan)});
  const auto symmetric = [](unsigned pattern, DType dtype) {
    return pattern + (pattern == 1U << (bits_of(dtype) - 1) ? 1 : 0);
  };
  all.push_back(
      {"low-bit-range", "QuantizeLinear", "symmetric", writes({DType::i4, DType::i2}), with_patterns(symmetric)});

  const DTypeSet nibbles{DType::i4, DType::u4, DType::f4e2m1};
  plant(all, {"Cast", "DequantizeLinear", "Transpose"}, {"low-bit-packing", "", "order", reads(nibbles), swap_nibbles});
  plant(all, {"Cast", "QuantizeLinear", "Transpose"},
        {"low-bit-packing", "", "odd-count", writes(nibbles), drop_last_half_byte});
  all.push_back({"low-bit-format", "Cast", "i4-as-u4", reads({DType::i4}), reading_as(DType::u4)});
  all.push_back({"low-bit-format", "Cast", "fnuz-as-fn", reads({DType::f8e4m3fnuz}), reading_as(DType::f8e4m3fn)});
}

}  // namespace assay::audit
