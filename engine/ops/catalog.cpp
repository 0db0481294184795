#include "engine/ops/catalog.h"

#include <algorithm>

#include "engine/ops/boundary.h"
#include "engine/ops/control_flow.h"
#include "engine/ops/conv.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/fold.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/functions/list.h"
#include "engine/ops/gru.h"
#include "engine/ops/indexing.h"
#include "engine/ops/join.h"
#include "engine/ops/linear_algebra.h"
#include "engine/ops/loss.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/microsoft/list.h"
#include "engine/ops/normalization.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"
#include "engine/ops/quantize.h"
#include "engine/ops/quantized_product.h"
#include "engine/ops/random_draw.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/reduce.h"
#include "engine/ops/reshape.h"
#include "engine/ops/resize.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/sampling.h"
#include "engine/ops/selection.h"
#include "engine/ops/signal.h"
#include "engine/ops/slice.h"
#include "engine/ops/softmax.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/swish.h"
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

std::pair<std::string_view, std::string_view> name_and_domain(const Operator& op) {
  return {op.name(), op.schema().domain};
}

std::vector<Operator> list_operators() {
  using namespace ops;
  std::vector<Operator> all = function_operators();
  std::ranges::move(microsoft_operators(), std::back_inserter(all));
  list<Constant>(all);
  list<Conv, ConvTranspose>(all);
  list_family<Unary>(all);
  list_family<Binary>(all);
  list_family<Classify>(all);
  list_family<Cast>(all);
  list<BitCast>(all);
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
  list<TopK, CumSum, CumProd>(all);
  list<Einsum, Det>(all);
  list<GridSample, RoiAlign, DeformConv>(all);
  list<Col2Im, MaxUnpool>(all);
  list<DFT, STFT, MelWeightMatrix>(all);
  list_family<RandomDraw>(all);
  list<Identity, Reshape, Squeeze, Unsqueeze, Flatten>(all);
  list_family<Gather>(all);
  list_family<Scatter>(all);
  list<OneHot>(all);
  list<NonZero, Compress, Unique, NonMaxSuppression>(all);
  list_family<ControlFlow>(all);
  list<Expand, Tile, DepthToSpace, SpaceToDepth, Trilu, Dropout>(all);
  list<ShapeOf, Size, ConstantOfShape, EyeLike, Range>(all);
  list<ReverseSequence>(all);
  list<Slice>(all);
  list<SpaceToBatchNd, BatchToSpaceNd>(all);
  list<Swish>(all);
  list<Transpose>(all);
  std::sort(all.begin(), all.end(),
            [](const Operator& a, const Operator& b) { return name_and_domain(a) < name_and_domain(b); });
  return all;
}

std::span<const Operator> operators_named(std::string_view name) {
  return std::ranges::equal_range(catalog(), name, {}, &Operator::name);
}

}  // namespace

const std::vector<Operator>& catalog() {
  static const std::vector<Operator> all = list_operators();
  return all;
}

const Operator* find_operator(std::string_view domain, std::string_view name) {
  for (const Operator& op : operators_named(name)) {
    if (op.schema().domain == domain) return &op;
  }
  return nullptr;
}

std::string operator_key(std::string_view domain, std::string_view name) {
  const bool is_vendors = domain != onnx_domain && domain != assay_domain && domain != custom_domain;
  const auto is_of_other_domain = [&](const Operator& op) { return op.schema().domain != domain; };
  const bool is_ambiguous = is_vendors && std::ranges::any_of(operators_named(name), is_of_other_domain);
  return is_ambiguous ? text("{}.{}", domain, name) : std::string(name);
}

const Operator* find_operator_by_key(std::string_view key) {
  // With no dot, the name starts at npos + 1, which is 0.
  for (const Operator& op : operators_named(key.substr(key.rfind('.') + 1))) {
    if (operator_key(op) == key) return &op;
  }
  return nullptr;
}

const Operator* find_renamed_operator(std::string_view domain, std::string_view former_name, int64_t opset) {
  for (const Operator& op : catalog()) {
    for (const OpsetChange& change : op.schema().history) {
      const auto* renamed = change.as<history::Renamed>();
      const bool had_name = renamed != nullptr && renamed->former_name == former_name && opset < change.opset;
      if (had_name && op.schema().domain == domain) return &op;
    }
  }
  return nullptr;
}

}  // namespace assay
