#include "engine/ops/rearrange.h"

#include <algorithm>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/ops/families.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/join.h"
#include "engine/ops/reshape.h"

namespace assay {
namespace {

void expand(LayerBuilder& s) {
  const Shape whole = s.extents(s.rank(0, 6));
  const OutputSlot data = s.data(s.is_in_graph() ? whole : draw_narrower(s.draw, whole), s.bits());
  Shape target = s.is_in_graph() ? s.shape(data) : whole;
  const Shape own = with_leading_ones(s.shape(data), target.size());
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (s.is_in_graph() && own[axis] == 1) target[axis] = s.draw.between(1, 3);
    if (own[axis] != 1 && s.draw.percent(25)) target[axis] = 1;
  }
  while (!target.empty() && target.front() == 1 && s.draw.percent(50)) target.erase(target.begin());
  if (target.size() == own.size() && s.draw.percent(25)) target.insert(target.begin(), s.draw.between(1, 3));
  s.emit(ops::Expand{}, {data, s.setting(target)});
}

void tile(LayerBuilder& s) {
  const Shape whole = s.extents(s.rank(1, 5));
  // The long extent is the data's in some cases, and the number of repeats in others.
  Shape proposal = whole;
  Ints repeats(whole.size());
  int64_t room = 8;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    if (!s.is_in_graph() && s.draw.percent(25)) {
      proposal[axis] = whole[axis] == 0 ? s.draw.between(1, 3) : s.draw.divisor_of(whole[axis]);
      repeats[axis] = whole[axis] / proposal[axis];
    } else {
      repeats[axis] = s.draw.between(1, std::min<int64_t>(3, room));
      room /= repeats[axis];
    }
  }
  const OutputSlot data = s.data(proposal, s.bits());
  s.emit(ops::Tile{}, {data, s.setting(repeats)});
}

int64_t draw_block(const LayerBuilder& s) {
  return s.size == SizeClass::huge ? 2 : 1 + static_cast<int64_t>(s.draw.weighted({8, 52, 28, 12}));
}

void depth_to_space(LayerBuilder& s) {
  int64_t block = draw_block(s);
  Shape proposal = s.extents(4, 1024);
  proposal[1] *= block * block;
  const OutputSlot data = s.data(proposal, s.bits());
  while (s.shape(data)[1] % (block * block) != 0) --block;
  s.emit(ops::DepthToSpace{block, static_cast<ops::DepthToSpace::Mode>(s.draw.index(2))}, {data});
}

void space_to_depth(LayerBuilder& s) {
  int64_t block = draw_block(s);
  Shape proposal = s.extents(4, 1024);
  proposal[2] *= block;
  proposal[3] *= block;
  const OutputSlot data = s.data(proposal, s.bits());
  while (s.shape(data)[2] % block != 0 || s.shape(data)[3] % block != 0) --block;
  using Mode = ops::SpaceToDepth::Mode;
  s.emit(ops::SpaceToDepth{block, s.takes_newest_form(30) ? Mode::channel_first : Mode::channel_last}, {data});
}

// Mostly near the main one; else anywhere from beyond one corner to beyond the other.
int64_t draw_diagonal(Draw& draw, const Shape& shape) {
  return draw.percent(60) ? draw.between(-2, 2) : draw.between(-shape.end()[-2] - 1, shape.back() + 1);
}

void trilu(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(2, 5)), s.bits());
  Samples diagonals;
  for (Tensor& k : diagonals) {
    const int64_t near = draw_diagonal(s.draw, s.shape(data));
    // A kernel that keeps only 32 bits of it finds the near diagonal.
    const int64_t far = s.draw.percent(6) ? s.draw.one_of<int64_t>({-1, 1}) * (int64_t{1} << 32) : 0;
    k = Tensor::of_integers({DType::i64, {}}, {near + far});
  }
  const ops::Trilu op{s.draw.percent(50)};
  s.emit(op, {data, s.draw.percent(75) ? s.parameter(diagonals) : OutputSlot{}});
}

void dropout(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(0, 5)), s.bits());
  const DType ratio_dtype = s.draw.percent(75) ? DType::f32 : s.draw.one_of({DType::f16, DType::f64});
  const OutputSlot ratio =
      s.draw.percent(60) ? s.parameter(TensorType{ratio_dtype, {}}, Values::uniform(0, 0.9)) : OutputSlot{};
  const Tensor no({DType::boolean, {}});
  OutputSlot training_mode;
  if (s.draw.percent(40)) training_mode = s.draw.percent(70) ? s.draft.constant(no) : s.draft.feed({no, no}, true);
  ops::Dropout op;
  if (s.draw.percent(25)) op.seed = s.draw.between(0, 99);
  s.emit(op, {data, ratio, training_mode});
}

// Adds a layer whose result is known from shapes, so that it can decide the shapes of others.
OutputSlot add_known(LayerBuilder& s, Operator op, const LayerBuilder::Slots& inputs, const Ints& result) {
  const OutputSlot slot = s.draft.builder.add(std::move(op), inputs);
  s.draft.graph.tensor(slot).value = Tensor::list(result);
  return slot;
}

// As exporters write a reshape under symbolic dimensions: the leading extents are read, and the rest merged.
void reshape_by_own_shape(LayerBuilder& s, OutputSlot data) {
  const int64_t kept = s.draw.between(0, std::ssize(s.shape(data)));
  Ints extents(s.shape(data).begin(), s.shape(data).begin() + kept);
  const OutputSlot leading = add_known(s, ops::ShapeOf{.end = kept}, {data}, extents);
  extents.push_back(-1);
  const OutputSlot target = add_known(s, ops::Concat{0}, {leading, s.draft.constant(Tensor::list({-1}))}, extents);
  s.emit(ops::Reshape{}, {data, target});
}

