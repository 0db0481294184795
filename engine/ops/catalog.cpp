#include "engine/ops/catalog.h"

#include <algorithm>

#include "engine/ops/boundary.h"
#include "engine/ops/conv.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/gru.h"
#include "engine/ops/indexing.h"
#include "engine/ops/join.h"
#include "engine/ops/loss.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/normalization.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"
#include "engine/ops/quantize.h"
#include "engine/ops/quantized_product.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/reduce.h"
#include "engine/ops/reshape.h"
#include "engine/ops/resize.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/slice.h"
#include "engine/ops/softmax.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/standardization.h"
#include "engine/ops/transpose.h"

namespace assay {
namespace {

template <class... Op>
void list(std::vector<Operator>& all) {
  (all.emplace_back(Op{}), ...);
}

template <class Op>
void list_family(std::vector<Operator>& all) {
  for (const Op& member : Op::family()) all.emplace_back(member);
}

std::vector<Operator> list_operators() {
  using namespace ops;
  std::vector<Operator> all;
  list<Constant>(all);
  list<Conv, ConvTranspose>(all);
  list_family<Unary>(all);
  list_family<Binary>(all);
  list_family<Classify>(all);
  list_family<Cast>(all);
  list_family<Compare>(all);
  list_family<Variadic>(all);
  list_family<Softmax>(all);
  list<Where, Clip>(all);
  list<Concat, Stack, Split>(all);
  list<LSTM, LSTMCell>(all);
  list<Gemm, MatMul>(all);
  list<BatchNormalization>(all);
  list<Pad>(all);
  list<MaxPool, AveragePool, GlobalAveragePool, LpPool>(all);
  list_family<GlobalPool>(all);
  list<LayerNormalization, RMSNormalization, InstanceNormalization, GroupNormalization, LRN, LpNormalization>(all);
  list_family<Recurrence>(all);
  list<QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear>(all);
  list_family<QuantizedProduct>(all);
  list<Resize>(all);
  list_family<Loss>(all);
  list_family<Reduce>(all);
  list_family<ArgExtreme>(all);
  list<TopK, CumSum>(all);
  list<Identity, Reshape, Squeeze, Unsqueeze, Flatten>(all);
  list_family<Gather>(all);
  list_family<Scatter>(all);
  list<OneHot>(all);
  list<Expand, Tile, DepthToSpace, SpaceToDepth, Trilu, Dropout>(all);
  list<ShapeOf, Size, ConstantOfShape, EyeLike, Range>(all);
  list<ReverseSequence>(all);
  list<Slice>(all);
  list<SpaceToBatchNd, BatchToSpaceNd>(all);
  list<Transpose>(all);
  std::sort(all.begin(), all.end(), [](const Operator& a, const Operator& b) { return a.name() < b.name(); });
  return all;
}

}  // namespace

const std::vector<Operator>& catalog() {
  static const std::vector<Operator> all = list_operators();
  return all;
}

const Operator* find_operator(std::string_view domain, std::string_view name) {
  const auto found = std::lower_bound(catalog().begin(), catalog().end(), name,
                                      [](const Operator& op, std::string_view wanted) { return op.name() < wanted; });
  return found != catalog().end() && found->name() == name && found->schema().domain == domain ? &*found : nullptr;
}

}  // namespace assay
