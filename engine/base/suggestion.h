#pragma once

#include <span>
#include <string>
#include <string_view>

namespace assay {

// "did you mean NAME?" if one of the names is a slip or two away from what was typed, and else `otherwise`.
std::string suggestion(std::string_view typed, std::span<const std::string> names, std::string otherwise);

}  // namespace assay
