#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/tensor/shape.h"

namespace assay {

// A dense row-major tensor in host memory. Copies share their bytes until one of them is written.
class Tensor {
 public:
  Tensor() : Tensor(TensorType{DType::f32, {0}}) {}
  explicit Tensor(TensorType type);  // All zero.
  Tensor(TensorType type, std::span<const std::byte> bytes);

  static Tensor of_reals(TensorType type, const std::vector<double>& values);
  static Tensor of_integers(TensorType type, const Ints& values);
  // i64 of rank 1, as shapes and axes are given.
  static Tensor list(const Ints& values);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return type_.size(); }

  std::span<const std::byte> bytes() const { return *bytes_; }
  std::span<const std::byte> element_bytes(int64_t position) const;
  std::span<std::byte> mutable_bytes();

  // Rounds 64-bit integers past 2^53.
  double real(int64_t position) const;
  // For integers and bool. u64 keeps its bits.
  int64_t integer(int64_t position) const;
  std::vector<double> reals() const;
  Ints integers() const;
  // The shortest text that identifies the element.
  std::string element_text(int64_t position) const;

  // Floats round once, to nearest even, and low-bit ones saturate. For other types the value must be an integer in
  // range.
  void set_real(int64_t position, double value);
  // Integers wrap.
  void set_integer(int64_t position, int64_t value);

  Tensor reshaped(Shape shape) const;

  // Bit for bit.
  bool operator==(const Tensor& other) const;

 private:
  TensorType type_;
  std::shared_ptr<std::vector<std::byte>> bytes_;
};

}  // namespace assay
