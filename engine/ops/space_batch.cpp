#include "engine/ops/space_batch.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/node.h"
#include "engine/ops/pad.h"
#include "engine/ops/reshape.h"
#include "engine/ops/shaping.h"
#include "engine/ops/slice.h"
#include "engine/ops/transpose.h"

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

size_t first_spatial_axis(Layout layout) { return layout == Layout::channels_first ? 2 : 1; }

bool any_positive(const Ints& amounts) {
  return std::any_of(amounts.begin(), amounts.end(), [](int64_t amount) { return amount > 0; });
}

// An image with each spatial axis parted into (block, position in the block), and the transpose that brings those
// positions in front of the batch.
struct Blocking {
  Shape parted;
  Permutation to_batch;

  Blocking(const Shape& image, const Ints& block_shape, Layout layout) {
    const size_t first = first_spatial_axis(layout);
    Permutation others;
    for (size_t axis = 0; axis < image.size(); ++axis) {
      others.push_back(std::ssize(parted));
      if (axis < first || axis >= first + block_shape.size()) {
        parted.push_back(image[axis]);
        continue;
      }
      parted.push_back(image[axis] / block_shape[axis - first]);
      to_batch.push_back(std::ssize(parted));
      parted.push_back(block_shape[axis - first]);
    }
    to_batch.insert(to_batch.end(), others.begin(), others.end());
  }
};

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
  f(Fields::required("block_shape", Role::per_spatial_axis), block_shape);
  f({"pads", Role::paired_pads}, pads);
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
  f(Fields::required("block_shape", Role::per_spatial_axis), block_shape);
  f({"crops", Role::paired_pads}, crops);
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

NodeBuilder::Slots SpaceToBatchNd::expand(NodeBuilder& builder, const Node& node,
                                          const NodeBuilder::Slots& inputs) const {
  OutputSlot image = inputs[data];
  if (any_positive(pads)) {
    const size_t rank = builder.type(image).rank();
    Ints amounts(2 * rank);
    for (size_t i = 0; i < block_shape.size(); ++i) {
      amounts[first_spatial_axis(data_layout) + i] = before(i);
      amounts[rank + first_spatial_axis(data_layout) + i] = after(i);
    }
    OutputSlot value = inputs[pad_value];
    if (value && builder.type(value).rank() > 0) value = builder.add(Squeeze{}, {value});
    image = builder.add(Pad{}, {image, builder.list(amounts), value});
  }
  const Blocking blocking(builder.shape(image), block_shape, data_layout);
  image = add_reshape(builder, image, blocking.parted);
  image = builder.add(Transpose{blocking.to_batch}, {image});
  return {add_reshape(builder, image, node.output().shape)};
}

NodeBuilder::Slots BatchToSpaceNd::expand(NodeBuilder& builder, const Node& node,
                                          const NodeBuilder::Slots& inputs) const {
  Shape uncropped = node.output().shape;
  Ints starts(uncropped.size());
  Ints ends = uncropped;
  for (size_t i = 0; i < block_shape.size(); ++i) {
    const size_t axis = first_spatial_axis(data_layout) + i;
    starts[axis] = before(i);
    ends[axis] += before(i);
    uncropped[axis] = ends[axis] + after(i);
  }
  const Blocking blocking(uncropped, block_shape, data_layout);
  OutputSlot image = add_reshape(builder, inputs[0], permuted(blocking.parted, blocking.to_batch));
  image = builder.add(Transpose{inverse(blocking.to_batch)}, {image});
  image = add_reshape(builder, image, uncropped);
  if (!any_positive(crops)) return {image};
  return {builder.add(Slice{}, {image, builder.list(starts), builder.list(ends)})};
}

}  // namespace assay::ops
