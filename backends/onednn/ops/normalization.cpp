#include "engine/ops/normalization.h"

#include <limits>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/rows.h"

namespace assay::onednn {
namespace {

// From reductions and pointwise steps, since oneDNN's own normalizations differ between its versions in what they take.
template <class Op>
void plan_standardization(const Op& op, const Node& node, Program& program) {
  const ops::Standardization s = op.standardization(node.inputs);
  const View x = program.real_input(s.x).reshaped(s.shape);
  const View y = program.real_output().reshaped(s.shape);
  const auto give = [&](size_t port, const View& statistic) {
    if (node.has_output(port)) copy(program, statistic, program.real_output(port));
  };
  if (x.empty()) {
    for (const size_t port : {s.mean, s.inverse_deviation})
      give(port, program.scalar(std::numeric_limits<double>::quiet_NaN()));
    return;
  }

  const View mean = reduced(program, Algorithm::reduction_mean, x, s.axes);
  binary(program, Algorithm::binary_sub, x, mean, y);
  const View inverse = reduced(program, Algorithm::reduction_mean, norm_terms(program, y, 2), s.axes);
  eltwise(program, Eltwise::linear(1, s.epsilon), inverse, inverse);
  eltwise(program, {Algorithm::eltwise_sqrt}, inverse, inverse);
  eltwise(program, {Algorithm::eltwise_pow, 1, -1}, inverse, inverse);
  binary(program, Algorithm::binary_mul, y, inverse, y);
  binary(program, Algorithm::binary_mul, y, program.real_input(s.scale).reshaped(s.scale_shape), y);
  if (node.inputs.has(s.bias))
    binary(program, Algorithm::binary_add, y, program.real_input(s.bias).reshaped(s.bias_shape), y);
  give(s.mean, mean);
  give(s.inverse_deviation, inverse);
}

void plan_lp_normalization(const ops::LpNormalization& op, const Node&, Program& program) {
  const View x = program.real_input(0);
  if (x.empty()) return;
  const auto axis = static_cast<int64_t>(checked_axis(op.axis, x.rank()));
  const View norm = reduced(program, Algorithm::reduction_sum, norm_terms(program, x, op.p), {axis});
  norm_root(program, norm, op.p, norm);
  // A line of zeros is divided by 1.
  const View is_zero = program.temporary(norm.shape);
  binary(program, Algorithm::binary_eq, norm, program.scalar(0), is_zero);
  binary(program, Algorithm::binary_add, norm, is_zero, norm);
  binary(program, Algorithm::binary_div, x, norm, program.real_output());
}

void plan_lrn(const ops::LRN& op, const Node&, Program& program) {
  if (op.size % 2 == 0) throw Unsupported(Why::attribute, "oneDNN's LRN has as many neighbours on either side");
  const View x = program.real_input(0);
  if (x.empty()) return;
  const auto image = [&](const View& view) {
    const int64_t outer = extent_between(x.shape, 0, op.axis);
    return plain(view.reshaped({outer, x.shape[op.axis], extent_between(x.shape, op.axis + 1, x.rank()), 1}));
  };
  program.add({describe_lrn(image(x).desc, op.size, op.alpha, op.beta, op.bias),
               {{DNNL_ARG_SRC, image(x)}},
               {{DNNL_ARG_DST, image(program.real_output())}}});
}

}  // namespace

void add_normalization(Planners& planners) {
  planners.add(plan_standardization<ops::LayerNormalization>);
  planners.add(plan_standardization<ops::InstanceNormalization>);
  planners.add(plan_standardization<ops::GroupNormalization>);
  planners.add(plan_lp_normalization);
  planners.add(plan_lrn);
}

}  // namespace assay::onednn
