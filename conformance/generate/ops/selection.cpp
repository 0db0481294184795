#include "engine/ops/selection.h"

#include <numeric>

#include "conformance/generate/ops/families.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/indexing.h"
#include "engine/ops/transpose.h"

namespace assay {
namespace {

// A sparse, an even or a dense share of the elements is not zero; now and then none, or all.
Tensor draw_with_zeros(const TensorType& type, const Values& values, Random& random) {
  constexpr std::array zero_percents{0, 10, 10, 50, 50, 50, 50, 90, 90, 100};
  const int64_t zeros = zero_percents.at(random.between(0, std::ssize(zero_percents) - 1));
  Tensor tensor = values.draw(type, random);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (random.between(0, 99) < zeros) tensor.set_real(i, is_float(type.dtype) && random.between(0, 7) == 0 ? -0.0 : 0);
  }
  return tensor;
}

Samples samples_with_zeros(LayerBuilder& s, const TensorType& type, const Values& values) {
  return {draw_with_zeros(type, values, s.draft.random()), draw_with_zeros(type, values, s.draft.random())};
}

OutputSlot add_positive_mask(LayerBuilder& s, OutputSlot data) {
  return s.draft.builder.add(ops::Compare{ops::Compare::Function::greater},
                             {data, s.draft.builder.scalar(s.dtype, 0.25)});
}

// In a graph it is x[x > 0.25], as exporters write that.
void non_zero(LayerBuilder& s) {
  s.has_varying_shape = true;
  if (!s.is_in_graph()) {
    const Shape shape = s.extents(s.draw.percent(2) ? 0 : s.rank(1, 5));
    // The whole range of floats has subnormals, on which a disagreement proves nothing.
    const Values values = is_float(s.dtype) && s.draw.percent(80) ? Values::magnitudes(1e-3, 1e3) : s.bits();
    return s.emit(ops::NonZero{}, {s.draft.feed(samples_with_zeros(s, {s.dtype, shape}, values))});
  }
  const OutputSlot data = s.data(s.extents(s.rank(1, 4)), s.bits());
  const OutputSlot coordinates = s.draft.add(ops::NonZero{}, {add_positive_mask(s, data)})[0];
  s.emit(ops::Gather{ops::Gather::Function::tuples},
         {data, s.draft.builder.add(ops::Transpose{{1, 0}}, {coordinates})});
}

void compress(LayerBuilder& s) {
  s.has_varying_shape = true;
  const OutputSlot data = s.data(s.extents(s.rank(1, 5)), s.bits());
  const Shape& shape = s.shape(data);
  ops::Compress op;
  if (s.draw.percent(70)) op.axis = s.draw.axis(shape.size());
  if (s.is_in_graph() && shape.size() == 1) return s.emit(op, {data, add_positive_mask(s, data)});
  const int64_t extent = op.axis ? shape[checked_axis(*op.axis, shape.size())] : element_count(shape);
  const int64_t length = s.draw.percent(25) ? s.draw.between(0, extent) : extent;
  s.emit(op, {data, s.parameter(samples_with_zeros(s, {DType::boolean, {length}}, Values::whole(1, 1)))});
}

// Few different values, or slices, each of which comes several times.
Tensor draw_with_repeats(const TensorType& type, const std::optional<size_t>& axis, Random& random) {
  const bool is_wide = !is_float(type.dtype) && random.between(0, 2) == 0;
  const int64_t least = is_float(type.dtype) || is_signed_integer(type.dtype) ? -9 : 0;
  const Values values = is_wide ? Values::anything() : Values::whole(least, type.dtype == DType::boolean ? 1 : 9);
  const Tensor pool = values.draw(type, random);
  const int64_t count = axis ? type.shape[*axis] : type.size();
  const int64_t inner = axis ? extent_between(type.shape, *axis + 1, type.rank()) : 1;
  Ints picks(count);
  for (int64_t& pick : picks) pick = random.between(0, count * 2 / 3);

  Tensor tensor(type);
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t slice = i / inner % count;
    std::ranges::copy(pool.element_bytes(i + (picks[slice] - slice) * inner),
                      bytes.subspan(i * size_of(type.dtype)).begin());
  }
  return tensor;
}

