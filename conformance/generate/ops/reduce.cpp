#include "engine/ops/reduce.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/domains.h"
#include "conformance/generate/ops/families.h"
#include "conformance/generate/products.h"
#include "engine/ops/softmax.h"

namespace assay {
namespace {

using ReduceFunction = ops::Reduce::Function;

// Without the shift by the maximum, exp overflows past 89 and vanishes below -104.
Values logits(LayerBuilder& s) {
  const std::array styles{Values::normal(2), Values::normal(60), Values::normal(2, 120), Values::normal(2, -130)};
  return styles.at(s.is_in_graph() ? 0 : s.draw.weighted({60, 16, 12, 12}));
}

// Often with ties.
Values ranked_values(LayerBuilder& s) {
  if (!s.is_in_graph() && s.draw.percent(40)) return Values::halves(2);
  return is_float(s.dtype) ? s.numbers() : Values::anything();
}

// No result of `count` of them overflows, in any order.
Values integer_terms(LayerBuilder& s, ReduceFunction function, int64_t count) {
  const auto most = static_cast<double>(highest_integer(s.dtype)) / 1.01;
  const auto terms = static_cast<double>(std::max<int64_t>(count, 1));
  if (function == ReduceFunction::prod) {
    const auto bound = static_cast<int64_t>(std::pow(most, 1 / terms));
    if (bound > 1) return Values::whole(-bound, bound);
    return is_signed_integer(s.dtype) ? Values::signs() : Values::whole(1, 1);
  }
  const auto widest =
      static_cast<int64_t>(function == ReduceFunction::sum_square ? std::sqrt(most / terms) : most / terms);
  const int64_t bound = s.draw.percent(50) ? 9 : widest;
  return Values::whole(-bound, bound);
}

Values draw_values(LayerBuilder& s, ReduceFunction function, const Shape& shape) {
  const int64_t count = element_count(shape);
  if (function == ReduceFunction::max || function == ReduceFunction::min) return ranked_values(s);
  if (!is_float(s.dtype)) return integer_terms(s, function, count);
  if (function == ReduceFunction::log_sum_exp) return logits(s);
  if (size_of(s.dtype) == 2 && function != ReduceFunction::prod && !s.is_in_graph() && s.draw.percent(35)) {
    const int64_t longest = shape.empty() ? 1 : std::ranges::max(shape);
    // A mean may scale each term first, and squares grow. Then only a few terms leave a narrow budget.
    const bool is_plain_sum = function == ReduceFunction::sum || function == ReduceFunction::l1;
    return is_plain_sum ? exact_16_bit_terms(s.dtype, longest)
                        : Values::small_terms(longest, s.dtype == DType::f16 ? 40 : 14);
  }
  const bool multiplies = function == ReduceFunction::prod || function == ReduceFunction::sum_square;
  if (function != ReduceFunction::l2)
    s.overflow_sizes = overflow_sizes(multiplies ? Growth::product : Growth::sum, s.dtype);
  if (function != ReduceFunction::prod) return s.numbers();
  const auto terms = static_cast<double>(count + 1);
  const double most = std::exp(std::min({1.0, 4 / std::sqrt(terms), 100 / terms}));
  return Values::magnitudes(1 / most, most);
}

void reduce(LayerBuilder& s, ops::Reduce op) {
  const Shape proposal = s.extents(s.rank(0, 6));
  const OutputSlot data = op.function == ReduceFunction::log_sum
                              ? data_in(Domain::positive, s, proposal)
                              : s.data(proposal, draw_values(s, op.function, proposal));
  const Shape& shape = s.shape(data);
  op.keep_dims = s.draw.percent(55);
  op.noop_with_empty_axes = s.draw.percent(20);

  Ints axes;
  if (!shape.empty() && s.draw.percent(85)) {
    const size_t count = s.draw.percent(55) ? 1 : 1 + s.draw.index(shape.size());
    axes = s.draw.axes(shape.size(), count);
  }
  if (op.function == ReduceFunction::mean && element_count(shape) == 0) {
    // The mean of nothing is undefined.
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 0; });
    op.noop_with_empty_axes = op.noop_with_empty_axes || axes.empty();
  }
  const bool has_axes = !axes.empty() || s.draw.percent(40);
  s.emit(op, {data, has_axes ? s.setting(s.draw.spelling_of(axes, shape.size())) : OutputSlot{}});
}

