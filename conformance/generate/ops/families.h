#pragma once

#include "conformance/generate/generator.h"

// One for each file in this folder.
namespace assay {

Generators control_flow_generators();
Generators custom_generators();
Generators elementwise_generators();
Generators fold_generators();
Generators indexing_generators();
Generators join_generators();
Generators linear_algebra_generators();
Generators loss_generators();
Generators lstm_generators();
Generators matmul_generators();
Generators batch_normalization_generators();
Generators rearrange_generators();
Generators quantize_generators();
Generators random_draw_generators();
Generators reduce_generators();
Generators reshape_generators();
Generators resize_generators();
Generators sampling_generators();
Generators signal_generators();
Generators selection_generators();
Generators slice_generators();
Generators space_batch_generators();
Generators normalization_generators();
Generators unary_generators();
Generators window_generators();

// A generator for each member of a family of arithmetic operators, with special cases.
template <class Op>
void add_family(Generators& all, void (*layer_builder)(LayerBuilder&, Op), int64_t default_cases) {
  for (const Op& op : Op::family()) {
    all.push_back(
        {op.schema().name, [op, layer_builder](LayerBuilder& s) { layer_builder(s, op); }, {}, default_cases, true});
  }
}

}  // namespace assay
