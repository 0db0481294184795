#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/tensor/tensor.h"

// NumPy's .npy format. NumPy has no bf16, so that is held as two raw bytes ("V2"), as ml_dtypes saves it.
namespace assay {

// Takes versions 1 to 3, in either byte order and either axis order. Throws BadInput.
Tensor parse_npy(std::string_view bytes);
std::string serialize_npy(const Tensor& tensor);

// With the path in every BadInput.
Tensor load_npy(const std::filesystem::path& path);

}  // namespace assay
