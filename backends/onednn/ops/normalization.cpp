#include "engine/ops/normalization.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

void plan_batch_normalization(const ops::BatchNormalization& op, const Node&, Program& program) {
  using Op = ops::BatchNormalization;
  using Flags = dnnl::normalization_flags;
  const auto image = [&](const View& view) {
    return (view.rank() == 1 ? view.reshaped({1, view.size(), 1}).as_pixel_column(Layout::channels_last)
                             : view.as_pixel_column(op.data_layout));
  };
  const View x = image(program.real_input(Op::x));
  if (x.empty()) return;

  const Memory source = plain(x);
  program.add(
      {describe_batch_norm(source.desc, op.epsilon, Flags::use_global_stats | Flags::use_scale | Flags::use_shift),
       {{DNNL_ARG_SRC, source},
        {DNNL_ARG_SCALE, plain(program.real_input(Op::scale))},
        {DNNL_ARG_SHIFT, plain(program.real_input(Op::bias))},
        {DNNL_ARG_MEAN, plain(program.real_input(Op::mean))},
        {DNNL_ARG_VARIANCE, plain(program.real_input(Op::variance))}},
       {{DNNL_ARG_DST, plain(image(program.real_output()))}}});
}

// Generated code wants the axis innermost, and is so much faster that two transposes pay.
void plan_softmax(const ops::Softmax& op, const Node&, Program& program) {
  const View x = program.real_input(0);
  if (x.empty()) return;
  const size_t axis = checked_axis(op.axis, x.rank());
  const Shape around{extent_between(x.shape, 0, axis), x.shape[axis], extent_between(x.shape, axis + 1, x.rank())};
  const auto axis_last = [&](const View& view) { return view.reshaped(around).transposed({0, 2, 1}); };
  const View y = axis_last(program.real_output());
  const View result = y.is_dense() ? y : program.temporary(y.shape);

  const Shape rows{around[0] * around[2], around[1]};
  const Memory source = plain(dense(program, axis_last(x)).reshaped(rows));
  program.add({describe<SoftmaxPrimitive>({}, inference, Algorithm::softmax_accurate, source.desc, source.desc, 1),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, plain(result.reshaped(rows))}}});
  if (!y.is_dense()) copy(program, result, y);
}

}  // namespace

void add_normalization(Planners& planners) {
  planners.add(plan_batch_normalization);
  planners.add(plan_softmax);
}

}  // namespace assay::onednn
