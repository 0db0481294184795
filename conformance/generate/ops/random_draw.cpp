#include "engine/ops/random_draw.h"

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

// Only some thousands of draws say much of their distribution.
Shape draw_sample_shape(LayerBuilder& s) {
  Shape shape = s.extents(s.rank(1, 4), 4096);
  const int64_t count = element_count(shape);
  if (count > 0 && s.draw.percent(70)) shape[0] *= ceil_div(3000, count);
  return shape;
}

void multinomial(LayerBuilder& s, ops::RandomDraw op) {
  const Shape shape{s.size == SizeClass::empty ? 0 : s.draw.between(1, 3), s.draw.one_of({1, 2, 5, 17, 100})};
  op.sample_size = s.draw.one_of({1, 9, 1001, 2001});
  if (s.draw.percent(50)) op.dtype = onnx_code(s.draw.one_of({DType::i32, DType::i64}));
  // A large mean overflows an exponential that is not shifted.
  s.emit(op, {s.draft.feed(s.draft.sample({s.dtype, shape}, Values::normal(2, s.draw.percent(25) ? 100 : 0)))});
}

void bernoulli(LayerBuilder& s, ops::RandomDraw op) {
  if (s.draw.percent(50)) op.dtype = onnx_code(s.draw.one_of(dtypes::all.members()));
  const Values probabilities = s.draw.percent(25) ? Values::whole(0, 1) : Values::uniform(0, 1);
  s.emit(op, {s.draft.feed(s.draft.sample({s.dtype, draw_sample_shape(s)}, probabilities))});
}

void continuous_draw(LayerBuilder& s, ops::RandomDraw op) {
  if (s.draw.percent(60)) (op.is_normal() ? op.mean : op.low) = s.draw.one_of({-20.0F, -3.0F, -1.5F});
  if (s.draw.percent(60)) (op.is_normal() ? op.scale : op.high) = s.draw.one_of({0.25F, 4.0F, 30.0F});
  const Shape shape = draw_sample_shape(s);
  if (op.has_input()) {
    if (!is_float(s.dtype) || s.draw.percent(35)) op.dtype = onnx_code(s.draw.one_of(dtypes::floats.members()));
    return s.emit(op, {s.data(shape, s.bits())});
  }
  op.shape = shape;
  if (s.dtype != DType::f32 || s.draw.percent(50)) op.dtype = onnx_code(s.dtype);
  s.emit(op, {});
}

void random_draw(LayerBuilder& s, ops::RandomDraw op) {
  if (s.draw.percent(50)) op.seed = s.draw.one_of({0.0F, 1.0F, 42.5F});
  const bool is_bernoulli = op.function == ops::RandomDraw::Function::bernoulli;
  (!op.is_discrete() ? continuous_draw : is_bernoulli ? bernoulli : multinomial)(s, op);
}

}  // namespace

Generators random_draw_generators() {
  Generators all;
  for (const ops::RandomDraw& op : ops::RandomDraw::family()) {
    all.push_back({.op = op.schema().name,
                   .add_layer = [op](LayerBuilder& s) { random_draw(s, op); },
                   .dtypes = op.has_input() && !op.is_discrete() ? dtypes::floats | DTypeSet{DType::i64, DType::boolean}
                                                                 : dtypes::floats,
                   .default_cases = 25,
                   .fills_graphs = false});
  }
  return all;
}

}  // namespace assay
