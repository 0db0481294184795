#include "engine/ops/signal.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

OutputSlot scalar_setting(LayerBuilder& s, int64_t value, DType dtype) {
  const Tensor scalar = Tensor::of_integers({dtype, {}}, {value});
  return s.draw.percent(85) ? s.draft.constant(scalar) : s.draft.feed({scalar, scalar}, true);
}

DType draw_length_dtype(Draw& draw) { return draw.percent(70) ? DType::i64 : DType::i32; }

// Powers of two, lengths with small factors and primes each take another algorithm. The oracle's cost is the square.
int64_t draw_transform_length(LayerBuilder& s) {
  if (s.size == SizeClass::vector) return s.draw.one_of({8, 12, 16, 17, 30, 32, 33, 64});
  return s.size == SizeClass::large || s.size == SizeClass::huge ? s.draw.one_of({127, 128, 256, 400})
                                                                 : s.draw.between(1, 7);
}

void dft(LayerBuilder& s) {
  const ops::DFT op{s.draw.percent(40), s.draw.percent(35)};
  const bool is_half = op.inverse && op.onesided;
  const int64_t length = draw_transform_length(s) + (is_half ? 1 : 0);
  const size_t rank = s.draw.one_of({2, 3, 3, 3, 4, 5});
  Shape shape = draw_extents(s.draw, s.size == SizeClass::empty ? s.size : SizeClass::tiny, rank - 2,
                             std::max<int64_t>(2, 600 / length));
  // Kernels share out many rows among threads.
  if (rank > 2 && s.size != SizeClass::tiny && s.draw.percent(50))
    shape[0] *= ceil_div(1100, length * std::max<int64_t>(element_count(shape), 1));
  const size_t axis = s.draw.percent(50) ? rank - 2 : s.draw.index(rank - 1);
  // Given a length, the signal is cut short or padded.
  const bool has_length = s.draw.percent(45) || (is_half && length % 2 == 1);
  const int64_t fitting = is_half ? length / 2 + 1 : length;
  const int64_t extent = has_length && s.draw.percent(65) ? s.draw.between((fitting + 1) / 2, fitting + 3) : fitting;
  shape.insert(shape.begin() + static_cast<int64_t>(axis), extent);
  shape.push_back(is_half || (!op.onesided && s.draw.percent(55)) ? 2 : 1);
  const bool has_axis = axis != rank - 2 || s.draw.percent(50);
  const DType length_dtype = draw_length_dtype(s.draw);
  const int64_t spelled_axis = s.draw.spelling_of(static_cast<int64_t>(axis), rank);
  s.emit(op, {s.draft.feed(s.draft.sample({s.dtype, shape}, s.numbers())),
              has_length ? scalar_setting(s, length, length_dtype) : OutputSlot{},
              has_axis ? scalar_setting(s, spelled_axis, DType::i64) : OutputSlot{}});
}

void stft(LayerBuilder& s) {
  const ops::STFT op{s.draw.percent(60)};
  const int64_t length = draw_transform_length(s);
  const bool has_window = s.draw.percent(65);
  const bool has_length = s.draw.percent(has_window ? 50 : 85);
  const int64_t step = s.draw.between(1, length + 1);
  const int64_t rest = has_window || has_length ? s.draw.between(0, (s.size == SizeClass::vector ? 25 : 5) * step) : 0;
  const int64_t batch = s.size == SizeClass::empty ? 0 : s.draw.between(1, length > 100 ? 1 : 3);
  const Shape shape{batch, length + rest, !op.onesided && s.draw.percent(50) ? 2 : 1};
  const DType length_dtype = draw_length_dtype(s.draw);
  s.emit(op, {s.draft.feed(s.draft.sample({s.dtype, shape}, s.numbers())), scalar_setting(s, step, length_dtype),
              has_window ? s.parameter(Shape{length}, Values::uniform(0, 1)) : OutputSlot{},
              has_length ? scalar_setting(s, length, length_dtype) : OutputSlot{}});
}

void mel_weight_matrix(LayerBuilder& s) {
  const int64_t length = 2 * draw_transform_length(s) + s.draw.between(0, 1);
  const int64_t bands = std::min<int64_t>(length, s.draw.one_of({1, 3, 23, 40, 80}));
  const int64_t rate = s.draw.one_of({8000, 16'000, 22'050, 44'100});
  const DType length_dtype = draw_length_dtype(s.draw);
  const auto edge = [&](double low, double high) {
    const auto half = static_cast<double>(rate) / 2;
    return s.parameter(TensorType{DType::f32, {}}, Values::uniform(low * half, high * half));
  };
  s.emit(ops::MelWeightMatrix{s.dtype},
         {scalar_setting(s, bands, length_dtype), scalar_setting(s, length, length_dtype),
          s.parameter(TensorType{length_dtype, {}}, Values::whole(rate, rate)), edge(0, s.draw.percent(50) ? 0 : 0.1),
          edge(s.draw.percent(50) ? 1 : 0.5, 1)});
}

}  // namespace

Generators signal_generators() {
  return {{.op = "DFT", .add_layer = dft, .default_cases = 70, .fills_graphs = false},
          {.op = "STFT", .add_layer = stft, .default_cases = 40, .fills_graphs = false},
          {.op = "MelWeightMatrix",
           .add_layer = mel_weight_matrix,
           .dtypes = dtypes::floats,
           .default_cases = 30,
           .fills_graphs = false}};
}

}  // namespace assay
