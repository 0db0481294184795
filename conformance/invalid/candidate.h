#pragma once

#include <optional>
#include <string>

#include "conformance/case/case.h"
#include "engine/model/model.h"

namespace assay {

// A model and one set of inputs, as plain data that may be edited into anything.
struct Candidate {
  Model model;
  Tensors inputs;  // One for each of the model's.

  // With the case's first data set.
  static Candidate of(const Case& source);

  // These four treat inputs and initializers alike.
  Strings tensor_names() const;
  // Null if there is none.
  const Tensor* find(std::string_view name) const;
  // An input's declaration follows its value. A new name becomes an initializer.
  void set(const std::string& name, Tensor value);
  void erase_if_unread(const std::string& name);

  // Otherwise nearly every change would also contradict a declared output.
  void undeclare_outputs();
};

struct Violation {
  std::string rule;  // In full: "conv.group_divides".
  std::string message;
  bool is_in_data = false;  // Only a look at run-time values shows it, such as lengths and indices.
};

struct Examination {
  std::optional<Violation> violation;  // The first one that the validators meet.
  std::vector<TensorType> outputs;     // Known unless the violation is in the model itself.
};

// Asks the validators, and computes nothing but shapes, so a valid candidate may be far too large to run. Run-time
// values are checked where they come straight from an input or a constant. Throws Unsupported as import_model() does.
Examination examine(const Candidate& candidate);

}  // namespace assay
