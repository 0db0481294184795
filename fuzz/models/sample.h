#pragma once

#include <functional>
#include <optional>

#include "engine/graph/graph.h"
#include "engine/model/model.h"

// A sample is a case in one ONNX file: every input is an initializer, and the metadata says which of them are to be
// given at run time.
namespace assay::fuzz {

Model make_sample(Model model, const std::vector<Tensor>& inputs);
// The key in its metadata that marks an initializer.
std::string run_time_key(std::string_view initializer);
// Under this key are the bytes from which the `graphs` target takes its options and edits.
inline constexpr std::string_view choices_key = "choices";

struct OpenSample {
  Graph graph;  // Not typed yet.
  std::vector<Tensor> inputs;
  std::string choices;
};

// None if Assay refuses it.
std::optional<OpenSample> open_sample(std::string_view bytes);

// Whether `action` ran to its end, and not into one of the errors by which Assay refuses a model.
bool is_accepted(const std::function<void()>& action);

}  // namespace assay::fuzz
