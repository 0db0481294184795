#pragma once

#include <optional>
#include <string_view>

namespace assay {

// For a file that was given by mistake in place of an ONNX model, a tensor or external data: what it is, and what to do
// about it, as in "a Git LFS pointer; fetch the file itself with `git lfs pull`". Nothing if its start does not tell.
std::optional<std::string_view> other_file_kind(std::string_view bytes);

}  // namespace assay
