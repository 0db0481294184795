#pragma once

#include "conformance/generate/generator.h"

// For the operators in engine/ops/microsoft.
namespace assay {

Generators microsoft_generators();

// One for each other file in this folder.
Generators microsoft_attention_generators();
Generators microsoft_fused_generators();
Generators microsoft_quantized_generators();

}  // namespace assay
