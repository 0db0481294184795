#include "conformance/sources/operator_order.h"

#include <algorithm>

#include "conformance/generate/suites/op_mix.h"

namespace assay {

const std::vector<const Generator*>& commonest_first() {
  // Nearly every convolutional network or transformer is mostly these. The other everyday operators follow them.
  // clang-format off
  static constexpr std::string_view commonest[] = {
      "Conv", "MatMul", "Add", "Mul", "Relu", "Reshape", "Transpose", "Gemm", "Softmax", "Concat", "Gather",
      "LayerNormalization", "BatchNormalization", "MaxPool", "Slice", "Div", "Sub", "Sigmoid", "Cast", "Unsqueeze",
      "Shape", "ReduceMean", "GlobalAveragePool", "AveragePool", "Resize", "Pow", "Sqrt", "Erf", "Clip", "Where",
      "Split", "Pad", "QuantizeLinear", "DequantizeLinear", "LSTM",
  };
  // clang-format on
  static const std::vector<const Generator*> ordered = [] {
    std::vector<const Generator*> all;
    for (const Generator& generator : generators()) all.push_back(&generator);
    std::ranges::stable_sort(all, {}, [](const Generator* generator) {
      return std::pair(std::ranges::find(commonest, generator->op) - std::begin(commonest),
                       std::ranges::count(everyday_operators(), generator->op) == 0);
    });
    return all;
  }();
  return ordered;
}

}  // namespace assay
