#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "engine/ops/pad.h"
#include "engine/ops/space_batch.h"

namespace assay::onednn {
namespace {

using ops::Pad;

// One axis of a view that is being padded. The places from `first` up to `end` are written.
struct GrowingAxis {
  View view;
  size_t axis;
  int64_t first;
  int64_t end;

  View places(int64_t from, int64_t count) const { return view.range(axis, from, count); }
  int64_t missing_after() const { return view.shape[axis] - end; }

  void surround_with(Program& program, const View& front, const View& back) const {
    copy(program, front, places(0, first));
    copy(program, back, places(end, missing_after()));
  }

  // Adds at most one mirror image at each end.
  void mirror(Program& program) {
    const int64_t before = std::min(first, end - first - 1);
    const int64_t after = std::min(missing_after(), end - first - 1);
    copy_reversed(program, places(first + 1, before), places(first - before, before), axis);
    copy_reversed(program, places(end - 1 - after, after), places(end, after), axis);
    first -= before;
    end += after;
  }

  // If anything is missing, at least one period is written. Each round doubles that.
  void repeat(Program& program, int64_t period) {
    while (first > 0 || missing_after() > 0) {
      const int64_t shift = (end - first) / period * period;
      const int64_t before = std::min(first, shift);
      const int64_t after = std::min(missing_after(), shift);
      copy(program, places(first - before + shift, before), places(first - before, before));
      copy(program, places(end - shift, after), places(end, after));
      first -= before;
      end += after;
    }
  }

  void grow(Program& program, Pad::Mode mode, const View& value) {
    const int64_t kept = end - first;
    if (mode == Pad::Mode::constant) {
      surround_with(program, value, value);
    } else if (mode == Pad::Mode::edge || kept == 1) {
      surround_with(program, places(first, 1), places(end - 1, 1));
    } else if (mode == Pad::Mode::wrap) {
      repeat(program, kept);
    } else {
      mirror(program);
      repeat(program, 2 * kept - 2);
    }
  }
};

// Puts `from` into `to`, behind `before` places on each axis, and pads it out one axis after another.
void pad(Program& program, const View& from, const View& to, const Ints& before, Pad::Mode mode, const View& value) {
  if (to.empty()) return;
  const auto written_from_axis = [&](size_t first_axis) {
    View view = to;
    for (size_t axis = first_axis; axis < to.rank(); ++axis) view = view.range(axis, before[axis], from.shape[axis]);
    return view;
  };
  copy(program, from, written_from_axis(0));
  for (size_t axis = 0; axis < to.rank(); ++axis) {
    GrowingAxis{written_from_axis(axis + 1), axis, before[axis], before[axis] + from.shape[axis]}.grow(program, mode,
                                                                                                       value);
  }
}

View pad_value(const Node& node, Program& program, size_t port) {
  return node.inputs.has(port) ? program.input(port).reshaped({}) : program.scalar(0, node.output().dtype);
}

void plan_pad(const Pad& op, const Node& node, Program& program) {
  Pad::Amounts amounts = Pad::amounts(node.inputs);
  View kept = program.input(Pad::data);
  for (size_t axis = 0; axis < kept.rank(); ++axis) {
    const int64_t cropped_before = std::max<int64_t>(-amounts.before[axis], 0);
    const int64_t cropped_after = std::max<int64_t>(-amounts.after[axis], 0);
    kept = kept.range(axis, cropped_before, kept.shape[axis] - cropped_before - cropped_after);
    amounts.before[axis] += cropped_before;
  }
  pad(program, kept, program.output(), amounts.before, op.mode, pad_value(node, program, Pad::constant_value));
}

// The two sides of a move between space and batch, as views of one shape: [block..., batch, channels, space...].
struct BlockViews {
  View space;
  View batch;

  // Both are channels first, and `padded` has its pads or has not lost its crops.
  BlockViews(const View& padded, const View& batched, const Ints& block_shape) : space(padded) {
    const auto count = std::ssize(block_shape);
    Permutation order;
    for (int64_t i = count; i-- > 0;) space = space.split(i + 2, {batched.shape[i + 2], block_shape[i]});
    for (int64_t i = 0; i < count; ++i) order.push_back(2 * i + 3);
    order.insert(order.end(), {0, 1});
    for (int64_t i = 0; i < count; ++i) order.push_back(2 * i + 2);
    space = space.transposed(order);
    batch = batched.split(0, {space.shape.begin(), space.shape.begin() + count + 1});
  }
};

// Room for an image with the blocks of `batched` back in place. Both are channels first, and stored in `layout`.
View expanded_temporary(Program& program, const View& batched, const Ints& block_shape, Layout layout) {
  Shape shape = batched.shape;
  shape[0] /= element_count(block_shape);
  for (size_t i = 0; i < block_shape.size(); ++i) shape[i + 2] *= block_shape[i];
  return program.temporary(from_channels_first(shape, layout), batched.dtype).as_channels_first(layout);
}

void plan_space_to_batch(const ops::SpaceToBatchNd& op, const Node& node, Program& program) {
  View image = program.input(ops::SpaceToBatchNd::data).as_channels_first(op.data_layout);
  const View batched = program.output().as_channels_first(op.data_layout);
  if (image.size() != batched.size()) {
    const View padded = expanded_temporary(program, batched, op.block_shape, op.data_layout);
    Ints before{0, 0};
    for (size_t i = 0; i < op.block_shape.size(); ++i) before.push_back(op.before(i));
    pad(program, image, padded, before, Pad::Mode::constant, pad_value(node, program, ops::SpaceToBatchNd::pad_value));
    image = padded;
  }
  if (batched.empty()) return;
  const BlockViews views(image, batched, op.block_shape);
  copy(program, views.space, views.batch);
}

void plan_batch_to_space(const ops::BatchToSpaceNd& op, const Node&, Program& program) {
  const View batched = program.input(0).as_channels_first(op.data_layout);
  const View image = program.output().as_channels_first(op.data_layout);
  if (image.empty()) return;
  const bool crops = image.size() != batched.size();
  View expanded = crops ? expanded_temporary(program, batched, op.block_shape, op.data_layout) : image;
  const BlockViews views(expanded, batched, op.block_shape);
  copy(program, views.batch, views.space);
  if (!crops) return;

  for (size_t i = 0; i < op.block_shape.size(); ++i) expanded = expanded.range(i + 2, op.before(i), image.shape[i + 2]);
  copy(program, expanded, image);
}

}  // namespace

void add_padding(Planners& planners) {
  planners.add(plan_pad);
  planners.add(plan_space_to_batch);
  planners.add(plan_batch_to_space);
}

}  // namespace assay::onednn
