#pragma once

#include <span>
#include <string_view>

namespace assay {

// The operators that most vision, transformer and speech models are made of, and Assay's own.
std::span<const std::string_view> everyday_operators();

// The operators that optimisers fuse with, fold into or move across this producer. May be empty.
std::span<const std::string_view> likely_consumers(std::string_view producer);

}  // namespace assay
