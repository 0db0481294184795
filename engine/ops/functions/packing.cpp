#include "engine/ops/functions/packing.h"

#include <bit>

#include "engine/ops/from_shape.h"
#include "engine/ops/functions/parts.h"

namespace assay::ops {
namespace {

constexpr DTypeSet word_dtypes{DType::u8, DType::u32};

constexpr Rule one_spelling{"one_spelling", "Either bits is given, or both radix and group_size"};
constexpr Rule packing_range{"packing_range",
                             "bits is 1 to 8, or radix is 2 to 256 and a group's number fits into i64"};
constexpr Rule code_range{"code_range", "Each code is below the radix", OpenRule{"ONNX leaves the result unspecified"}};
constexpr Rule word_count{"word_count", "The axis holds just the words that the codes need",
                          OpenRule{"ONNX leaves the result unspecified"}};

// Works on i64 tensors of [outer, along, inner], where `along` is the packed axis.
class Digits {
 public:
  Digits(const Parts& parts, const Shape& shape, size_t axis)
      : parts_(parts), outer_(extent_between(shape, 0, axis)), inner_(extent_between(shape, axis + 1, shape.size())) {}

  OutputSlot view(OutputSlot x) const {
    return parts_.reshape(parts_.cast(x, DType::i64),
                          {outer_, element_count(parts_.shape(x)) / (outer_ * inner_), inner_});
  }

  // Each run of `count` digits becomes one number. The last run is filled with zeros.
  OutputSlot joined(OutputSlot digits, int64_t radix, int64_t count) const {
    const int64_t numbers = ceil_div(parts_.shape(digits)[1], count);
    const OutputSlot runs = parts_.reshape(parts_.pad_to(digits, 1, numbers * count), {outer_, numbers, count, inner_});
    return view(parts_.reduce(Reduce::Function::sum, parts_.mul(runs, powers(radix, count)), {2}));
  }

  // Each number becomes `count` digits, and the first `kept` of them all stay.
  OutputSlot parted(OutputSlot numbers, int64_t radix, int64_t count, int64_t kept) const {
    const OutputSlot single = parts_.reshape(numbers, {outer_, parts_.shape(numbers)[1], 1, inner_});
    return parts_.slice(view(parts_.mod(parts_.div(single, powers(radix, count)), parts_.integer(radix))), 1, 0, kept);
  }

 private:
  OutputSlot powers(int64_t radix, int64_t count) const {
    Ints values{1};
    while (std::ssize(values) < count) values.push_back(values.back() * radix);
    return parts_.builder.constant(Tensor::of_integers({DType::i64, {count, 1}}, values));
  }

  const Parts& parts_;
  int64_t outer_;
  int64_t inner_;
};

// `first` is the position of the row's first word, and `stride` the distance between its words.
int64_t number_at(const Tensor& words, int64_t first, int64_t stride, int64_t group, int64_t width) {
  const int64_t word_bits = bits_of(words.dtype());
  int64_t number = 0;
  for (int64_t k = 0; k < width; ++k) {
    const int64_t bit = group * width + k;
    number |= ((words.integer(first + bit / word_bits * stride) >> (bit % word_bits)) & 1) << k;
  }
  return number;
}

}  // namespace

int64_t Packing::Groups::words_for(int64_t codes, DType word) const {
  return ceil_div(checked_mul(ceil_div(codes, size), width), bits_of(word));
}

Packing::Groups Packing::groups() const {
  require(bits ? !radix && !group_size : radix && group_size, one_spelling,
          "it needs either bits, or radix and group_size");
  if (bits) {
    require(*bits >= 1 && *bits <= 8, packing_range, "bits is {}", *bits);
    return {int64_t{1} << *bits, 1, int64_t{1} << *bits, *bits};
  }
  Groups result{radix.value(), group_size.value(), 1, 0};
  bool fits = result.radix >= 2 && result.radix <= 256 && result.size >= 1;
  for (int64_t i = 0; fits && i < result.size; ++i) {
    fits = !__builtin_mul_overflow(result.numbers, result.radix, &result.numbers);
  }
  require(fits, packing_range, "radix is {} and group_size is {}", result.radix, result.size);
  result.width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(result.numbers - 1)));
  return result;
}

