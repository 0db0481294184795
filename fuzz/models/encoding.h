#pragma once

#include <functional>
#include <optional>

#include "conformance/case/case.h"
#include "engine/graph/graph.h"

// A fuzzer's input is one string, so a case is encoded as one ONNX file. Every input is stored as an initializer, and
// the metadata says which of them are to be given at run time.
namespace assay::fuzz {

// With its first data set.
std::string encode_case(const Case& source);
// None if the bytes are no model.
std::optional<Case> decode_case(std::string_view bytes);

// Under this key of a model's metadata are the bytes from which the `graphs` target takes its options and edits.
inline constexpr std::string_view choices_key = "choices";

// Not typed yet. None if Assay refuses the model.
std::optional<Graph> import_if_accepted(const Case& source);
// Whether `action` ran to its end, and not into one of the errors by which Assay refuses a model.
bool is_accepted(const std::function<void()>& action);

}  // namespace assay::fuzz
