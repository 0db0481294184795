#include "fuzz/models/dice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/base/limits.h"

namespace assay::fuzz {
namespace {

using Float = std::numeric_limits<float>;

constexpr std::array edge_reals{
    0.0F, -0.0F, 0.5F, 1.0F, 2.0F, 1e-3F, 1e10F, 3e18F, 1e-30F, Float::max(), Float::infinity(), Float::quiet_NaN()};
constexpr std::array edge_bits{7, 8, 15, 16, 28, 31, 32, 55, 56, 61, 62, 63};

}  // namespace

void Dice::change(int64_t& value) {
  auto bits = static_cast<uint64_t>(value);  // So that it wraps.
  if (one_in(4)) {
    bits = uint64_t{1} << *within(edge_bits);
    if (one_in(4)) bits = 0 - bits;
    bits += below(3) - 1;
  } else if (one_in(2)) {
    bits = below(14) - 5;
  } else {
    bits += one_in(2) ? 1 : UINT64_MAX;
  }
  value = static_cast<int64_t>(bits);
}

void Dice::change(float& value) {
  value = one_in(2) ? *within(edge_reals) : static_cast<float>(below(65)) / 16;
  if (one_in(4)) value = -value;
}

void Dice::change(std::string& value) { scramble_(value); }

void Dice::change(AttributeValue& value) {
  if (one_in(16)) {
    value = attribute();
  } else {
    std::visit([this](auto& held) { change(held); }, value);
  }
}

void Dice::change(Tensor& value) {
  // Small tensors are mostly axes, pads and the like, whose values matter.
  if (value.size() > 0 && below(4) < (value.size() <= 8 ? 3 : 1)) {
    change_element(value);
  } else if (one_in(5)) {
    value = recast(value, {*within(all_dtypes), value.shape()});
  } else {
    change_shape(value);
  }
}

void Dice::change_element(Tensor& value) {
  const auto position = static_cast<int64_t>(below(value.size()));
  if (is_float(value.dtype())) {
    float real = 0;
    change(real);
    value.set_real(position, real);
  } else {
    int64_t integer = value.integer(position);
    change(integer);
    value.set_integer(position, integer);
  }
}

void Dice::change_shape(Tensor& value) {
  Shape shape = value.shape();
  if (shape.empty() || one_in(4)) {
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(below(shape.size() + 1)), one_in(8) ? 7 : 1, 1);
  } else if (one_in(2)) {
    *within(shape) = extent();
  } else {
    change(shape);
    // Only an empty tensor can have a huge extent.
    if (!shape.empty() && one_in(3)) *within(shape) = 0;
  }
  value = recast(value, {value.dtype(), shape});
}

Tensor Dice::tensor() {
  TensorType type{one_in(2) ? DType::i64 : one_in(2) ? DType::f32 : *within(all_dtypes), Shape(below(3))};
  for (int64_t& length : type.shape) length = static_cast<int64_t>(below(5));
  Tensor made(type);
  for (int64_t i = 0; i < made.size(); ++i) made.set_integer(i, static_cast<int64_t>(below(4)));
  return made;
}

AttributeValue Dice::attribute() {
  switch (below(10)) {
    case 0: return 1.0F;
    case 1: return std::string("constant");
    case 2: return Floats(below(5), 1);
    case 3: return Strings(below(4), "Tanh");
    case 4: return tensor();
    case 5:
    case 6: return Ints(below(5), static_cast<int64_t>(below(3)));
    default: return static_cast<int64_t>(below(3));
  }
}

Tensor recast(const Tensor& tensor, const TensorType& type) {
  if (!is_addressable(type.shape) || !is_within(Limit::elements, type.size())) return tensor;
  Tensor result(type);
  const int64_t count = tensor.size();
  for (int64_t i = 0, end = result.size(); i < end && count > 0; ++i) {
    if (!is_float(tensor.dtype())) {
      result.set_integer(i, tensor.integer(i % count));
    } else if (const double real = tensor.real(i % count); is_float(type.dtype)) {
      result.set_real(i, real);
    } else if (std::abs(real) < 1e18) {
      result.set_integer(i, std::llround(real));
    }
  }
  return result;
}

}  // namespace assay::fuzz
