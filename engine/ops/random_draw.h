#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// The operators that draw random numbers. ONNX names no generator, so even a seed fixes no value.
struct RandomDraw {
  enum class Function { normal, normal_like, uniform, uniform_like, bernoulli, multinomial };
  Function function = Function::normal;
  float mean = 0;
  float scale = 1;
  float low = 0;
  float high = 1;
  Ints shape;
  int64_t sample_size = 1;
  std::optional<int64_t> dtype;  // ONNX's code.
  std::optional<float> seed;

  static std::vector<RandomDraw> family();
  bool is_normal() const { return function <= Function::normal_like; }
  bool is_discrete() const { return function >= Function::bernoulli; }
  bool has_input() const { return !schema().inputs.empty(); }

  RandomDraw defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
