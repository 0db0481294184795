#pragma once

#include "conformance/generate/generator.h"

namespace assay {

// Every generator, in the order in which a run goes round them: the operators that real models use most come first.
const std::vector<const Generator*>& commonest_first();

}  // namespace assay
