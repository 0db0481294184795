#pragma once

#include <string_view>

#include "engine/op/attribute.h"

namespace assay {

// The index of a name that the user typed, in any letter case. BadInput suggests a near one, or lists a few choices,
// or else names the command that lists them.
size_t find_name(std::string_view kind, std::string_view typed, const Strings& names,
                 std::string_view lister = "assay list operators");

}  // namespace assay