void arg_extreme(LayerBuilder& s, ops::ArgExtreme op) {
  Shape proposal = s.extents(s.rank(1, 5));
  op.axis = s.draw.axis(proposal.size());
  int64_t& extent = proposal[checked_axis(op.axis, proposal.size())];
  extent = std::max<int64_t>(extent, 1);
  op.keep_dims = s.draw.percent(55);
  op.select_last_index = s.draw.percent(40);
  s.emit(op, {s.data(proposal, ranked_values(s))});
}

void top_k(LayerBuilder& s) {
  Shape proposal = s.extents(s.rank(1, 5));
  const ops::TopK op{s.draw.percent(30) ? -1 : s.draw.axis(proposal.size()), s.draw.percent(65), s.draw.percent(85)};
  // Every opset asks for a positive K, so the axis needs an element.
  const size_t axis = checked_axis(op.axis, proposal.size());
  proposal[axis] = std::max<int64_t>(proposal[axis], 1);
  const OutputSlot x = s.data(proposal, ranked_values(s));
  const int64_t extent = s.shape(x)[axis];
  // Runtimes change their algorithm with K.
  const std::array counts{int64_t{1}, s.draw.between(1, std::min<int64_t>(extent, 8)),
                          s.draw.between(1, std::min<int64_t>(extent, 300)), std::min<int64_t>(extent, 1100)};
  s.emit(op, {x, s.setting({counts.at(s.draw.weighted({20, 30, 30, 20}))})});
}

void cum_sum(LayerBuilder& s) {
  const Shape proposal = s.extents(s.rank(1, 5));
  const OutputSlot x = s.data(proposal, draw_values(s, ReduceFunction::sum, proposal));
  const DType axis_dtype = s.draw.percent(40) ? DType::i32 : DType::i64;
  const Tensor axis = Tensor::of_integers({axis_dtype, {}}, {s.draw.axis(proposal.size())});
  const ops::CumSum op{s.draw.percent(40), s.draw.percent(40)};
  s.emit(op, {x, s.draw.percent(85) ? s.draft.constant(axis) : s.draft.feed({axis, axis}, true)});
}

void cum_prod(LayerBuilder& s) {
  const Shape proposal = s.extents(s.rank(1, 5), 2048);
  const OutputSlot x = s.data(proposal, draw_values(s, ReduceFunction::prod, proposal));
  const DType axis_dtype = s.draw.percent(40) ? DType::i32 : DType::i64;
  const Tensor axis = Tensor::of_integers({axis_dtype, {}}, {s.draw.axis(proposal.size())});
  const ops::CumProd op{{s.draw.percent(40), s.draw.percent(40)}};
  s.emit(op, {x, s.draw.percent(85) ? s.draft.constant(axis) : s.draft.feed({axis, axis}, true)});
}

void softmax(LayerBuilder& s, ops::Softmax op) {
  const Values values = op.function == ops::Softmax::Function::hardmax ? ranked_values(s) : logits(s);
  const OutputSlot x = s.data(s.extents(s.rank(1, 5)), values);
  if (s.draw.percent(75)) op.axis = s.draw.axis(s.shape(x).size());
  s.emit(op, {x});
}

}  // namespace

Generators reduce_generators() {
  Generators all;
  add_family(all, reduce, 150);
  for (Generator& generator : all) {
    // Roots and logarithms of integers are unsupported.
    if (generator.op == "ReduceL2" || generator.op.starts_with("ReduceLog")) generator.dtypes = dtypes::floats;
    // Kernels split these two by the number and the length of their rows, and few cases are large enough to show it.
    if (generator.op == "ReduceSum" || generator.op == "ReduceMean") generator.default_cases = 300;
  }
  add_family(all, arg_extreme, 100);
  add_family(all, softmax, 200);
  all.push_back({"TopK", top_k, {}, 150, true});
  all.push_back({"CumSum", cum_sum, {}, 100, true});
  all.push_back({.op = "CumProd", .add_layer = cum_prod, .default_cases = 60, .fills_graphs = false});
  return all;
}

}  // namespace assay
