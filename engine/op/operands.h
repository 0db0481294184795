#pragma once

#include <optional>
#include <vector>

#include "engine/tensor/tensor.h"

namespace assay {

struct Operand {
  TensorType type;
  // Known for constants and for inputs that decide a shape.
  std::optional<Tensor> value;

  static Operand of(const Tensor& tensor) { return {tensor.type(), tensor}; }
};

// What a layer knows of its inputs before it runs. An absent optional input has no entry.
class Operands {
 public:
  Operands() = default;
  explicit Operands(std::vector<std::optional<Operand>> operands, size_t output_count = 1)
      : operands_(std::move(operands)), output_count_(output_count) {}

  size_t size() const { return operands_.size(); }
  bool has(size_t input) const { return input < size() && operands_[input].has_value(); }
  const TensorType& type(size_t input) const { return at(input).type; }
  DType dtype(size_t input) const { return type(input).dtype; }
  const Shape& shape(size_t input) const { return type(input).shape; }
  size_t rank(size_t input) const { return type(input).rank(); }

  bool is_constant(size_t input) const { return has(input) && at(input).value.has_value(); }
  const Tensor& value(size_t input) const;
  // The values of an input that decides a shape; none if it is absent.
  Ints integers(size_t input) const { return has(input) ? value(input).integers() : Ints{}; }

  // How many outputs the layer has, for the operators that can have any number.
  size_t output_count() const { return output_count_; }

 private:
  const Operand& at(size_t input) const;

  std::vector<std::optional<Operand>> operands_;
  size_t output_count_ = 1;
};

using TensorTypes = std::vector<TensorType>;

}  // namespace assay
