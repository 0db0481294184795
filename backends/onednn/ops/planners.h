#pragma once

#include "backends/onednn/program/program.h"
#include "engine/op/op_table.h"

namespace assay::onednn {

// A planner adds to the Program the steps that write every output of the node, or throws Unsupported.
using Planners = OpTable<void, const Node&, Program&>;

void add_conv(Planners& planners);
void add_elementwise(Planners& planners);
void add_indexing(Planners& planners);
void add_lstm(Planners& planners);
void add_matmul(Planners& planners);
void add_movement(Planners& planners);
void add_batch_normalization(Planners& planners);
void add_padding(Planners& planners);
void add_pool(Planners& planners);
void add_quantization(Planners& planners);
void add_resize(Planners& planners);
void add_normalization(Planners& planners);
void add_reduce(Planners& planners);
void add_unary(Planners& planners);

}  // namespace assay::onednn
