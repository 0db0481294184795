#include "engine/ops/fold.h"

#include <algorithm>
#include <utility>

#include "conformance/generate/ops/families.h"
#include "conformance/generate/windows.h"

namespace assay {
namespace {

ops::Window draw_window_with_pads(LayerBuilder& s, const Shape& image, bool reads_input) {
  for (;;) {
    ops::Window window = draw_window(s, image, reads_input);
    if (window.auto_pad == ops::Window::AutoPad::not_set) return window;
  }
}

void col2im(LayerBuilder& s) {
  Shape image = draw_image(s, 512);
  if (image.size() == 3) image.push_back(s.draw.between(1, 3));  // ONNX asks for two spatial axes at least.
  ops::Col2Im op{draw_window_with_pads(s, image, false)};
  const Ints block = std::exchange(op.window.kernel_shape, {});
  const int64_t windows = element_count(ops::windowed_shape(1, 1, op.window.resolve(image, block, false)));
  const int64_t terms = element_count(block);
  const Values values = is_float(s.dtype) ? s.numbers() : Values::small_terms(terms, 60);
  s.emit(op, {s.draft.feed(s.draft.sample({s.dtype, {image[0], image[1] * terms, windows}}, values)),
              s.setting(Ints(image.begin() + 2, image.end())), s.setting(block)});
}

// Distinct places in each channel, as pooling without overlap gives them.
Samples draw_unpool_indices(LayerBuilder& s, const Shape& pooled, const Shape& image) {
  Samples indices = s.draft.sample({DType::i64, pooled}, Values::whole(0, 1 << 20));
  const int64_t count = extent_between(pooled, 2, pooled.size());
  const int64_t pixels = extent_between(image, 2, image.size());
  for (Tensor& tensor : indices) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t first = i % count * pixels / count;
      const int64_t room = std::max<int64_t>(1, (i % count + 1) * pixels / count - first);
      tensor.set_integer(i, i / count * pixels + first + tensor.integer(i) % room);
    }
  }
  return indices;
}

void max_unpool(LayerBuilder& s) {
  const OutputSlot x = s.data(draw_image(s, 1024), s.bits());
  const Shape pooled = s.shape(x);
  const size_t count = pooled.size() - 2;
  const bool is_strided = s.draw.percent(75);
  const bool is_padded = s.draw.percent(35);
  const bool has_output_shape = s.draw.percent(40);
  ops::MaxUnpool op;
  op.window.pads.resize(is_padded ? 2 * count : 0);
  Shape image = pooled;
  for (size_t i = 0; i < count; ++i) {
    const int64_t kernel = s.draw.between(1, s.size == SizeClass::huge ? 1 : 3);
    const int64_t stride = is_strided ? s.draw.between(1, kernel) : 1;
    op.window.kernel_shape.push_back(kernel);
    if (is_strided) op.window.strides.push_back(stride);
    int64_t& extent = image[2 + i] = (pooled[2 + i] - 1) * stride + kernel;
    if (is_padded) {
      extent -= op.window.pads[i] = s.draw.between(0, kernel / 2);
      extent -= op.window.pads[count + i] = s.draw.between(0, (kernel - 1) / 2);
    }
    if (has_output_shape) extent += s.draw.between(0, stride - 1);
  }
  s.emit(op,
         {x, s.parameter(draw_unpool_indices(s, pooled, image)), has_output_shape ? s.setting(image) : OutputSlot{}});
}

}  // namespace

Generators fold_generators() {
  return {{.op = "Col2Im", .add_layer = col2im, .dtypes = dtypes::numbers, .default_cases = 50, .fills_graphs = false},
          {.op = "MaxUnpool", .add_layer = max_unpool, .default_cases = 50, .fills_graphs = false}};
}

}  // namespace assay