void shape(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(0, 6), 1024), s.bits());
  if (s.is_in_graph() && s.draw.percent(70)) return reshape_by_own_shape(s, data);
  const int64_t beyond = std::ssize(s.shape(data)) + 1;
  ops::ShapeOf op;
  if (s.draw.percent(45)) op.start = s.draw.between(-beyond, beyond);
  if (s.draw.percent(45)) op.end = s.draw.between(-beyond, beyond);
  s.emit(op, {data});
}

void size(LayerBuilder& s) { s.emit(ops::Size{}, {s.data(s.extents(s.rank(0, 6), 1024), s.bits())}); }

bool joins_data(const LayerBuilder& s) { return s.is_in_graph() && is_float(s.dtype); }

void constant_of_shape(LayerBuilder& s) {
  ops::ConstantOfShape op;
  if (s.dtype != DType::f32 || s.draw.percent(80)) op.value = s.draft.sample({s.dtype, {1}}, s.bits())[0];
  const Shape proposal = s.extents(s.rank(0, 5));
  if (!joins_data(s)) return s.emit(op, {s.draft.feed({Tensor::list(proposal), Tensor::list(proposal)}, true)});
  const OutputSlot data = s.data(proposal, s.bits());
  const OutputSlot filled = s.draft.builder.add(op, {add_known(s, ops::ShapeOf{}, {data}, s.shape(data))});
  s.emit(ops::add, {data, filled});
}

void eye_like(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(2), s.bits());
  ops::EyeLike op;
  if (s.draw.percent(70)) op.k = draw_diagonal(s.draw, s.shape(data));
  if (joins_data(s)) return s.emit(ops::add, {data, s.draft.builder.add(op, {data})});
  if (s.draw.percent(50)) op.dtype = onnx_code(s.draw.one_of(dtypes::all.members()));
  s.emit(op, {data});
}

// The limit lies clear of every step, or on one that the type holds exactly: otherwise rounding decides the count.
std::vector<double> draw_real_range(Draw& draw, int64_t count) {
  const bool is_exact = draw.percent(50);
  const double unit = is_exact ? 0.25 : 0.1;
  const double start = unit * static_cast<double>(draw.between(-20, 20));
  const double delta = unit * static_cast<double>(draw.one_of({1, 2, 3, 4, 4, 7, -1, -3, -4}));
  const double short_of_step = is_exact && draw.percent(60) ? 0 : 0.5;
  return {start, start + (static_cast<double>(count) - short_of_step) * delta, delta};
}

Ints draw_integer_range(Draw& draw, DType dtype, int64_t count) {
  const int64_t delta = draw.one_of({1, 1, 1, 2, 3, -1, -2, -3});
  // Past 2^24 and 2^53, a kernel that counts in floats goes wrong.
  const int64_t far = dtype == DType::i64 ? int64_t{1} << 54 : dtype == DType::i32 ? 1 << 25 : 0;
  const int64_t near = draw.between(-9, 9);
  const int64_t start = near + (draw.percent(15) ? far : 0);
  const int64_t short_of_step = draw.between(0, std::abs(delta) - 1);
  return {start, start + count * delta - (delta > 0 ? short_of_step : -short_of_step), delta};
}

void range(LayerBuilder& s) {
  const OutputSlot data = joins_data(s) ? s.data(s.extents(s.rank(1, 5)), s.bits()) : OutputSlot{};
  const int64_t count = data ? s.shape(data).back() : std::min(s.extents(1)[0], highest_integer(s.dtype) / 4);
  const TensorType type{s.dtype, {3}};
  const Tensor bounds = is_float(s.dtype) ? Tensor::of_reals(type, draw_real_range(s.draw, count))
                                          : Tensor::of_integers(type, draw_integer_range(s.draw, s.dtype, count));
  LayerBuilder::Slots inputs;
  for (const size_t input : {ops::Range::start, ops::Range::limit, ops::Range::delta}) {
    const Tensor scalar({s.dtype, {}}, bounds.element_bytes(static_cast<int64_t>(input)));
    const bool is_fed = input == ops::Range::limit || s.draw.percent(40);
    inputs.push_back(is_fed ? s.draft.feed({scalar, scalar}, true) : s.draft.constant(scalar));
  }
  if (!data) return s.emit(ops::Range{}, inputs);
  s.emit(ops::add, {data, s.draft.builder.add(ops::Range{}, inputs)});
}

}  // namespace

Generators rearrange_generators() {
  return {{"Expand", expand, {}, 100},
          {"Tile", tile, {}, 100},
          {"DepthToSpace", depth_to_space, {}, 100},
          {"SpaceToDepth", space_to_depth, {}, 80},
          {"Trilu", trilu, {}, 100},
          {"Dropout", dropout, {}, 60},
          {"Shape", shape, {}, 60},
          {"Size", size, {}, 40},
          {"ConstantOfShape", constant_of_shape, dtypes::all, 60},
          {"EyeLike", eye_like, {}, 60},
          // 16-bit floats take opset 27, which few runtimes read.
          {"Range", range, {DType::f32, DType::f64, DType::i16, DType::i32, DType::i64}, 80}};
}

}  // namespace assay
