#include "engine/ops/microsoft/low_bit_matmul.h"

#include <bit>

#include "engine/ops/matmul.h"
#include "engine/ops/microsoft/domain.h"
#include "engine/ops/quantize.h"

namespace assay::ops::microsoft {
namespace {

constexpr Rule block_format{"block_format", "bits is 2, 4 or 8, and block_size is a power of two from 16 on"};
constexpr Rule depth_matches{"inner_extents", "K and N are positive, and A has K columns"};
constexpr Rule packed_shape{"weights_shape", "B holds N rows of whole blocks"};
constexpr Rule block_index_range{"index_range", "Each entry of g_idx names a block"};

void read_low_bit_matmul(ImportedNode& node) { refuse_other_than(node, "weight_prepacked", int64_t{0}); }

// Extents of 0 in place of some of the usual ones stand for a projection that is left out.
bool is_omitted(const Shape& given, const Shape& usual) {
  return element_count(given) == 0 &&
         std::ranges::equal(given, usual, [](int64_t extent, int64_t full) { return extent == 0 || extent == full; });
}

// Older models have these as flat lists.
void require_per_block(const Schema& schema, const Operands& inputs, size_t input, const Shape& shape) {
  if (inputs.has(input) && inputs.shape(input) != Shape{element_count(shape)})
    require_parameter(schema, inputs, input, shape);
}

// Each byte's codes, lowest bits first, along a new last axis.
Tensor split_bytes(const Tensor& bytes, int64_t bits) {
  Tensor codes({DType::u8, {bytes.size(), 8 / bits}});
  std::byte* next = codes.mutable_bytes().data();
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  for (const std::byte byte : bytes.bytes()) {
    for (int64_t shift = 0; shift < 8; shift += bits) *next++ = byte >> shift & mask;
  }
  return codes;
}

// From the bytes of that input to [rows, count] codes. Those that come at run time are looked up in a table, which
// takes data movement alone, and every backend has that.
OutputSlot unpacked_codes(const Parts& parts, const Node& node, const Parts::Slots& inputs, size_t input,
                          int64_t count) {
  const MatMulNBits& op = *node.op.as<MatMulNBits>();
  OutputSlot codes = inputs[input];
  if (op.bits < 8 && node.inputs.is_constant(input)) {
    codes = parts.builder.constant(split_bytes(node.inputs.value(input), op.bits));
  } else if (op.bits < 8) {
    Tensor every_byte({DType::u8, {256}});
    for (int64_t i = 0; i < every_byte.size(); ++i) every_byte.set_integer(i, i);
    codes = parts.gather(parts.builder.constant(split_bytes(every_byte, op.bits)), parts.cast(codes, DType::i32));
  }
  return parts.slice(parts.reshape(codes, {op.columns, element_count(parts.shape(codes)) / op.columns}), 1, 0, count);
}

OutputSlot dequantized_weights(const Parts& parts, const Node& node, const Parts::Slots& inputs) {
  const MatMulNBits& op = *node.op.as<MatMulNBits>();
  const Shape per_block{op.columns, op.blocks()};
  const OutputSlot codes = unpacked_codes(parts, node, inputs, MatMulNBits::codes, op.depth);
  const OutputSlot scales = parts.reshape(inputs[MatMulNBits::scales], per_block);
  OutputSlot zeros = inputs[MatMulNBits::zero_points];
  if (!zeros) {
    zeros = parts.expand(parts.builder.constant(Tensor::of_integers({DType::u8, {}}, {1 << (op.bits - 1)})), per_block);
  } else {
    zeros = is_float(parts.dtype(zeros)) ? parts.reshape(zeros, per_block)
                                         : unpacked_codes(parts, node, inputs, MatMulNBits::zero_points, op.blocks());
  }
  const OutputSlot given_blocks = inputs[MatMulNBits::block_indices];
  if (!given_blocks && !is_float(parts.dtype(zeros))) {
    return parts.builder.add(DequantizeLinear{{1, op.block_size}}, {codes, scales, zeros});
  }
  const OutputSlot blocks = given_blocks ? parts.slice(given_blocks, 0, 0, op.depth)
                                         : parts.div(parts.iota(op.depth), parts.integer(op.block_size));
  const DType dtype = parts.dtype(scales);
  // A real zero point is not subtracted exactly, so kernels may as well scale it first.
  const OutputSlot shifts = parts.gather(parts.mul(parts.cast(zeros, dtype), scales), blocks, 1);
  return parts.sub(parts.mul(parts.cast(codes, dtype), parts.gather(scales, blocks, 1)), shifts);
}

// `rows` is [M, K].
OutputSlot at_accuracy_level(const Parts& parts, const MatMulNBits& op, OutputSlot rows) {
  if (op.accuracy_level < 2) return rows;
  const OutputSlot sizes = parts.apply(Unary::Function::abs, parts.widened(rows));
  // A level admits the finer ones too. Half a step of i8 is 1/254 of the block's largest element.
  if (op.accuracy_level < 4) return within(parts, rows, parts.scaled(sizes, op.accuracy_level == 2 ? 0x1p-11 : 0x1p-8));
  const Shape blocked{parts.shape(rows)[0], op.blocks(), op.block_size};
  const int64_t padded = op.blocks() * op.block_size;
  const OutputSlot largest =
      parts.reduce(Reduce::Function::max, parts.reshape(parts.pad_to(sizes, 1, padded), blocked), {2});
  const OutputSlot radii = parts.reshape(parts.expand(parts.scaled(largest, 1.0 / 254), blocked), {blocked[0], padded});
  return within(parts, rows, parts.slice(radii, 1, 0, op.depth));
}

}  // namespace

const Schema& MatMulNBits::schema() const {
  static const Schema schema = in_domain({.name = "MatMulNBits",
                                          .rule_prefix = "matmul_n_bits",
                                          .inputs = {{"A", short_floats},
                                                     {"B", {DType::u8}},
                                                     {"scales"},
                                                     Port{"zero_points", short_floats | DTypeSet{DType::u8}}.optional(),
                                                     Port{"g_idx", {DType::i32}}.optional().checked(),
                                                     Port{"bias"}.optional()},
                                          .outputs = {{"Y"}},
                                          .rules = {rules::rank, block_format, depth_matches, packed_shape,
                                                    parameter_shape, block_index_range, rules::size_overflow}},
                                         read_low_bit_matmul);
  return schema;
}

void MatMulNBits::fields(Fields& f) {
  f(Fields::required("K"), depth);
  f(Fields::required("N"), columns);
  f(Fields::required("block_size"), block_size);
  f("bits", bits);
  f("accuracy_level", accuracy_level);
}

TensorTypes MatMulNBits::infer(const Operands& inputs) const {
  require(accuracy_level >= 0 && accuracy_level <= 4,
          rules::attribute.open_because("ONNX Runtime takes the nearest level"), "accuracy_level is {}",
          accuracy_level);
  require((bits == 2 || bits == 4 || bits == 8) && block_size >= 16 &&
              std::has_single_bit(static_cast<uint64_t>(block_size)),
          block_format, "bits is {} and block_size is {}", bits, block_size);
  Shape shape = inputs.shape(a);
  require_rank("A", shape, 1);
  require(depth >= 1 && columns >= 1 && shape.back() == depth, depth_matches, "A has shape {}, K is {} and N is {}",
          shape, depth, columns);
  require_parameter(schema(), inputs, bias, {columns});
  shape.back() = columns;
  if (is_omitted(inputs.shape(codes), codes_shape())) return {{inputs.dtype(a), shape}};

  require_shape("B", inputs, codes, codes_shape(), packed_shape);
  require_per_block(schema(), inputs, scales, {columns, blocks()});
  const bool has_real_zeros = inputs.has(zero_points) && is_float(inputs.dtype(zero_points));
  require_per_block(schema(), inputs, zero_points,
                    has_real_zeros ? Shape{columns, blocks()} : packed_zero_points_shape());
  if (inputs.has(block_indices) && inputs.shape(block_indices) != Shape{blocks() * block_size}) {
    require_parameter(schema(), inputs, block_indices, {depth});
  }
  return {{inputs.dtype(a), shape}};
}

void MatMulNBits::check_values(const Operands& inputs) const {
  if (inputs.type(codes).size() > 0)
    require_elements_within("g_idx", inputs, block_indices, 0, blocks() - 1, block_index_range);
}

NodeBuilder::Slots MatMulNBits::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  if (node.inputs.type(codes).size() == 0) return {parts.add(parts.zeros(node.output()), inputs[bias])};
  const OutputSlot rows =
      at_accuracy_level(parts, *this, parts.reshape(inputs[a], {node.output().size() / columns, depth}));
  const OutputSlot product =
      builder.add(Gemm{.transpose_b = true}, {rows, dequantized_weights(parts, node, inputs), inputs[bias]});
  return {parts.reshape(product, node.output().shape)};
}

}  // namespace assay::ops::microsoft
