#include "engine/tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/tensor/half.h"
#include "engine/tensor/low_bit.h"

namespace assay {
namespace {

template <class T>
T load(std::span<const std::byte> bytes, int64_t position) {
  T value;
  std::memcpy(&value, bytes.data() + position * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store(std::span<std::byte> bytes, int64_t position, T value) {
  std::memcpy(bytes.data() + position * sizeof(T), &value, sizeof(T));
}

size_t checked_byte_size(const TensorType& type) {
  if (!is_addressable(type.shape)) throw BadInput(text("no tensor can have the shape {}", type.shape));
  if (!is_within(Limit::elements, type.size())) {
    throw PastLimit(past_limit(Limit::elements, text("a tensor of {}", type), type.size()));
  }
  return type.byte_size();
}

void require_count(const TensorType& type, size_t count) {
  if (!is_addressable(type.shape) || type.size() != static_cast<int64_t>(count)) {
    throw BadInput(text("{} values do not fill a tensor of {}", count, type));
  }
}

}  // namespace

Tensor::Tensor(TensorType type)
    : type_(std::move(type)), bytes_(std::make_shared<std::vector<std::byte>>(checked_byte_size(type_))) {}

Tensor::Tensor(TensorType type, std::span<const std::byte> bytes) : type_(std::move(type)) {
  if (bytes.size() != checked_byte_size(type_)) {
    throw BadInput(text("a tensor of {} takes {} bytes, not {}", type_, type_.byte_size(), bytes.size()));
  }
  bytes_ = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
}

Tensor Tensor::of_reals(TensorType type, const std::vector<double>& values) {
  require_count(type, values.size());
  Tensor tensor(std::move(type));
  if (tensor.dtype() == DType::f32) {
    const std::span<std::byte> bytes = tensor.mutable_bytes();
    for (int64_t i = 0; i < std::ssize(values); ++i) store(bytes, i, static_cast<float>(values[i]));
  } else {
    for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_real(i, values[i]);
  }
  return tensor;
}

Tensor Tensor::of_integers(TensorType type, const Ints& values) {
  require_count(type, values.size());
  Tensor tensor(std::move(type));
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_integer(i, values[i]);
  return tensor;
}

Tensor Tensor::list(const Ints& values) { return of_integers({DType::i64, {std::ssize(values)}}, values); }

std::span<const std::byte> Tensor::element_bytes(int64_t position) const {
  return bytes().subspan(position * size_of(dtype()), size_of(dtype()));
}

std::span<std::byte> Tensor::mutable_bytes() {
  if (bytes_.use_count() > 1) bytes_ = std::make_shared<std::vector<std::byte>>(*bytes_);
  return *bytes_;
}

double Tensor::real(int64_t position) const {
  switch (dtype()) {
    case DType::f32: return load<float>(bytes(), position);
    case DType::u8: return load<uint8_t>(bytes(), position);
    case DType::i8: return load<int8_t>(bytes(), position);
    case DType::f16: return decode_f16(load<uint16_t>(bytes(), position));
    case DType::bf16: return decode_bf16(load<uint16_t>(bytes(), position));
    case DType::f64: return load<double>(bytes(), position);
    case DType::u64: return static_cast<double>(load<uint64_t>(bytes(), position));
    default: break;
  }
  if (is_float(dtype())) return LowBitFloat::of(dtype()).decode(load<uint8_t>(bytes(), position));
  return static_cast<double>(integer(position));
}

int64_t Tensor::integer(int64_t position) const {
  switch (dtype()) {
    case DType::i8: return load<int8_t>(bytes(), position);
    case DType::i16: return load<int16_t>(bytes(), position);
    case DType::i32: return load<int32_t>(bytes(), position);
    case DType::boolean:
    case DType::u4:
    case DType::u2:
    case DType::u8: return load<uint8_t>(bytes(), position);
    case DType::i4:
    case DType::i2: {
      const int sign = 1 << (bits_of(dtype()) - 1);
      return (load<uint8_t>(bytes(), position) ^ sign) - sign;
    }
    case DType::u16: return load<uint16_t>(bytes(), position);
    case DType::u32: return load<uint32_t>(bytes(), position);
    case DType::i64:
    case DType::u64: return load<int64_t>(bytes(), position);
    default: throw std::logic_error(text("a tensor of {} was read as integers", type_));
  }
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size());
  const auto fill = [&](auto element) {
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = element(i);
  };
  // Weights are of these types, and choosing by type for each element costs more than reading it.
  switch (const std::span<const std::byte> all = bytes(); dtype()) {
    case DType::f32: fill([&](int64_t i) { return load<float>(all, i); }); break;
    case DType::u8: fill([&](int64_t i) { return load<uint8_t>(all, i); }); break;
    case DType::i8: fill([&](int64_t i) { return load<int8_t>(all, i); }); break;
    default: fill([&](int64_t i) { return real(i); });
  }
  return values;
}

Ints Tensor::integers() const {
  Ints values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = integer(i);
  return values;
}

std::string Tensor::element_text(int64_t position) const {
  if (dtype() == DType::f64) return text("{}", real(position));
  if (is_float(dtype())) return text("{}", static_cast<float>(real(position)));
  if (dtype() == DType::u64) return std::to_string(static_cast<uint64_t>(integer(position)));
  return std::to_string(integer(position));
}

void Tensor::set_real(int64_t position, double value) {
  switch (dtype()) {
    case DType::f32: store(mutable_bytes(), position, static_cast<float>(value)); break;
    case DType::f16: store(mutable_bytes(), position, encode_f16(value)); break;
    case DType::bf16: store(mutable_bytes(), position, encode_bf16(value)); break;
    case DType::f64: store(mutable_bytes(), position, value); break;
    case DType::u64: store(mutable_bytes(), position, static_cast<uint64_t>(value)); break;
    default:
      if (is_float(dtype())) {
        store(mutable_bytes(), position, LowBitFloat::of(dtype()).encode(value));
      } else {
        set_integer(position, static_cast<int64_t>(value));
      }
  }
}

void Tensor::set_integer(int64_t position, int64_t value) {
  if (is_float(dtype())) {
    set_real(position, static_cast<double>(value));
    return;
  }
  if (dtype() == DType::boolean) value = value != 0 ? 1 : 0;
  switch (size_of(dtype())) {
    case 1: store(mutable_bytes(), position, static_cast<uint8_t>(value & ((1 << bits_of(dtype())) - 1))); break;
    case 2: store(mutable_bytes(), position, static_cast<uint16_t>(value)); break;
    case 4: store(mutable_bytes(), position, static_cast<uint32_t>(value)); break;
    default: store(mutable_bytes(), position, value);
  }
}

Tensor Tensor::reshaped(Shape shape) const {
  Tensor result = *this;
  result.type_.shape = std::move(shape);
  require_count(result.type_, size());
  return result;
}

bool Tensor::operator==(const Tensor& other) const { return type_ == other.type_ && *bytes_ == *other.bytes_; }

}  // namespace assay
