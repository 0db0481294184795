#include "engine/ops/space_batch.h"

#include <algorithm>

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule block_count{"block_count", "block_shape has one to three entries"};
constexpr Rule pair_count{"pair_count", "There is one pair of pads or crops for each block entry"};
constexpr Rule block_positive{"block_positive", "Block entries are at least 1"};
constexpr Rule amounts_nonnegative{"amounts_nonnegative", "Pads and crops are not negative"};
constexpr Rule block_divides{"block_divides", "Each padded extent is a multiple of its block"};
constexpr Rule batch_divides{"batch_divides", "The batch is a multiple of the blocks' product"};
constexpr Rule crops_fit{"crops_fit", "The crops leave at least one element in each dimension"};

// Returns the blocks' product.
int64_t check_parameters(const Shape& input, const Ints& block_shape, std::string_view name, const Ints& amounts) {
  const size_t count = block_shape.size();
  require(count >= 1 && count <= 3, block_count, "block_shape {} must have one to three entries", block_shape);
  require_rank("input", input, count + 2, count + 2);
  require(amounts.empty() || amounts.size() == 2 * count, pair_count, "{} {} must hold {} pairs", name, amounts, count);
  for (const int64_t amount : amounts) require(amount >= 0, amounts_nonnegative, "{} {} are negative", name, amounts);
  int64_t product = 1;
  for (const int64_t block : block_shape) {
    require(block >= 1, block_positive, "block_shape {} has an entry below 1", block_shape);
    product = checked_mul(product, block);
  }
  return product;
}

// These only move elements, so no layout pays for a transposition: an image is taken in the one that it arrives in.
template <class Op>
void lay_out_as_held(const Op& op, LayoutQuery query, LayoutChoice& choice) {
  const Layout other = op.data_layout == Layout::channels_first ? Layout::channels_last : Layout::channels_first;
  query.preferred = std::is_sorted(query.held[0].begin(), query.held[0].end()) ? op.data_layout : other;
  lay_out_image_op(op, query, choice);
}

}  // namespace

const Schema& SpaceToBatchNd::schema() const {
  static const Schema schema{.name = "SpaceToBatchNd",
                             .rule_prefix = "space_to_batch",
                             .domain = assay_domain,
                             .inputs = {{"input", dtypes::all}, Port{"pad_value"}.optional()},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, rules::scalar, block_count, pair_count, block_positive,
                                       amounts_nonnegative, block_divides, rules::size_overflow}};
  return schema;
}

void SpaceToBatchNd::fields(Fields& f) {
  f(Fields::required("block_shape"), block_shape);
  f("pads", pads);
  f("layout", data_layout, layout_names);
}

TensorTypes SpaceToBatchNd::infer(const Operands& inputs) const {
  const int64_t blocks = check_parameters(inputs.shape(data), block_shape, "pads", pads);
  if (inputs.has(pad_value)) require_scalar("pad_value", inputs.shape(pad_value));
  Shape shape = to_channels_first(inputs.shape(data), data_layout);
  shape[0] = checked_mul(shape[0], blocks);
  for (size_t i = 0; i < block_shape.size(); ++i) {
    const int64_t padded = checked_add(checked_add(shape[i + 2], before(i)), after(i));
    require(padded % block_shape[i] == 0, block_divides, "the padded extent {} is not a multiple of the block {}",
            padded, block_shape[i]);
    shape[i + 2] = padded / block_shape[i];
  }
  return {{inputs.dtype(data), from_channels_first(shape, data_layout)}};
}

void SpaceToBatchNd::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_as_held(*this, query, choice);
}

const Schema& BatchToSpaceNd::schema() const {
  static const Schema schema{.name = "BatchToSpaceNd",
                             .rule_prefix = "batch_to_space",
                             .domain = assay_domain,
                             .inputs = {{"input", dtypes::all}},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, block_count, pair_count, block_positive, amounts_nonnegative,
                                       batch_divides, crops_fit, rules::size_overflow}};
  return schema;
}

void BatchToSpaceNd::fields(Fields& f) {
  f(Fields::required("block_shape"), block_shape);
  f("crops", crops);
  f("layout", data_layout, layout_names);
}

TensorTypes BatchToSpaceNd::infer(const Operands& inputs) const {
  const int64_t blocks = check_parameters(inputs.shape(0), block_shape, "crops", crops);
  Shape shape = to_channels_first(inputs.shape(0), data_layout);
  require(shape[0] % blocks == 0, batch_divides, "the batch {} is not a multiple of the blocks' product {}", shape[0],
          blocks);
  shape[0] /= blocks;
  for (size_t i = 0; i < block_shape.size(); ++i) {
    const int64_t expanded = checked_mul(shape[i + 2], block_shape[i]);
    shape[i + 2] = expanded - checked_add(before(i), after(i));
    require(shape[i + 2] >= 1, crops_fit, "crops {} and {} leave nothing of the extent {}", before(i), after(i),
            expanded);
  }
  return {{inputs.dtype(0), from_channels_first(shape, data_layout)}};
}

void BatchToSpaceNd::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_as_held(*this, query, choice);
}

}  // namespace assay::ops
