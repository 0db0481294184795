#include "engine/ops/pool.h"

#include <algorithm>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/convolution.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"
#include "backends/onednn/primitives/rows.h"

namespace assay::onednn {
namespace {

// Both views are channels first.
void pool(Program& program, Algorithm algorithm, const ops::WindowAxes& axes, const View& from, const View& to) {
  if (to.empty()) return;
  const WindowLists window(axes);
  const Memory source = plain(from);
  const Memory target = plain(to);
  program.add({describe<Pooling>({}, inference, algorithm, source.desc, target.desc, window.strides, window.kernel,
                                 window.gaps, window.before, window.after),
               {{DNNL_ARG_SRC, source}},
               {{DNNL_ARG_DST, target}}});
}

void plan_max_pool(const ops::MaxPool& op, const Node& node, Program& program) {
  if (node.has_output(ops::MaxPool::indices)) {
    throw Unsupported(Why::attribute, "oneDNN keeps the places of maxima in a private format, so there are no Indices");
  }
  const View x = program.comparable_input(0);
  extreme_with_infinities(program, true, x, program.real_output(), [&](const View& from, const View& to) {
    pool(program, Algorithm::pooling_max, op.axes(node.inputs), from.as_channels_first(op.data_layout),
         to.as_channels_first(op.data_layout));
  });
}

// How many taps of a window count towards its divisor.
int64_t counted_taps(const ops::WindowAxis& axis, int64_t window, bool counts_padding) {
  const int64_t start = window * axis.stride - axis.before;
  const int64_t first = counts_padding ? -axis.before : 0;
  const int64_t end = axis.input + (counts_padding ? axis.after : 0);
  return std::min(ceil_div(end - start, axis.dilation), axis.kernel) -
         std::max<int64_t>(ceil_div(first - start, axis.dilation), 0);
}

// oneDNN divides by all taps or by those on the input, and takes the latter only for modest padding and dilation.
std::optional<Algorithm> averaging_algorithm(const ops::WindowAxes& axes, bool counts_padding) {
  bool all_taps_count = true;
  bool input_taps_count = true;
  for (const ops::WindowAxis& axis : axes) {
    for (const int64_t window : {int64_t{0}, axis.output - 1}) {
      const int64_t counted = counted_taps(axis, window, counts_padding);
      all_taps_count &= counted == axis.kernel;
      input_taps_count &= counted == counted_taps(axis, window, false);
    }
    input_taps_count &=
        std::max(axis.before, axis.after) < axis.span() && (axis.kernel == 1 || axis.dilation <= axis.input);
  }
  if (all_taps_count) return Algorithm::pooling_avg_include_padding;
  if (input_taps_count) return Algorithm::pooling_avg_exclude_padding;
  return std::nullopt;
}

// Rescaling one of oneDNN's averages would round where the true sum is exact, so this convolves with ones.
void sum_windows(Program& program, const ops::WindowAxes& axes, Layout layout, const View& x, const View& y) {
  const int64_t channels = to_channels_first(x.shape, layout)[1];
  Shape filter{channels, 1};
  for (const ops::WindowAxis& axis : axes) filter.push_back(axis.kernel);
  const View ones = program.temporary(from_channels_first(filter, layout));
  fill(program, ones, 1);
  convolve(program, {.image = x, .weights = ones, .layout = layout, .groups = channels, .axes = axes}, y);
}

void average_by_sums(Program& program, const ops::AveragePool& op, const ops::WindowAxes& axes, const View& x,
                     const View& y) {
  sum_windows(program, axes, op.data_layout, x, y);
  const Shape windows = ops::windowed_shape(1, 1, axes);
  Tensor divisors({DType::f32, from_channels_first(windows, op.data_layout)});
  for_each_index(windows, [&](const Ints& index, int64_t position) {
    int64_t taps = 1;
    for (size_t i = 0; i < axes.size(); ++i) taps *= counted_taps(axes[i], index[i + 2], op.count_include_pad);
    divisors.set_real(position, static_cast<double>(taps));
  });
  binary(program, Algorithm::binary_div, y, program.literal(divisors), y);
}

void plan_average_pool(const ops::AveragePool& op, const Node& node, Program& program) {
  const View x = program.real_input(0);
  const View y = program.real_output();
  if (y.empty()) return;
  const ops::WindowAxes axes = op.axes(node.inputs);
  const std::optional<Algorithm> algorithm = averaging_algorithm(axes, op.count_include_pad);
  if (!algorithm) return average_by_sums(program, op, axes, x, y);
  pool(program, *algorithm, axes, x.as_channels_first(op.data_layout), y.as_channels_first(op.data_layout));
}

// The pixels go on the first spatial axis, since generated code unrolls the last.
void plan_global_average_pool(const ops::GlobalAveragePool& op, const Node&, Program& program) {
  const View x = program.real_input(0).as_pixel_column(op.data_layout);
  const auto whole = [](int64_t extent) {
    return ops::WindowAxis{.input = extent, .output = 1, .kernel = extent, .stride = 1, .dilation = 1};
  };
  pool(program, Algorithm::pooling_avg_include_padding, {whole(x.shape[2]), whole(1)}, x,
       program.real_output().as_pixel_column(op.data_layout));
}

void plan_lp_pool(const ops::LpPool& op, const Node& node, Program& program) {
  const View x = program.real_input(0);
  const View y = program.real_output();
  if (y.empty()) return;
  sum_windows(program, op.axes(node.inputs), op.data_layout, norm_terms(program, x, op.p), y);
  norm_root(program, y, op.p, y);
}

void plan_global_pool(const ops::GlobalPool& op, const Node&, Program& program) {
  const View x = program.real_input(0);
  const View y = program.real_output();
  if (y.empty()) return;
  if (op.function == ops::GlobalPool::Function::max) {
    return extreme_with_infinities(program, true, x, y, [&](const View& from, const View& to) {
      reduce(program, Algorithm::reduction_max, from, to);
    });
  }
  reduce(program, Algorithm::reduction_sum, norm_terms(program, x, op.p), y);
  norm_root(program, y, op.p, y);
}

}  // namespace

void add_pool(Planners& planners) {
  planners.add(plan_max_pool);
  planners.add(plan_average_pool);
  planners.add(plan_lp_pool);
  planners.add(plan_global_pool);
  planners.add(plan_global_average_pool);
}

}  // namespace assay::onednn
