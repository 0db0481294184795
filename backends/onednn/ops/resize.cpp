#include "engine/ops/resize.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

// Each of these resizes the middle axis of [outer, extent, inner].

// oneDNN's own nearest mode has one rule for positions and ties, so this copies place by place.
void take_nearest(Program& program, const ops::Resize& op, const ops::ResizeAxis& axis, const View& from,
                  const View& to) {
  Ints sources(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) sources[i] = op.nearest(axis.position(i), axis.input);
  const auto each_place = [sources](const Ints&, const Pass& pass) {
    for (int64_t i = 0; i < std::ssize(sources); ++i) pass({sources[i], i});
  };
  program.loop(each_place, std::nullopt, [&] { copy(program, from.at(1, Counter::first), to.at(1, Counter::second)); });
}

void interpolate(Program& program, const ops::ResizeAxis& axis, const View& from, const View& to) {
  const bool fits =
      axis.shift == 0.5 && axis.offset == -0.5 && axis.stretch == 1 &&
      axis.multiplier * static_cast<double>(axis.output) == axis.divisor * static_cast<double>(axis.input);
  if (!fits) {
    throw Unsupported(Why::attribute,
                      "oneDNN interpolates only between the centres of pixels that span the same length");
  }
  const Memory source = plain(from.as_channels_first(Layout::channels_last));
  const Memory target = plain(to.as_channels_first(Layout::channels_last));
  program.add(
      {describe<dnnl::resampling_forward>({}, inference, Algorithm::resampling_linear, source.desc, target.desc),
       {{DNNL_ARG_SRC, source}},
       {{DNNL_ARG_DST, target}}});
}

void plan_resize(const ops::Resize& op, const Node& node, Program& program) {
  if (op.mode == ops::Resize::Mode::cubic || op.crops()) {
    throw Unsupported(Why::attribute, "oneDNN's resampling has no cubic mode and no region of interest");
  }
  const bool only_moves = op.mode == ops::Resize::Mode::nearest;
  View image = only_moves ? program.input(0) : program.real_input(0);
  const View y = only_moves ? program.output() : program.real_output();
  if (y.empty()) return;

  const std::vector<ops::ResizeAxis> axes = op.resolve(node.inputs);
  Ints pending = identity_permutation(axes.size());
  std::erase_if(pending, [&](int64_t axis) { return axes[axis].is_untouched(); });
  if (pending.empty()) return copy(program, image, y);
  for (const int64_t axis : pending) {
    Shape shape = image.shape;
    shape[axis] = axes[axis].output;
    const View next = axis == pending.back() ? y : program.temporary(shape, y.dtype);
    const auto around = [&](const View& view) {
      return view.reshaped(
          {extent_between(shape, 0, axis), view.shape[axis], extent_between(shape, axis + 1, shape.size())});
    };
    if (only_moves) {
      take_nearest(program, op, axes[axis], around(image), around(next));
    } else {
      interpolate(program, axes[axis], around(image), around(next));
    }
    image = next;
  }
}

}  // namespace

void add_resize(Planners& planners) { planners.add(plan_resize); }

}  // namespace assay::onednn
