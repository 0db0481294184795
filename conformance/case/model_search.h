#pragma once

#include <filesystem>
#include <vector>

namespace assay {

// The model of a test folder is its model.onnx or, beside data sets, its only .onnx file.
bool is_test_model(const std::filesystem::path& model);
// The folders test_data_set_N in the order of their numbers, which may have gaps.
std::vector<std::filesystem::path> find_data_sets(const std::filesystem::path& folder);

struct FoundModels {
  // Sorted. A folder that has data sets and no model, or that cannot be read, is listed by the model.onnx that it
  // should have, so that it is reported when that is opened.
  std::vector<std::filesystem::path> models;
  std::vector<std::filesystem::path> others;  // .onnx files that are no test folder's model.
};

// The file itself, or the model of every test folder in or under a folder. Symbolic links are followed, to each folder
// once. BadInput if there is no model.
FoundModels find_models(const std::filesystem::path& path);

}  // namespace assay