void Packing::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("bits", bits);
  f("radix", radix);
  f("group_size", group_size);
}

const Schema& Pack::schema() const {
  static const Schema schema{
      .name = "Pack",
      .rule_prefix = "pack",
      .oldest_opset = 29,
      .inputs = {Port{"X", {DType::u8}}.checked()},
      .outputs = {{"Y"}},
      .rules = {rules::axis_range, one_spelling, packing_range, code_range, rules::size_overflow}};
  return schema;
}

void Pack::fields(Fields& f) {
  packing.fields(f);
  f("output_type", word);
}

TensorTypes Pack::infer(const Operands& inputs) const {
  require(word_dtypes.contains(word), rules::attribute, "output_type is {}", word);
  Shape shape = inputs.shape(0);
  int64_t& extent = shape[checked_axis(packing.axis, shape.size())];
  extent = packing.groups().words_for(extent, word);
  return {{word, shape}};
}

void Pack::check_values(const Operands& inputs) const {
  require_elements_within("X", inputs, 0, 0, packing.groups().radix - 1, code_range);
}

NodeBuilder::Slots Pack::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Packing::Groups groups = packing.groups();
  const Digits digits(parts, node.inputs.shape(0), checked_axis(packing.axis, node.inputs.rank(0)));
  const OutputSlot numbers = digits.joined(digits.view(inputs[0]), groups.radix, groups.size);
  const OutputSlot stream = digits.parted(numbers, 2, groups.width, parts.shape(numbers)[1] * groups.width);
  return {parts.reshape(parts.cast(digits.joined(stream, 2, bits_of(word)), word), node.output().shape)};
}

const Schema& Unpack::schema() const {
  static const Schema schema{.name = "Unpack",
                             .rule_prefix = "unpack",
                             .oldest_opset = 29,
                             .inputs = {Port{"X", word_dtypes}.checked(), Port{"count", {DType::i64}}.decides_shape()},
                             .outputs = {{"Y"}},
                             .rules = {rules::axis_range, rules::scalar, not_negative, one_spelling, packing_range,
                                       word_count, code_range, rules::size_overflow}};
  return schema;
}

TensorTypes Unpack::infer(const Operands& inputs) const {
  require_scalar("count", inputs.shape(count));
  const int64_t codes = inputs.value(count).integer(0);
  require(codes >= 0, not_negative, "count is {}", codes);
  Shape shape = inputs.shape(words);
  const size_t axis = checked_axis(packing.axis, shape.size());
  shape[axis] = packing.groups().words_for(codes, inputs.dtype(words));
  require_shape("X", inputs, words, shape, word_count);
  shape[axis] = codes;
  return {{DType::u8, shape}};
}

void Unpack::check_values(const Operands& inputs) const {
  const Packing::Groups groups = packing.groups();
  const Tensor& packed = inputs.value(words);
  if (std::has_single_bit(static_cast<uint64_t>(groups.numbers)) || packed.size() == 0) return;
  const size_t axis = checked_axis(packing.axis, packed.shape().size());
  const int64_t along = packed.shape()[axis];
  const int64_t inner = extent_between(packed.shape(), axis + 1, packed.shape().size());
  const int64_t per_row = ceil_div(inputs.value(count).integer(0), groups.size);
  for (int64_t row = 0; row < packed.size() / along; ++row) {
    for (int64_t group = 0; group < per_row; ++group) {
      const int64_t number = number_at(packed, row / inner * along * inner + row % inner, inner, group, groups.width);
      require(number < groups.numbers, code_range, "a group holds {}, and the largest is {}", number,
              groups.numbers - 1);
    }
  }
}

NodeBuilder::Slots Unpack::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Packing::Groups groups = packing.groups();
  const Shape& shape = node.output().shape;
  const size_t axis = checked_axis(packing.axis, shape.size());
  const Digits digits(parts, shape, axis);
  const OutputSlot stream = digits.parted(digits.view(inputs[words]), 2, bits_of(node.inputs.dtype(words)),
                                          ceil_div(shape[axis], groups.size) * groups.width);
  const OutputSlot codes =
      digits.parted(digits.joined(stream, 2, groups.width), groups.radix, groups.size, shape[axis]);
  return {parts.reshape(parts.cast(codes, DType::u8), shape)};
}

}  // namespace assay::ops
