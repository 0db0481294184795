// Grids, windows and packed codes.
#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/generate/ops/functions/list.h"
#include "engine/ops/functions/grids.h"
#include "engine/ops/functions/packing.h"

namespace assay {
namespace {

OutputSlot scalar_setting(LayerBuilder& s, DType dtype, int64_t value) {
  const Tensor scalar = Tensor::of_integers({dtype, {}}, {value});
  return s.draw.percent(60) ? s.draft.constant(scalar) : s.draft.feed({scalar, scalar}, true);
}

void center_crop_pad(LayerBuilder& s) {
  const size_t rank = s.rank(1, 4);
  const OutputSlot x = s.data(s.extents(rank, 2048), s.bits());
  const Ints axes = s.draw.percent(55) ? s.draw.axes(rank, 1 + s.draw.index(rank)) : Ints{};
  Ints extents;
  for (const int64_t axis : axes.empty() ? identity_permutation(rank) : axes) {
    extents.push_back(std::max<int64_t>(1, s.shape(x)[axis] + s.draw.between(-4, 3)));
  }
  const ops::CenterCropPad op{s.draw.spelling_of(axes, rank)};
  s.emit(op, {x, s.setting(extents, s.draw.percent(75) ? DType::i64 : DType::i32)});
}

void affine_grid(LayerBuilder& s) {
  const ops::AffineGrid op{s.draw.percent(50)};
  const int64_t axes = s.draw.percent(65) ? 2 : 3;
  Shape size = s.extents(axes + 1, 2048);
  // ONNX does not say where the one pixel lies that is both corners.
  if (op.align_corners) std::replace(size.begin() + 1, size.end(), 1, 2);
  const OutputSlot theta = s.draft.feed(s.draft.sample({s.dtype, {size[0], axes, axes + 1}}, Values::normal()));
  size.insert(size.begin() + 1, s.draw.between(1, 3));
  s.emit(op, {theta, s.setting(size)});
}

void cosine_window(ops::CosineWindow op, LayerBuilder& s) {
  op.is_periodic = s.draw.percent(50);
  if (!s.is_in_graph() && s.draw.percent(35)) op.dtype = s.draw.one_of(dtypes::floats.members());
  if (op.function == ops::CosineWindow::Function::hamming && s.takes_newest_form(30)) {
    op.alpha = s.draw.one_of({0.54F, 0.5F, 0.75F});
    op.beta = s.draw.one_of({0.46F, 0.25F});
  }
  // A symmetric window of one element divides by zero.
  s.emit(op, {scalar_setting(s, s.dtype, std::max<int64_t>(s.extents(1)[0], op.is_periodic ? 1 : 2))});
}

struct Codes {
  ops::Packing packing;
  Samples samples;
};

Codes draw_codes(LayerBuilder& s) {
  Shape shape = s.extents(s.rank(1, 4), 2048);
  // The expansion has an i64 for every bit.
  for (int64_t& extent : shape) extent = std::min<int64_t>(extent, 4133);
  ops::Packing packing{s.draw.percent(50) ? -1 : s.draw.axis(shape.size())};
  if (s.draw.percent(60)) {
    packing.bits = s.draw.between(1, 8);
  } else {
    // The last two come close to the 63 bits that a group may have.
    std::tie(packing.radix, packing.group_size) =
        s.draw.one_of<std::pair<int64_t, int64_t>>({{3, 5}, {3, 5}, {5, 3}, {10, 1}, {4, 3}, {3, 39}, {255, 7}});
  }
  return {packing, s.draft.sample({DType::u8, shape}, Values::whole(0, packing.groups().radix - 1))};
}

void pack_codes(LayerBuilder& s) {
  const Codes codes = draw_codes(s);
  s.emit(ops::Pack{codes.packing, s.draw.one_of({DType::u8, DType::u32})}, {s.draft.feed(codes.samples)});
}

void unpack_codes(LayerBuilder& s) {
  const Codes codes = draw_codes(s);
  const Shape& shape = codes.samples[0].shape();
  const size_t axis = checked_axis(codes.packing.axis, shape.size());
  Samples words;
  if (codes.packing.bits) {
    // Any bits will do, and those that are left over must be ignored.
    Shape packed = shape;
    packed[axis] = codes.packing.groups().words_for(shape[axis], s.dtype);
    words = s.draft.sample({s.dtype, packed}, Values::anything());
  } else {
    const Node packer = Node::of(ops::Pack{codes.packing, s.dtype}, Operands({Operand{codes.samples[0].type()}}));
    for (size_t set = 0; set < words.size(); ++set) words[set] = reference::compute(packer, {codes.samples[set]}).at(0);
  }
  s.emit(ops::Unpack{codes.packing}, {s.draft.feed(words), scalar_setting(s, DType::i64, shape[axis])});
}

}  // namespace

Generators layout_generators() {
  Generators all{{.op = "CenterCropPad", .add_layer = center_crop_pad, .default_cases = 40},
                 {.op = "AffineGrid", .add_layer = affine_grid, .default_cases = 30},
                 {.op = "Pack", .add_layer = pack_codes, .default_cases = 50},
                 {.op = "Unpack", .add_layer = unpack_codes, .default_cases = 50}};
  for (const ops::CosineWindow& op : ops::CosineWindow::family()) {
    all.push_back(
        {.op = op.schema().name, .add_layer = [op](LayerBuilder& s) { cosine_window(op, s); }, .default_cases = 20});
  }
  return all;
}

}  // namespace assay
