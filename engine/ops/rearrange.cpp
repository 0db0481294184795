#include "engine/ops/rearrange.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/from_shape.h"

namespace assay::ops {
namespace {

constexpr Rule repeats_length{"repeats_length", "repeats has one entry for each axis"};
constexpr Rule blocksize_positive{"block_positive", "blocksize is at least 1"};
constexpr Rule blocksize_divides{"block_divides", "The extents that are parted into blocks are multiples of them"};

constexpr std::array<std::string_view, 2> block_order_names{"DCR", "CRD"};

Schema of_blocks(std::string_view name, std::string_view rule_prefix) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {{"input", dtypes::all}},
          .outputs = {{"output"}},
          .rules = {rules::rank, blocksize_positive, blocksize_divides, rules::size_overflow}};
}

Shape checked_image(const Shape& shape, Layout layout, int64_t block) {
  require_rank("input", shape, 4, 4);
  require(block >= 1, blocksize_positive, "blocksize is {}", block);
  return to_channels_first(shape, layout);
}

StridedRead reordered(const StridedRead& read, const Permutation& order) {
  return {permuted(read.shape, order), permuted(read.strides, order)};
}

[[noreturn]] void refuse_training() {
  throw Unsupported(Why::attribute, "Dropout is in training mode, and training is unsupported");
}

void require_test_mode(ImportedNode& node) {
  const auto is_test = node.attributes.extract("is_test");
  if (!is_test || is_test.mapped() == AttributeValue(int64_t{0})) refuse_training();
}

// Before opset 10 the mask has the data's type, and its values are open.
void leave_out_mask(ImportedNode& node) { node.output_count = std::min<size_t>(node.output_count, 1); }

}  // namespace

const Schema& Expand::schema() const {
  static const Schema schema{
      .name = "Expand",
      .rule_prefix = "expand",
      .oldest_opset = 8,
      .inputs = {{"input", dtypes::all}, Port{"shape", {DType::i64}}.decides_shape().holds(Role::extents)},
      .outputs = {{"output"}},
      .rules = {rules::rank, rules::broadcast, not_negative, rules::size_overflow}};
  return schema;
}

TensorTypes Expand::infer(const Operands& inputs) const {
  return {{inputs.dtype(0), checked_broadcast(inputs.shape(0), checked_extents("shape", inputs.value(1)))}};
}

StridedRead Expand::strided_read(const Operands& inputs) const {
  const Shape shape = infer(inputs)[0].shape;
  return {shape, broadcast_strides(inputs.shape(0), shape)};
}

const Schema& Tile::schema() const {
  static const Schema schema{
      .name = "Tile",
      .rule_prefix = "tile",
      .oldest_opset = 6,  // Before it, the count and the axis were floats.
      .inputs = {{"input", dtypes::all}, Port{"repeats", {DType::i64}}.decides_shape().holds(Role::per_axis)},
      .outputs = {{"output"}},
      .rules = {rules::rank, repeats_length, not_negative, rules::size_overflow}};
  return schema;
}

TensorTypes Tile::infer(const Operands& inputs) const {
  const Ints repeats = checked_extents("repeats", inputs.value(1));
  Shape shape = inputs.shape(0);
  require_shape("repeats", inputs, 1, {std::ssize(shape)}, repeats_length);
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = checked_mul(shape[axis], repeats[axis]);
  return {{inputs.dtype(0), shape}};
}

StridedRead Tile::strided_read(const Operands& inputs) const {
  const Ints repeats = inputs.integers(1);
  const Ints strides = row_major_strides(inputs.shape(0));
  StridedRead read;
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    read.shape.insert(read.shape.end(), {repeats[axis], inputs.shape(0)[axis]});
    read.strides.insert(read.strides.end(), {0, strides[axis]});
  }
  return read;
}

void Tile::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  choice.follow_first_input(query);
  if (is_identity(query.held[0])) return;
  choice.replaced_inputs[1] = Tensor::list(permuted(query.inputs.integers(1), query.held[0]));
}

const Schema& DepthToSpace::schema() const {
  static const Schema schema = of_blocks("DepthToSpace", "depth_to_space");
  return schema;
}

void DepthToSpace::fields(Fields& f) {
  f(Fields::required("blocksize"), block);
  f("mode", mode, block_order_names);
  f(Fields::internal("layout"), data_layout, layout_names);
}

