#include "engine/ops/conv.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/convolution.h"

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

}  // namespace

void add_conv(Planners& planners) { planners.add(plan_conv); }

}  // namespace assay::onednn
