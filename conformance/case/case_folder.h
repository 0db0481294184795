#pragma once

#include <filesystem>
#include <vector>

#include "conformance/case/drawn_inputs.h"

// ONNX's test layout: model.onnx beside folders test_data_set_N that hold input_N.pb and output_N.pb.
namespace assay {

inline constexpr std::string_view file_suite = "file";

// The model itself, or every model.onnx under a folder, sorted. BadInput if there is none.
std::vector<std::filesystem::path> find_models(const std::filesystem::path& path);

// With any choices, or without data sets, the inputs come from make_inputs(). BadInput names the file at fault.
Case load_case(const std::filesystem::path& model_path, uint64_t seed = 0, const InputChoices& choices = {});

// The folder appears whole or not at all.
void save_case(const Case& saved, const std::filesystem::path& folder);
// Removes the files that save_case() writes, and each folder that this leaves empty.
void remove_saved_case(const std::filesystem::path& folder);

}  // namespace assay