TensorTypes DepthToSpace::infer(const Operands& inputs) const {
  const Shape x = checked_image(inputs.shape(0), data_layout, block);
  const int64_t area = checked_mul(block, block);
  require(x[1] % area == 0, blocksize_divides, "{} channels do not fill blocks of {} by {}", x[1], block, block);
  const Shape y{x[0], x[1] / area, checked_mul(x[2], block), checked_mul(x[3], block)};
  return {{inputs.dtype(0), from_channels_first(y, data_layout)}};
}

StridedRead DepthToSpace::strided_read(const Operands& inputs) const {
  const Shape x = to_channels_first(inputs.shape(0), data_layout);
  const Ints step = channels_first_strides(inputs.shape(0), data_layout);
  const int64_t channels = x[1] / block / block;
  const int64_t channel_step = step[1] * (mode == Mode::channel_last ? 1 : block * block);
  const int64_t column_step = step[1] * (mode == Mode::channel_last ? channels : 1);
  const StridedRead read{{x[0], channels, x[2], block, x[3], block},
                         {step[0], channel_step, step[2], column_step * block, step[3], column_step}};
  return data_layout == Layout::channels_first ? read : reordered(read, {0, 2, 3, 4, 5, 1});
}

void DepthToSpace::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& SpaceToDepth::schema() const {
  static const Schema schema =
      of_blocks("SpaceToDepth", "space_to_depth").with_history({{28, history::NewAttribute{"mode"}}});
  return schema;
}

void SpaceToDepth::fields(Fields& f) {
  f(Fields::required("blocksize"), block);
  f("mode", mode, block_order_names);
  f(Fields::internal("layout"), data_layout, layout_names);
}

TensorTypes SpaceToDepth::infer(const Operands& inputs) const {
  const Shape x = checked_image(inputs.shape(0), data_layout, block);
  require(x[2] % block == 0 && x[3] % block == 0, blocksize_divides, "{} by {} pixels do not divide into blocks of {}",
          x[2], x[3], block);
  const Shape y{x[0], checked_mul(x[1], checked_mul(block, block)), x[2] / block, x[3] / block};
  return {{inputs.dtype(0), from_channels_first(y, data_layout)}};
}

StridedRead SpaceToDepth::strided_read(const Operands& inputs) const {
  const Shape x = to_channels_first(inputs.shape(0), data_layout);
  const Ints step = channels_first_strides(inputs.shape(0), data_layout);
  StridedRead read{{x[0], block, block, x[1], x[2] / block, x[3] / block},
                   {step[0], step[2], step[3], step[1], step[2] * block, step[3] * block}};
  if (mode == Mode::channel_first) read = reordered(read, {0, 3, 1, 2, 4, 5});
  return data_layout == Layout::channels_first ? read : reordered(read, {0, 4, 5, 1, 2, 3});
}

void SpaceToDepth::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& Trilu::schema() const {
  static const Schema schema{.name = "Trilu",
                             .rule_prefix = "trilu",
                             .oldest_opset = 14,
                             .inputs = {{"input", dtypes::all}, Port{"k", {DType::i64}}.optional()},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, rules::scalar}};
  return schema;
}

TensorTypes Trilu::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(data), 2);
  if (inputs.has(k)) require_scalar("k", inputs.shape(k));
  return {inputs.type(data)};
}

const Schema& Dropout::schema() const {
  static const Schema schema{.name = "Dropout",
                             .rule_prefix = "dropout",
                             .inputs = {{"data", dtypes::floats},
                                        Port{"ratio", dtypes::floats}.optional(),
                                        Port{"training_mode", {DType::boolean}}.optional().decides_shape()},
                             .outputs = {{"output"}, Port{"mask"}.optional()},
                             .rules = {rules::scalar},
                             .history = {{7, history::Before{require_test_mode}},
                                         {10, history::Before{leave_out_mask}},
                                         {12, history::DroppedAttribute{"ratio"}},
                                         {22, history::NewTypes{{DType::bf16}, ratio}}}};
  return schema;
}

TensorTypes Dropout::infer(const Operands& inputs) const {
  if (inputs.has(ratio)) require_scalar("ratio", inputs.shape(ratio));
  if (inputs.has(training_mode)) {
    require_scalar("training_mode", inputs.shape(training_mode));
    if (inputs.value(training_mode).integer(0) != 0) refuse_training();
  }
  return {inputs.type(data), {DType::boolean, inputs.shape(data)}};
}

void Dropout::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

}  // namespace assay::ops
