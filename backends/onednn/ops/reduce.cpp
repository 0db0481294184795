#include "engine/ops/reduce.h"

#include <algorithm>
#include <cmath>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"
#include "engine/ops/softmax.h"

namespace assay::onednn {
namespace {

using ReduceFunction = ops::Reduce::Function;

// Storing it saturates, so an infinity becomes an integer type's limit.
double result_of_nothing(ReduceFunction function, DType dtype) {
  switch (function) {
    case ReduceFunction::mean: return std::numeric_limits<double>::quiet_NaN();
    case ReduceFunction::prod: return 1;
    case ReduceFunction::min: return dtype == DType::boolean ? 1 : INFINITY;
    case ReduceFunction::max:
    case ReduceFunction::log_sum:
    case ReduceFunction::log_sum_exp: return -INFINITY;
    default: return 0;
  }
}

// Each row of a dense matrix, into a column.
void reduce_rows(Program& program, Algorithm algorithm, const View& rows, const View& column) {
  if (rows.shape[1] == 1) return copy(program, rows, column);
  const Memory source = plain(rows);
  const Memory target = plain(column);
  program.add({describe<dnnl::reduction>({}, algorithm, source.desc, target.desc, 0.0F, 0.0F),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, target}}});
}

void reduce_to_extreme(Program& program, bool is_maximum, const View& rows, const View& column) {
  extreme_with_infinities(program, is_maximum, rows, column, [&](const View& from, const View& to) {
    reduce_rows(program, is_maximum ? Algorithm::reduction_max : Algorithm::reduction_min, from, to);
  });
}

// Each row's maximum, kept finite.
View shift_of(Program& program, const View& rows) {
  constexpr float highest = std::numeric_limits<float>::max();
  const View shift = program.temporary({rows.shape[0], 1});
  reduce_rows(program, Algorithm::reduction_max, rows, shift);
  eltwise(program, Eltwise::clip(-highest, highest), shift, shift);
  return shift;
}

View row_sums(Program& program, const View& rows) {
  const View sums = program.temporary({rows.shape[0], 1});
  reduce_rows(program, Algorithm::reduction_sum, rows, sums);
  return sums;
}

// log(1 + x). Below 0.01 it is x (1 - x (1/2 - x/3)), which keeps the digits that the sum with 1 would lose.
View logarithm_of_one_plus(Program& program, const View& x) {
  const View direct = program.temporary(x.shape);
  logarithm(program, mapped(program, Eltwise::linear(1, 1), x), direct);
  const View series = combined(program, Algorithm::binary_mul, mapped(program, Eltwise::linear(1.0F / 3, -0.5F), x), x);
  eltwise(program, Eltwise::linear(1, 1), series, series);
  binary(program, Algorithm::binary_mul, series, x, series);
  const View size = mapped(program, {Algorithm::eltwise_abs}, x);
  const View result = program.temporary(x.shape);
  select(program, combined(program, Algorithm::binary_lt, size, program.scalar(0.01)), series, direct, result);
  return result;
}

// oneDNN's softmax_log has the error of eltwise_log. Here the maxima, which each add 1 to the sum, are counted apart,
// so that a log-probability such as -1e-8 is not swallowed.
void log_softmax(Program& program, const View& rows, const View& to) {
  const View shifted = combined(program, Algorithm::binary_sub, rows, shift_of(program, rows));
  const View is_peak = combined(program, Algorithm::binary_eq, shifted, program.scalar(0));
  const View others = program.temporary(rows.shape);
  exponential(program, shifted, others);
  binary(program, Algorithm::binary_mul, others, mapped(program, Eltwise::linear(-1, 1), is_peak), others);
  const View further_peaks = mapped(program, Eltwise::linear(1, -1), row_sums(program, is_peak));
  const View rest = combined(program, Algorithm::binary_add, row_sums(program, others), further_peaks);
  binary(program, Algorithm::binary_sub, shifted, logarithm_of_one_plus(program, rest), to);
}

