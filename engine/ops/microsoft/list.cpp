#include "engine/ops/microsoft/list.h"

#include "engine/ops/microsoft/attention.h"
#include "engine/ops/microsoft/decoder.h"
#include "engine/ops/microsoft/fused.h"
#include "engine/ops/microsoft/low_bit_matmul.h"
#include "engine/ops/microsoft/normalization.h"
#include "engine/ops/microsoft/quantized.h"

namespace assay::ops {

std::vector<Operator> microsoft_operators() {
  std::vector<Operator> all{microsoft::Attention{},
                            microsoft::MultiHeadAttention{},
                            microsoft::GroupQueryAttention{},
                            microsoft::RotaryEmbedding{},
                            microsoft::SimplifiedLayerNormalization{},
                            microsoft::EmbedLayerNormalization{},
                            microsoft::FusedConv{},
                            microsoft::FusedGemm{},
                            microsoft::FusedMatMul{},
                            microsoft::MatMulNBits{}};
  const auto add_family = [&](const auto& family) { all.insert(all.end(), family.begin(), family.end()); };
  add_family(microsoft::Gelu::family());
  add_family(microsoft::SkipNormalization::family());
  add_family(microsoft::QLinear::family());
  add_family(microsoft::ScaledProduct::family());
  return all;
}

}  // namespace assay::ops
