#include "engine/ops/loss.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

void loss(ops::Loss op, LayerBuilder& s) {
  Shape proposal = s.extents(s.rank(2, 5), 4096);
  if (proposal[1] == 0) std::swap(proposal[0], proposal[1]);
  const OutputSlot scores = s.data(proposal, Values::normal(s.is_in_graph() || s.draw.percent(80) ? 2 : 60));
  Shape items = s.shape(scores);
  const int64_t classes = items[1];
  items.erase(items.begin() + 1);

  op.reduction = static_cast<ops::Loss::Reduction>(s.draw.between(0, 2));
  // The ignored label is one of the classes, or lies just beyond them.
  if (s.draw.percent(50)) op.ignore_index = s.draw.between(-1, classes);
  const int64_t ignored = op.ignore_index.value_or(0);
  const Values labels = Values::whole(std::min<int64_t>(ignored, 0), std::max(ignored, classes - 1));
  const DType label_dtype = s.draw.percent(75) ? DType::i64 : DType::i32;
  s.emit(op, {scores, s.parameter(TensorType{label_dtype, items}, labels),
              s.draw.percent(50) ? s.parameter(Shape{classes}, Values::uniform(0.2, 2)) : OutputSlot{}});
}

}  // namespace

Generators loss_generators() {
  Generators all;
  for (const ops::Loss& op : ops::Loss::family()) {
    all.push_back({.op = op.schema().name, .add_layer = [op](LayerBuilder& s) { loss(op, s); }, .default_cases = 60});
  }
  return all;
}

}  // namespace assay
