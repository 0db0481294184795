#pragma once

#include "conformance/generators/generator.h"

// One for each file in this folder.
namespace assay {

Generators custom_generators();
Generators elementwise_generators();
Generators indexing_generators();
Generators join_generators();
Generators loss_generators();
Generators lstm_generators();
Generators matmul_generators();
Generators normalization_generators();
Generators rearrange_generators();
Generators quantize_generators();
Generators reduce_generators();
Generators reshape_generators();
Generators resize_generators();
Generators slice_generators();
Generators space_batch_generators();
Generators standardization_generators();
Generators unary_generators();
Generators window_generators();

// A generator for each member of a family of arithmetic operators, with special cases.
template <class Op>
void add_family(Generators& all, void (*sketch)(Sketch&, Op), int64_t default_cases) {
  for (const Op& op : Op::family()) {
    all.push_back({op.schema().name, [op, sketch](Sketch& s) { sketch(s, op); }, {}, default_cases, true});
  }
}

}  // namespace assay
