#pragma once

#include "conformance/generators/generator.h"

// One for each file in this folder.
namespace assay {

Generators elementwise_generators();
Generators indexing_generators();
Generators join_generators();
Generators lstm_generators();
Generators matmul_generators();
Generators normalization_generators();
Generators rearrange_generators();
Generators reduce_generators();
Generators reshape_generators();
Generators slice_generators();
Generators space_batch_generators();
Generators window_generators();

}  // namespace assay
