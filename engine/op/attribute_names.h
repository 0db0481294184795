#pragma once

#include "engine/op/operator.h"

namespace assay {

// Of every attribute that a file may give the operator, also those that are absent by default. Sorted.
Strings attribute_names(const Operator& op);

}  // namespace assay
