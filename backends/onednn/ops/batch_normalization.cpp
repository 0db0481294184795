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

}  // namespace

void add_batch_normalization(Planners& planners) { planners.add(plan_batch_normalization); }

}  // namespace assay::onednn
