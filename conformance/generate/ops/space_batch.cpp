#include "engine/ops/space_batch.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

Layout draw_layout(Draw& draw) { return draw.percent(50) ? Layout::channels_first : Layout::channels_last; }
int64_t draw_block(Draw& draw) { return 1 + static_cast<int64_t>(draw.weighted({20, 42, 25, 9, 4})); }

bool are_zero(const Ints& amounts) {
  return std::all_of(amounts.begin(), amounts.end(), [](int64_t amount) { return amount == 0; });
}

void space_to_batch(LayerBuilder& s) {
  ops::SpaceToBatchNd op{.data_layout = draw_layout(s.draw)};
  const OutputSlot data = s.data(s.extents(s.rank(3, 5), 2048), s.bits());
  const Shape image = to_channels_first(s.shape(data), op.data_layout);
  const bool is_padded = s.draw.percent(75);
  for (size_t axis = 2; axis < image.size(); ++axis) {
    const bool grows = is_padded && (s.size != SizeClass::huge || image[axis] > 1);
    const int64_t block = grows ? draw_block(s.draw) : s.draw.divisor_of(image[axis]);
    int64_t total = (block - image[axis] % block) % block;
    if (grows && s.draw.percent(30)) total += block;
    const int64_t before = s.draw.between(0, total);
    op.block_shape.push_back(block);
    op.pads.insert(op.pads.end(), {before, total - before});
  }
  if (are_zero(op.pads) && s.draw.percent(50)) op.pads.clear();
  s.emit(op, {data, s.draw.percent(40) ? s.parameter(Shape{}, s.bits()) : OutputSlot{}});
}

void batch_to_space(LayerBuilder& s) {
  ops::BatchToSpaceNd op{.data_layout = draw_layout(s.draw)};
  Shape proposal = s.extents(s.rank(3, 5), 1024);
  op.block_shape.resize(proposal.size() - 2);
  for (size_t i = 0; i < op.block_shape.size(); ++i) {
    op.block_shape[i] = s.size == SizeClass::huge && i > 0 ? 1 : draw_block(s.draw);
    proposal[0] *= op.block_shape[i];
    proposal[i + 2] = std::max<int64_t>(proposal[i + 2], 1);
  }
  const OutputSlot data = s.data(from_channels_first(proposal, op.data_layout), s.bits());

  const Shape image = to_channels_first(s.shape(data), op.data_layout);
  const bool is_cropped = s.draw.percent(70);
  int64_t batch = image[0];
  for (size_t i = 0; i < op.block_shape.size(); ++i) {
    int64_t& block = op.block_shape[i];
    if (batch % block != 0) block = s.draw.divisor_of(batch);
    batch /= block;
    const int64_t total = is_cropped ? s.draw.between(0, std::min(image[i + 2] * block - 1, 2 * block)) : 0;
    const int64_t before = s.draw.between(0, total);
    op.crops.insert(op.crops.end(), {before, total - before});
  }
  if (are_zero(op.crops) && s.draw.percent(50)) op.crops.clear();
  s.emit(op, {data});
}

}  // namespace

Generators space_batch_generators() { return {{"SpaceToBatchNd", space_to_batch}, {"BatchToSpaceNd", batch_to_space}}; }

}  // namespace assay