void unique(LayerBuilder& s) {
  s.has_varying_shape = true;
  const Shape proposal = s.extents(s.rank(1, 4));
  ops::Unique op{.sorted = s.draw.percent(60)};
  if (s.draw.percent(50)) op.axis = s.draw.axis(proposal.size());
  if (s.is_in_graph()) {
    // Whether two computed floats are equal would depend on their rounding.
    return s.emit(op, {s.draft.builder.add(ops::Cast{.to = DType::i64}, {s.data(proposal, s.bits())})});
  }
  const TensorType type{s.dtype, proposal};
  std::optional<size_t> axis;
  if (op.axis) axis = checked_axis(*op.axis, type.rank());
  s.emit(op, {s.draft.feed(
                 {draw_with_repeats(type, axis, s.draft.random()), draw_with_repeats(type, axis, s.draft.random())})});
}

// On a grid of halves, where many overlap, and some are equal or have no area. Corners come in either order.
Tensor draw_boxes(int64_t batches, int64_t count, bool is_centred, Random& random) {
  Tensor boxes({DType::f32, {batches, count, 4}});
  const int64_t reach = 3 + std::min<int64_t>(count / 2, 40);
  for (int64_t i = 0; i < 2 * batches * count; ++i) {
    const int64_t first = i / 2 * 4 + i % 2;
    const double start = static_cast<double>(random.between(-reach, reach)) / 2;
    const double size = static_cast<double>(random.between(0, 30) == 0 ? 0 : random.between(4, 12)) / 2;
    const bool is_flipped = random.between(0, 4) == 0;
    boxes.set_real(first, start);
    boxes.set_real(first + 2, is_centred ? size : is_flipped ? start - size : start + size);
  }
  return boxes;
}

// All different, since ONNX does not order equal ones. They lie between -0.25 and 1.
Tensor draw_scores(const Shape& shape, Random& random) {
  std::vector<double> scores(element_count(shape));
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    scores[i] = (static_cast<double>(i) + 0.37) / static_cast<double>(scores.size()) * 1.25 - 0.25;
    std::swap(scores[i], scores[random.between(0, i)]);
  }
  return Tensor::of_reals({DType::f32, shape}, scores);
}

void non_max_suppression(LayerBuilder& s) {
  s.has_varying_shape = true;
  Shape shape = s.extents(3, 4096);
  // Suppression takes time with the square of the boxes that are kept.
  shape[2] = std::min<int64_t>(shape[2] < 8 ? 3 * shape[2] : shape[2], 1100);
  const ops::NonMaxSuppression op{.center_point_box = s.draw.percent(35)};
  Random& random = s.draft.random();
  const auto boxes = [&] { return draw_boxes(shape[0], shape[2], op.center_point_box, random); };
  LayerBuilder::Slots inputs{s.parameter({boxes(), boxes()})};
  inputs.push_back(s.draft.feed({draw_scores(shape, random), draw_scores(shape, random)}));

  const Shape one = s.draw.percent(50) ? Shape{} : Shape{1};
  const auto add_setting = [&](int64_t percent, const Tensor& value) {
    inputs.push_back(s.draw.percent(percent) ? s.parameter({value, value}) : OutputSlot{});
  };
  const auto most = s.draw.one_of<int64_t>({0, 1, 2, 3, 3, 5, 20, 20, 200, INT32_MAX, INT64_MAX});
  add_setting(94, Tensor::of_integers({DType::i64, one}, {most}));
  // No ratio of the grid's areas comes near these.
  add_setting(85,
              Tensor::of_reals({DType::f32, one}, {s.draw.one_of({0.0, 0.10037, 0.30037, 0.50037, 0.50037, 0.70037})}));
  add_setting(60, Tensor::of_reals({DType::f32, one}, {s.draw.one_of({-1.0, 0.0, 0.05, 0.5, 0.9})}));
  s.emit(op, inputs);
}

}  // namespace

Generators selection_generators() {
  Generators all{
      {"NonZero", non_zero}, {"Compress", compress}, {"Unique", unique}, {"NonMaxSuppression", non_max_suppression}};
  for (Generator& generator : all) {
    generator.default_cases = 120;
    generator.fills_graphs = false;
  }
  return all;
}

}  // namespace assay
