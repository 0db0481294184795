#include "engine/passes/expand.h"

#include <algorithm>

#include "engine/graph/packed_lstm.h"
#include "engine/graph/shaping.h"
#include "engine/op/op_table.h"
#include "engine/ops/boundary.h"
#include "engine/ops/custom.h"
#include "engine/ops/join.h"
#include "engine/ops/pad.h"
#include "engine/ops/reshape.h"
#include "engine/ops/slice.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/transpose.h"
#include "engine/passes/custom_layers.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

using Slots = GraphBuilder::Slots;

size_t first_spatial_axis(Layout layout) { return layout == Layout::channels_first ? 2 : 1; }

bool any_positive(const Ints& amounts) {
  return std::any_of(amounts.begin(), amounts.end(), [](int64_t amount) { return amount > 0; });
}

// An image with each spatial axis parted into (block, position in the block), and the transpose that brings those
// positions in front of the batch.
struct Blocking {
  Shape parted;
  Permutation to_batch;

  Blocking(const Shape& image, const Ints& block_shape, Layout layout) {
    const size_t first = first_spatial_axis(layout);
    Permutation others;
    for (size_t axis = 0; axis < image.size(); ++axis) {
      others.push_back(std::ssize(parted));
      if (axis < first || axis >= first + block_shape.size()) {
        parted.push_back(image[axis]);
        continue;
      }
      parted.push_back(image[axis] / block_shape[axis - first]);
      to_batch.push_back(std::ssize(parted));
      parted.push_back(block_shape[axis - first]);
    }
    to_batch.insert(to_batch.end(), others.begin(), others.end());
  }
};

Slots expand_space_to_batch(const ops::SpaceToBatchNd& op, GraphBuilder& builder, const Layer& layer) {
  OutputSlot image = layer.source(ops::SpaceToBatchNd::data);
  if (any_positive(op.pads)) {
    const size_t rank = builder.type(image).rank();
    Ints pads(2 * rank);
    for (size_t i = 0; i < op.block_shape.size(); ++i) {
      pads[first_spatial_axis(op.data_layout) + i] = op.before(i);
      pads[rank + first_spatial_axis(op.data_layout) + i] = op.after(i);
    }
    OutputSlot value = layer.source(ops::SpaceToBatchNd::pad_value);
    if (value && builder.type(value).rank() > 0) value = builder.add(ops::Squeeze{}, {value});
    image = builder.add(ops::Pad{}, {image, builder.list(pads), value});
  }
  const Blocking blocking(builder.shape(image), op.block_shape, op.data_layout);
  image = add_reshape(builder, image, blocking.parted);
  image = builder.add(ops::Transpose{blocking.to_batch}, {image});
  return {add_reshape(builder, image, builder.shape({layer.id(), 0}))};
}

Slots expand_batch_to_space(const ops::BatchToSpaceNd& op, GraphBuilder& builder, const Layer& layer) {
  Shape uncropped = builder.shape({layer.id(), 0});
  Ints starts(uncropped.size());
  Ints ends = uncropped;
  for (size_t i = 0; i < op.block_shape.size(); ++i) {
    const size_t axis = first_spatial_axis(op.data_layout) + i;
    starts[axis] = op.before(i);
    ends[axis] += op.before(i);
    uncropped[axis] = ends[axis] + op.after(i);
  }
  const Blocking blocking(uncropped, op.block_shape, op.data_layout);
  OutputSlot image = add_reshape(builder, layer.source(0), permuted(blocking.parted, blocking.to_batch));
  image = builder.add(ops::Transpose{inverse(blocking.to_batch)}, {image});
  image = add_reshape(builder, image, uncropped);
  if (!any_positive(op.crops)) return {image};
  return {builder.add(ops::Slice{}, {image, builder.list(starts), builder.list(ends)})};
}

Slots expand_stack(const ops::Stack& op, GraphBuilder& builder, const Layer& layer) {
  const auto axis = static_cast<int64_t>(checked_axis(op.axis, builder.type({layer.id(), 0}).rank()));
  const OutputSlot axes = builder.list({axis});
  Slots parts;
  for (const OutputSlot source : layer.sources()) parts.push_back(builder.add(ops::Unsqueeze{}, {source, axes}));
  return {add_concat(builder, parts, axis)};
}

// An LSTM of one step, since no other standard operator has all of the activations.
Slots expand_lstm_cell(const ops::LSTMCell& op, GraphBuilder& builder, const Layer& layer) {
  using Cell = ops::LSTMCell;
  const OutputSlot leading_axis = builder.list({0});
  const auto widened = [&](size_t input) {
    return layer.source(input) ? builder.add(ops::Unsqueeze{}, {layer.source(input), leading_axis}) : OutputSlot{};
  };
  const Slots outputs = add_packed_lstm(builder, ops::LSTM{.functions = op.functions},
                                        {.x = widened(Cell::x),
                                         .weights = widened(Cell::weights),
                                         .bias = widened(Cell::bias),
                                         .gate_order = op.gate_order,
                                         .initial_h = widened(Cell::h),
                                         .initial_c = widened(Cell::c)});
  return {builder.add(ops::Squeeze{}, {outputs[ops::LSTM::y_h], leading_axis}),
          builder.add(ops::Squeeze{}, {outputs[ops::LSTM::y_c], leading_axis})};
}

using Expansions = OpTable<Slots, GraphBuilder&, const Layer&>;

Expansions list_expansions() {
  Expansions table;
  table.add(expand_space_to_batch);
  table.add(expand_batch_to_space);
  table.add(expand_stack);
  table.add(expand_lstm_cell);
  return table;
}

bool can_stay(const Operator& op, const std::vector<std::string>& native_ops) {
  if (op.schema().domain == onnx_domain || op.is<ops::Input>() || op.is<ops::Output>() || op.is<ops::Custom>())
    return true;
  return std::count(native_ops.begin(), native_ops.end(), text("{}.{}", op.schema().domain, op.name())) > 0;
}

}  // namespace

bool expand_to_standard(Graph& graph, const std::vector<std::string>& native_ops) {
  static const Expansions expansions = list_expansions();
  bool changed = expand_custom_layers(graph, [&](const Layer& layer) {
    const std::string wanted = text("{}.{}", custom_domain, layer.op.name());
    return std::any_of(native_ops.begin(), native_ops.end(),
                       [&](const std::string& native) { return equal_ignoring_case(native, wanted); });
  });
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    if (can_stay(layer.op, native_ops)) continue;
    if (!expansions.has(layer.op)) {
      throw Unsupported(Why::op, text("{} has no form in standard operators", layer.op.name()));
    }
    GraphBuilder builder(graph, layer);
    replace_layer(graph, id, expansions(layer.op, builder, layer));
    changed = true;
  }
  return changed;
}

}  // namespace assay
