#pragma once

#include <filesystem>
#include <vector>

#include "conformance/case/drawn_inputs.h"

// ONNX's test layout: model.onnx beside folders test_data_set_N that hold input_N.pb and output_N.pb,
// and perhaps a data.json with the test's own tolerance.
// A case's earlier ones lie inside its folder, in earlier_case_N.
namespace assay {

inline constexpr std::string_view file_suite = "file";
inline constexpr std::string_view model_file = "model.onnx";
inline constexpr std::string_view earlier_case_prefix = "earlier_case_";

// With any choices, or without data sets, the inputs come from draw_data(). BadInput names the file at fault.
Case load_case(const std::filesystem::path& model_path, uint64_t seed = 0, const InputChoices& choices = {});

// For a loaded case that breaks a rule. If Assay drew its inputs, those may be the cause, and it says how to choose
// them.
BadInput invalid_file(const std::filesystem::path& model_path, const Case& loaded, const InvalidGraph& error);

// Of the model and every tensor, the same on every machine.
uint64_t content_hash(const Case& hashed);

// The folder appears whole or not at all.
void save_case(const Case& saved, const std::filesystem::path& folder);
// Removes the files that save_case() writes, and each folder that this leaves empty.
void remove_saved_case(const std::filesystem::path& folder);

}  // namespace assay
