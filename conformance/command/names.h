#pragma once

#include <string_view>

#include "engine/op/attribute.h"

namespace assay {

// The index of a name that the user typed, in any letter case. BadInput suggests the nearest, or lists a few choices.
size_t find_name(std::string_view kind, std::string_view typed, const Strings& names);

}  // namespace assay
