#pragma once

#include "conformance/generate/generator.h"

// For the operators in engine/ops/functions.
namespace assay {

Generators function_generators();

// One for each other file in this folder.
Generators attention_generators();
Generators block_generators();
Generators layout_generators();

}  // namespace assay
