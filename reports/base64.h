#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::reports {

std::string to_base64(std::string_view bytes);
// None if it is not Base64 with its padding.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace assay::reports
