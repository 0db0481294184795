#include "engine/ops/conv.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/convolution.h"
#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

void plan_conv(const ops::Conv& op, const Node& node, Program& program) {
  const Convolution convolution{.image = program.real_input(ops::Conv::x),
                                .weights = program.real_input(ops::Conv::weights),
                                .bias = program.optional_real_input(ops::Conv::bias),
                                .layout = op.data_layout,
                                .groups = op.group,
                                .axes = op.axes(node.inputs),
                                .activation = op.activation};
  convolve(program, convolution, program.real_output());
}

// Writes all that the windows cover, with no padding and no bias, to a new image. The views are channels first.
View spread_windows(Program& program, const ops::ConvTranspose& op, ops::WindowAxes axes, const View& x,
                    const View& weights) {
  Shape shape{x.shape[0], weights.shape[1] * op.group};
  for (ops::WindowAxis& axis : axes) {
    axis.input += axis.before + axis.after;
    axis.before = axis.after = 0;
    shape.push_back(axis.input);
  }
  const WindowLists window(axes);
  // From [C, M/group, k...] to [group, M/group, C/group, k...].
  Permutation order = identity_permutation(weights.rank() + 1);
  std::swap(order[1], order[2]);
  View filters = weights.split(0, {op.group, weights.shape[0] / op.group}).transposed(order);
  if (op.group == 1) filters = filters.at(0, 0);

  const auto primitive = describe<dnnl::deconvolution_forward>(
      {}, inference, Algorithm::deconvolution_direct, any_format(x.shape), any_format(filters.shape), any_format(shape),
      window.strides, window.gaps, window.before, window.after);
  const Memory target = program.temporary(primitive.dst_desc());
  program.add({primitive,
               {{DNNL_ARG_SRC, program.in_format(x, primitive.src_desc())},
                {DNNL_ARG_WEIGHTS, program.in_format(filters, primitive.weights_desc())}},
               {{DNNL_ARG_DST, target}}});
  View covered = program.temporary(from_channels_first(shape, op.data_layout)).as_channels_first(op.data_layout);
  program.reorder(target, plain(covered));
  return covered;
}

// The output may reach past the last window, which oneDNN's padding cannot say, so this crops afterwards.
void plan_conv_transpose(const ops::ConvTranspose& op, const Node& node, Program& program) {
  const View x = program.real_input(op.x).as_channels_first(op.data_layout);
  const View y = program.real_output();
  if (y.empty()) return;
  const ops::WindowAxes axes = op.axes(node.inputs);
  View kept = y.as_channels_first(op.data_layout);
  fill(program, y, 0);
  if (!x.empty()) {
    View covered =
        spread_windows(program, op, axes, x, program.real_input(op.weights).as_channels_first(op.data_layout));
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t zeros_before = std::max<int64_t>(-axes[i].before, 0);
      const int64_t count = std::max<int64_t>(0, axes[i].input - zeros_before + std::min<int64_t>(axes[i].after, 0));
      covered = covered.range(i + 2, axes[i].before + zeros_before, count);
      kept = kept.range(i + 2, zeros_before, count);
    }
    copy(program, covered, kept);
  }
  if (!node.inputs.has(op.bias)) return;
  Shape per_channel(y.rank(), 1);
  per_channel[1] = kept.shape[1];
  binary(program, Algorithm::binary_add, y,
         program.real_input(op.bias).reshaped(from_channels_first(per_channel, op.data_layout)), y);
}

}  // namespace

void add_conv(Planners& planners) {
  planners.add(plan_conv);
  planners.add(plan_conv_transpose);
}

}  // namespace assay::onednn
