#pragma once

#include <string_view>
#include <vector>

#include "engine/op/operator.h"

namespace assay {

// Every operator that a model may hold, with default attributes, ordered by name.
const std::vector<Operator>& catalog();

// Null if there is none.
const Operator* find_operator(std::string_view domain, std::string_view name);

}  // namespace assay
