#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backend/backend.h"
#include "engine/op/attribute.h"

namespace assay {

using Tensors = std::vector<Tensor>;

struct DataSet {
  Tensors inputs;
  std::optional<Tensors> stored_outputs;
};

// A model and the inputs to run it on: the same type whether it was generated, saved or brought by the user.
struct Case {
  std::string id;  // "layer/LSTM/17", or a path.
  std::string suite;
  std::string op;       // The operator that it was made for, or a file's only one. Otherwise empty.
  std::string variant;  // A form of that operator which is counted apart, such as "dynamic".
  std::optional<DType> dtype;
  Strings ops;  // Every operator in it, each once and sorted.

  std::string onnx;
  // Equal in all that decides a shape, and run in turn on one prepared model.
  std::vector<DataSet> data;
  // Why no runtime can be given it: its inputs or outputs are not tensors that Assay knows.
  std::optional<Refusal> unreadable;
  // To be run first in the same worker, for a failure that needs them.
  std::vector<Case> earlier;
};

// A model has this in its metadata if it is one product of independently drawn operands. Only then may the oracle
// hold the errors of long dot products to a statistical limit.
inline constexpr std::string_view independent_operands_key = "ai.assay.independent_operands";
// If a model has "float64" under this key, its stored outputs were rounded only once, and the reference must give them.
inline constexpr std::string_view computed_in_key = "ai.assay.computed_in";

}  // namespace assay
