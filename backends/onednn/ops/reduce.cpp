#include "engine/ops/reduce.h"

#include <algorithm>
#include <limits>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"

namespace assay::onednn {
namespace {

using Function = ops::Reduce::Function;

struct Reduction {
  Algorithm algorithm;
  double of_nothing;  // Storing it saturates, so -inf becomes an integer type's lowest value.
};

Reduction reduction_of(const ops::Reduce& op) {
  switch (op.function) {
    case Function::sum: return {Algorithm::reduction_sum, 0};
    case Function::mean: return {Algorithm::reduction_mean, std::numeric_limits<double>::quiet_NaN()};
    case Function::max: return {Algorithm::reduction_max, -std::numeric_limits<double>::infinity()};
    default: throw Unsupported(Why::op, text("{} is not mapped onto oneDNN's reduction", op.schema().name));
  }
}

void plan_reduce(const ops::Reduce& op, const Node& node, Program& program) {
  const Reduction reduction = reduction_of(op);
  const View x = op.function == Function::max ? program.comparable_input(0) : program.real_input(0);
  const View y = program.real_output();
  if (x.empty()) return fill(program, y, reduction.of_nothing);
  if (x.size() == y.size()) return copy(program, x.flat(), y.flat());

  // Generated code reduces only the innermost axes.
  const Shape kept = op.kept_shape(node.inputs);
  Permutation reduced_last = identity_permutation(x.rank());
  std::stable_partition(reduced_last.begin(), reduced_last.end(), [&](int64_t axis) { return kept[axis] > 1; });
  const Memory source = plain(dense(program, x.transposed(reduced_last)).reshaped({y.size(), x.size() / y.size()}));
  const Memory target = plain(y.reshaped({y.size(), 1}));
  program.add({describe<dnnl::reduction>({}, reduction.algorithm, source.desc, target.desc, 0.0F, 0.0F),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, target}}});
}

}  // namespace

void add_reduce(Planners& planners) { planners.add(plan_reduce); }

}  // namespace assay::onednn
