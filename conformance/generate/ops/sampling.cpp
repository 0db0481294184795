#include "engine/ops/sampling.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/ops/families.h"
#include "conformance/generate/windows.h"

namespace assay {
namespace {

// Each sample costs several products, so no axis is longer than this.
Shape draw_sampled_image(LayerBuilder& s, size_t rank, int64_t most_elements) {
  constexpr int64_t longest = 257;
  Shape image = s.extents(rank, most_elements);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (axis > 0 && image[axis] == 0) image[0] = 0;
    image[axis] = std::clamp<int64_t>(image[axis], axis == 0 ? 0 : 1, longest);
  }
  return image;
}

// Multiples of 1/8 fall on pixels, on ties between them and on borders.
Samples draw_eighths(LayerBuilder& s, const Shape& shape, double low, double high) {
  Samples samples = s.draft.sample({s.dtype, shape}, Values::uniform(low, high));
  for (Tensor& tensor : samples) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, std::round(tensor.real(i) * 8) / 8);
  }
  return samples;
}

Samples draw_coordinates(LayerBuilder& s, const Shape& shape, double low, double high) {
  return s.draw.percent(35) ? draw_eighths(s, shape, low, high)
                            : s.draft.sample({s.dtype, shape}, Values::uniform(low, high));
}

void grid_sample(LayerBuilder& s) {
  ops::GridSample op;
  op.mode = static_cast<ops::GridSample::Mode>(s.draw.weighted({45, 30, 25}));
  op.padding = static_cast<ops::GridSample::Padding>(s.draw.between(0, 2));
  op.align_corners = s.draw.percent(45);
  const size_t rank = s.draw.percent(75) ? 4 : s.draw.one_of({3, 5, 5});
  const OutputSlot x = s.data(draw_sampled_image(s, rank, 2048), s.numbers());
  const Shape image = s.shape(x);
  const int64_t most_points = std::max<int64_t>(4, 1500 / std::max<int64_t>(1, image[0] * image[1]));
  Shape grid = draw_extents(s.draw, s.size == SizeClass::tiny ? s.size : SizeClass::vector, rank - 2, most_points);
  grid.insert(grid.begin(), image[0]);
  grid.push_back(std::ssize(image) - 2);
  // Far outside, a position is reflected several times.
  const double reach = s.draw.one_of({1.0, 1.3, 1.3, op.padding == ops::GridSample::Padding::zeros ? 1.6 : 6.0});
  s.emit(op, {x, s.parameter(draw_coordinates(s, grid, -reach, reach))});
}

void roi_align(LayerBuilder& s) {
  ops::RoiAlign op;
  op.mode = s.draw.percent(70) ? ops::RoiAlign::Mode::average : ops::RoiAlign::Mode::max;
  if (s.draw.percent(40)) op.coordinates = ops::RoiAlign::Coordinates::output_half_pixel;
  op.output_height = s.draw.one_of({1, 2, 3, 7});
  op.output_width = s.draw.one_of({1, 2, 3, 9});
  op.sampling_ratio = s.draw.one_of({0, 0, 1, 2, 2, 3});
  op.spatial_scale = s.draw.one_of({1.0F, 1.0F, 0.5F, 0.0625F, 0.3F});
  Shape proposal = draw_sampled_image(s, 4, 2048);
  const int64_t count = proposal[0] == 0 ? 0 : s.draw.between(1, proposal[1] > 16 ? 1 : 4);
  proposal[0] = std::max<int64_t>(proposal[0], 1);
  const OutputSlot x = s.data(proposal, s.numbers());
  const Shape image = s.shape(x);

  // Some regions reach past the image, and some are smaller than a pixel.
  const double margin = s.draw.percent(35) ? 0.25 : 0;
  Samples rois = draw_coordinates(s, {count, 4}, -margin, 1 + margin);
  for (Tensor& tensor : rois) {
    for (int64_t i = 0; i < 2 * count; ++i) {
      const int64_t first = i / 2 * 4 + i % 2;
      const double scale = static_cast<double>(image[3 - i % 2]) / op.spatial_scale;
      const auto [from, to] = std::minmax({tensor.real(first), tensor.real(first + 2)});
      tensor.set_real(first, from * scale);
      tensor.set_real(first + 2, to * scale);
    }
  }
  s.emit(op, {x, s.parameter(rois), s.parameter({DType::i64, {count}}, Values::whole(0, image[0] - 1))});
}

void deform_conv(LayerBuilder& s) {
  Shape proposal = draw_sampled_image(s, s.draw.percent(85) ? 4 : s.draw.one_of({3, 5}), 300);
  if (proposal[1] < 4) proposal[1] *= s.draw.between(1, 3);
  const OutputSlot x = s.data(proposal, Values::normal());
  const Shape image = s.shape(x);
  ops::Conv conv;
  Shape filter;
  do {
    conv = {};
    filter = draw_filter(s, {image, s.draw.between(1, 5), s.draw.percent(40)}, conv);
  } while (conv.window.auto_pad != ops::Window::AutoPad::not_set || extent_between(filter, 2, filter.size()) > 16);
  const ops::DeformConv op{conv.window, conv.group, s.draw.percent(50) ? s.draw.divisor_of(image[1]) : 1};

  const double depth = static_cast<double>(extent_between(filter, 1, filter.size()));
  const OutputSlot weights = s.parameter(filter, Values::normal(1 / std::sqrt(depth)));
  Shape mask = conv.infer(Operands({Operand{{s.dtype, image}}, Operand{{s.dtype, filter}}}))[0].shape;
  mask[1] = op.offset_group * extent_between(filter, 2, filter.size());
  Shape offsets = mask;
  offsets[1] *= std::ssize(image) - 2;
  const double reach = s.draw.one_of({0.5, 1.5, 1.5, 4.0});
  s.emit(op, {x, weights, s.parameter(draw_coordinates(s, offsets, -reach, reach)),
              s.draw.percent(50) ? s.parameter(Shape{filter[0]}, Values::normal()) : OutputSlot{},
              s.draw.percent(50) ? s.parameter(mask, Values::uniform(0, 1)) : OutputSlot{}});
}

}  // namespace

Generators sampling_generators() {
  return {{.op = "GridSample",
           .add_layer = grid_sample,
           .dtypes = dtypes::floats,
           .default_cases = 90,
           .fills_graphs = false},
          {.op = "RoiAlign", .add_layer = roi_align, .default_cases = 50, .fills_graphs = false},
          {.op = "DeformConv", .add_layer = deform_conv, .default_cases = 50, .fills_graphs = false}};
}

}  // namespace assay
