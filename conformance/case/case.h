#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/case/case_model.h"
#include "engine/backend/backend.h"
#include "engine/op/attribute.h"

namespace assay {

using Tensors = std::vector<Tensor>;

struct DataSet {
  Tensors inputs;
  std::optional<Tensors> stored_outputs;
  // In place of the two above, in a case that is_encoded: the bytes of each file.
  Strings encoded_inputs;
  std::optional<Strings> encoded_outputs;

  bool has_stored_outputs() const { return stored_outputs || encoded_outputs; }
};

// How near a result must be to a stored one. The defaults are those of ONNX's test runner.
struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
};

// A model and the inputs to run it on: the one type for it, whether it is generated, brought by the user, mutated
// or shrunk. edits.h changes one.
struct Case {
  std::string id;  // "layer/LSTM/17", or a path.
  std::string suite;
  std::string op;       // The operator that it was made for, or a file's only one. Otherwise empty.
  std::string variant;  // A form of that operator which is counted apart, such as "dynamic".
  std::optional<DType> dtype;

  CaseModel model;  // With its declared types, which may be symbolic.
  // They run in turn on one prepared model. Their shapes may differ where the model leaves those open.
  std::vector<DataSet> data;
  bool is_encoded = false;             // A Tensor cannot hold one of its inputs or outputs, such as a sequence.
  bool has_guessed_inputs = false;     // Assay drew them for a model that is not its own.
  std::optional<Tolerance> tolerance;  // The test's own, from its data.json.

  // Why no runtime can be given it, as when Assay cannot draw its inputs.
  std::optional<std::string> unreadable;
  bool is_bad_input = false;  // And the cause is in its files.
  // To be run first in the same worker, for a failure that needs them.
  std::vector<Case> earlier;
  // For a custom layer, whose kernel may count on shapes that only its source knows of: the case at smaller extents,
  // boldest first. Null for any other.
  std::function<std::vector<Case>()> smaller;

  // For a near miss: its last change, such as "operand-order Pow.B", and the case without that. Otherwise empty.
  std::string change;
  std::function<Case()> before_change;

  // Every operator in it, each once and sorted.
  Strings ops() const;
};

// A model has this in its metadata if it is one product of independently drawn operands. Only then may the oracle
// hold the errors of long dot products to a statistical limit.
inline constexpr std::string_view independent_operands_key = "ai.assay.independent_operands";
// If a model has "float64" under this key, its stored outputs were rounded only once, and the reference must give them.
inline constexpr std::string_view computed_in_key = "ai.assay.computed_in";

}  // namespace assay
