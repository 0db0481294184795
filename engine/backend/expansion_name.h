#pragma once

#include <string_view>

namespace assay {

// Among a prepared model's implementations, this one says that a layer runs as the parts of its expansion.
inline constexpr std::string_view expansion_name = "expansion";

}  // namespace assay