void log_sum_exp(Program& program, const View& rows, const View& column) {
  const View shift = shift_of(program, rows);
  const View terms = combined(program, Algorithm::binary_sub, rows, shift);
  exponential(program, terms, terms);
  reduce_rows(program, Algorithm::reduction_sum, terms, column);
  logarithm(program, column, column);
  binary(program, Algorithm::binary_add, column, shift, column);
}

void reduce(Program& program, ReduceFunction function, const View& rows, const View& column) {
  switch (function) {
    case ReduceFunction::mean: return reduce_rows(program, Algorithm::reduction_mean, rows, column);
    case ReduceFunction::prod: return reduce_rows(program, Algorithm::reduction_mul, rows, column);
    case ReduceFunction::max: return reduce_to_extreme(program, true, rows, column);
    case ReduceFunction::min: return reduce_to_extreme(program, false, rows, column);
    case ReduceFunction::log_sum_exp: return log_sum_exp(program, rows, column);
    default: break;
  }
  // The norms among oneDNN's reductions have no generated code.
  View terms = rows;
  if (function == ReduceFunction::l1) terms = mapped(program, {Algorithm::eltwise_abs}, rows);
  if (function == ReduceFunction::sum_square || function == ReduceFunction::l2)
    terms = mapped(program, {Algorithm::eltwise_square}, rows);
  reduce_rows(program, Algorithm::reduction_sum, terms, column);
  if (function == ReduceFunction::l2) eltwise(program, {Algorithm::eltwise_sqrt}, column, column);
  if (function == ReduceFunction::log_sum) logarithm(program, column, column);
}

void plan_reduce(const ops::Reduce& op, const Node& node, Program& program) {
  const bool only_chooses = op.function == ReduceFunction::max || op.function == ReduceFunction::min;
  const View x = only_chooses ? program.comparable_input(0) : program.real_input(0);
  const View y = program.real_output();
  if (x.empty()) return fill(program, y, result_of_nothing(op.function, node.output().dtype));

  // Generated code reduces only the innermost axes.
  const Shape kept = op.kept_shape(node.inputs);
  Permutation reduced_last = identity_permutation(x.rank());
  std::stable_partition(reduced_last.begin(), reduced_last.end(), [&](int64_t axis) { return kept[axis] > 1; });
  const View rows = dense(program, x.transposed(reduced_last)).reshaped({y.size(), x.size() / y.size()});
  reduce(program, op.function, rows, y.reshaped({y.size(), 1}));
}

// Generated code wants the axis innermost, and is so much faster that two transposes pay.
void plan_softmax(const ops::Softmax& op, const Node&, Program& program) {
  using Kind = ops::Softmax::Function;
  if (op.function == Kind::hardmax) throw Unsupported(Why::op, "no primitive of oneDNN finds the first maximum");
  const View x = program.real_input(0);
  if (x.empty()) return;
  const size_t axis = checked_axis(op.axis, x.rank());
  const Shape around{extent_between(x.shape, 0, axis), x.shape[axis], extent_between(x.shape, axis + 1, x.rank())};
  const auto axis_last = [&](const View& view) { return view.reshaped(around).transposed({0, 2, 1}); };
  const View y = axis_last(program.real_output());
  const View result = y.is_dense() ? y : program.temporary(y.shape);

  const Shape rows{around[0] * around[2], around[1]};
  const View logits = dense(program, axis_last(x)).reshaped(rows);
  if (op.function == Kind::log_softmax) {
    log_softmax(program, logits, result.reshaped(rows));
  } else {
    const Memory source = plain(logits);
    program.add({describe<SoftmaxPrimitive>({}, inference, Algorithm::softmax_accurate, source.desc, source.desc, 1),
                 {{DNNL_ARG_SRC, source}},
                 {{DNNL_ARG_DST, plain(result.reshaped(rows))}}});
  }
  if (!y.is_dense()) copy(program, result, y);
}

}  // namespace

void add_reduce(Planners& planners) {
  planners.add(plan_reduce);
  planners.add(plan_softmax);
}

}  // namespace assay::onednn
