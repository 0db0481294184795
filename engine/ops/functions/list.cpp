#include "engine/ops/functions/list.h"

#include "engine/ops/functions/attention.h"
#include "engine/ops/functions/gated.h"
#include "engine/ops/functions/grids.h"
#include "engine/ops/functions/packing.h"
#include "engine/ops/functions/state_space.h"
#include "engine/ops/functions/statistics.h"

namespace assay::ops {

std::vector<Operator> function_operators() {
  std::vector<Operator> all{Attention{},    RotaryEmbedding{}, TensorScatter{},       SwiGLU{},
                            GeGLU{},        GroupedMatMul{},   CausalConvWithState{}, LinearAttention{},
                            LogCumSumExp{}, CenterCropPad{},   AffineGrid{},          MeanVarianceNormalization{},
                            Pack{},         Unpack{}};
  for (const CosineWindow& window : CosineWindow::family()) all.emplace_back(window);
  return all;
}

}  // namespace assay::ops
