#include "conformance/generate/suites/op_mix.h"

#include <map>
#include <vector>

namespace assay {

std::span<const std::string_view> everyday_operators() {
  // clang-format off
  static constexpr std::string_view names[] = {
      "Add", "AveragePool", "BatchNormalization", "BatchToSpaceNd", "Clip", "Concat", "Conv", "ConvTranspose",
      "DepthToSpace", "Div", "Elu", "Erf", "Exp", "Expand", "Flatten", "GRU", "Gather", "Gelu", "Gemm",
      "GlobalAveragePool", "GlobalMaxPool", "GroupNormalization", "HardSigmoid", "HardSwish", "Identity",
      "InstanceNormalization", "LSTM", "LSTMCell", "LayerNormalization", "LeakyRelu", "LogSoftmax", "MatMul", "Max",
      "MaxPool", "Min", "Mul", "Neg", "PRelu", "Pad", "ReduceMax", "ReduceMean", "ReduceSum", "Relu", "Reshape",
      "ReverseSequence", "Sigmoid", "Slice", "Softmax", "SpaceToBatchNd", "SpaceToDepth", "Split", "Sqrt", "Squeeze",
      "Stack", "Sub", "Sum", "Tanh", "Tile", "Transpose", "Unsqueeze", "Where",
  };
  // clang-format on
  return names;
}

std::span<const std::string_view> likely_consumers(std::string_view producer) {
  static const std::map<std::string_view, std::vector<std::string_view>> consumers{
      {"Add", {"Relu", "Add", "Mul", "Softmax", "Clip", "LayerNormalization"}},
      {"BatchNormalization", {"Relu", "Clip", "Add", "Mul", "Conv"}},
      {"Cast", {"Cast", "MatMul", "Transpose"}},
      {"Clip", {"Relu", "Clip", "Conv"}},
      {"Concat", {"Concat", "Split", "Slice", "Conv", "Transpose"}},
      {"Conv",
       {"BatchNormalization",
        "BatchNormalization",
        "Add",
        "Mul",
        "Relu",
        "Clip",
        "Sigmoid",
        "Tanh",
        "MaxPool",
        "LeakyRelu",
        "HardSigmoid",
        "HardSwish",
        "Elu",
        "PRelu",
        "Sum",
        "QuantizeLinear",
        "InstanceNormalization",
        "GroupNormalization",
        "LRN",
        "Resize"}},
      {"ConvTranspose", {"BatchNormalization", "Relu", "Add", "Concat", "InstanceNormalization"}},
      {"DequantizeLinear", {"QuantizeLinear", "Conv", "MatMul", "MaxPool", "Relu", "Add", "Transpose", "Resize"}},
      {"GroupNormalization", {"Sigmoid", "Relu", "Conv"}},
      {"GRU", {"Squeeze", "Transpose", "GRU"}},
      {"InstanceNormalization", {"Relu", "Mul", "Conv"}},
      {"LayerNormalization", {"MatMul", "Mul", "Add", "Transpose"}},
      {"LRN", {"MaxPool", "Conv"}},
      {"Resize", {"Conv", "Concat", "Add", "Transpose"}},
      {"Div", {"Mul", "MatMul", "Softmax"}},
      {"Gemm", {"Relu", "Add", "BatchNormalization", "Transpose", "Sigmoid", "Clip", "Gelu", "Softplus", "Sum"}},
      {"MatMul", {"Add", "Add", "Mul", "Div", "Transpose", "BatchNormalization", "QuantizeLinear"}},
      {"Mul", {"Add", "MatMul", "Mul", "Conv"}},
      {"Pad", {"Conv", "MaxPool", "AveragePool", "Slice"}},
      {"Relu", {"BatchNormalization", "Clip", "MaxPool", "Conv", "Relu", "QuantizeLinear", "ConvTranspose"}},
      {"Reshape", {"Reshape", "Transpose", "Gemm"}},
      {"Sigmoid", {"Mul"}},
      {"Slice", {"Slice", "Concat"}},
      {"SpaceToBatchNd", {"Conv", "BatchToSpaceNd"}},
      {"Split", {"Concat", "Stack"}},
      {"Squeeze", {"Unsqueeze"}},
      {"Transpose", {"Transpose", "MatMul", "Gemm", "Concat", "Stack", "ReduceSum", "Softmax", "Add", "Reshape"}},
      {"Unsqueeze", {"Squeeze", "Concat"}},
  };
  const auto found = consumers.find(producer);
  return found == consumers.end() ? std::span<const std::string_view>() : found->second;
}

}  // namespace assay
