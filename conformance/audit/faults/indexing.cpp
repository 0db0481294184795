// Faults in which elements are read: windows, blocks, indices, tails and thresholds.
#include <algorithm>
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/ops/join.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"
#include "engine/ops/quantized_product.h"
#include "engine/ops/reduce.h"
#include "engine/ops/resize.h"
#include "engine/ops/slice.h"
#include "engine/ops/softmax.h"
#include "engine/ops/space_batch.h"

namespace assay::audit {
namespace {

int64_t integer_attribute(const Site& site, const std::string& name) {
  return std::get<int64_t>(site.node.op.attributes(Operator::Listing::spelled).at(name));
}

// From `first` on, along one axis.
void overwrite_end(Tensor& tensor, size_t axis, int64_t first, double value) {
  for_each_index(tensor.shape(), [&](const Ints& index, int64_t position) {
    if (index[axis] >= first) tensor.set_real(position, value);
  });
}

Tensors repeat_first_item(Launch& launch) {
  Tensors outputs = launch.right();
  const int64_t item = outputs[0].size() / outputs[0].shape()[0];
  for (int64_t at = item; at < outputs[0].size(); at += item) copy_elements(outputs[0], at, outputs[0], 0, item);
  return outputs;
}

// Each axis's crop at the start is this many blocks of what it should be.
FaultyKernel cropping(int64_t blocks) {
  return [=](Launch& launch) {
    ops::BatchToSpaceNd op = launch.site.op<ops::BatchToSpaceNd>();
    for (size_t i = 0; i < op.block_shape.size(); ++i) {
      const int64_t total = op.before(i) + op.after(i);
      op.crops[2 * i] = std::min(total, op.before(i) * op.block_shape[i] * blocks);
      op.crops[2 * i + 1] = total - op.before(i);
    }
    return launch.as(op);
  };
}

Tensors use_first_block(Launch& launch) {
  const Operator& op = launch.site.node.op;
  const Ints blocks = std::get<Ints>(op.attributes().at("block_shape"));
  return launch.fitted(launch.as(with_attribute(op, "block_shape", Ints(blocks.size(), blocks[0]))));
}

FaultyKernel exchanging(const std::string& attribute, const std::string& a, const std::string& b) {
  return [=](Launch& launch) {
    const Operator& op = launch.site.node.op;
    const std::string given = std::get<std::string>(op.attributes(Operator::Listing::spelled).at(attribute));
    return launch.as(with_attribute(op, attribute, given == a ? b : given == b ? a : given));
  };
}

// A product loses the tail of its sums, and any other layer that of its output's rows.
void add_tail_faults(Faults& all, const std::string& op, int64_t lanes, bool is_below) {
  const bool is_product = op == "Conv" || op == "MatMul";
  const auto shape_at = [=](const Site& site) {
    return is_product ? site.shape() : site.graph.type({site.layer.id(), 0}).shape;
  };
  const auto axis_in = [=](const Shape& shape) { return op == "Conv" ? 1 : shape.size() - 1; };
  const auto applies = [=](const Site& site) {
    const Shape shape = shape_at(site);
    return !shape.empty() && shape[axis_in(shape)] % lanes != 0 && (shape[axis_in(shape)] < lanes) == is_below;
  };
  const auto drop_tail = [=](Tensor& tensor) {
    const size_t axis = axis_in(tensor.shape());
    overwrite_end(tensor, axis, tensor.shape()[axis] / lanes * lanes, 0);
  };
  const auto run = [=](Launch& launch) {
    if (is_product) drop_tail(launch.inputs[0]);
    Tensors outputs = launch.right();
    if (!is_product) drop_tail(outputs[0]);
    return outputs;
  };
  all.push_back({"vector-tail-wrong", op, text("{}-{}", is_below ? "below" : "above", lanes), applies, run});
}

constexpr int64_t longest_axis = 1024;

// Those that are summed or compared along, and too long.
Ints long_axes(const Site& site) {
  Ints axes{std::ssize(site.shape()) - 1};
  if (const auto* reduce = site.node.op.as<ops::Reduce>()) axes = reduce->reduced_axes(site.node.inputs);
  if (const auto* softmax = site.node.op.as<ops::Softmax>()) axes = checked_axes({softmax->axis}, site.shape().size());
  std::erase_if(axes, [&](int64_t axis) { return site.shape()[axis] <= longest_axis; });
  return axes;
}

Fault stopping_early(double neutral) {
  return {.kind = "size-threshold",
          .form = "axis",
          .applies = [](const Site& site) { return is_float(site.dtype()) && !long_axes(site).empty(); },
          .run =
              [=](Launch& launch) {
                for (const int64_t axis : long_axes(launch.site))
                  overwrite_end(launch.inputs[0], axis, longest_axis, neutral);
                return launch.right();
              },
          .needs_size = true};
}

bool has_many_rows(const Site& site) {
  return !site.shape().empty() && extent_between(site.shape(), 0, site.shape().size() - 1) >= 65536;
}

// The read lands before the data, and finds what is at its start.
Tensors clamp_negative_indices(Launch& launch) {
  Tensor& indices = launch.inputs[1];
  for (int64_t i = 0; i < indices.size(); ++i) indices.set_integer(i, std::max<int64_t>(0, indices.integer(i)));
  return launch.right();
}

Tensors stop_before_first_element(Launch& launch) {
  const Operands& inputs = launch.site.node.inputs;
  Tensor& ends = launch.inputs[ops::Slice::ends];
  for (int64_t i = 0; i < ends.size(); ++i) {
    const int64_t axis = inputs.has(ops::Slice::axes) ? inputs.integers(ops::Slice::axes)[i] : i;
    const int64_t extent = inputs.shape(0)[checked_axis(axis, inputs.rank(0))];
    if (inputs.integers(ops::Slice::steps)[i] < 0 && ends.integer(i) < -extent) ends.set_integer(i, 0);
  }
  return launch.as(ops::Slice{});
}

Tensors pad_with_raw_zeros(Launch& launch) {
  ops::QuantizedProduct op = launch.site.op<ops::QuantizedProduct>();
  const ops::WindowAxes axes = op.conv.axes(op.parts(launch.site.node.inputs).sums.inputs);
  const size_t rank = axes.size() + 2;
  Ints pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[i + 2] = axes[i].before;
    pads[rank + i + 2] = axes[i].after;
  }
  launch.inputs[0] = evaluate(ops::Pad{}, {launch.inputs[0], Tensor::list(pads)});
  op.conv.window.auto_pad = ops::Window::AutoPad::not_set;
  op.conv.window.pads.clear();
  return launch.as(op);
}

void add_semantic_faults(Faults& all) {
  const Strings blockwise{"SpaceToBatchNd", "BatchToSpaceNd"};
  plant(all, {"Conv", "MatMul", "BatchNormalization", "MaxPool", "Resize"},
        {.kind = "first-batch-only",
         .applies = [](const Site& site) { return site.node.has_output(0) && site.node.output().rank() > 2; },
         .run = repeat_first_item});
  all.push_back({"crop-misapplied", "BatchToSpaceNd", "before-expanding", has("crops"), cropping(1)});
  all.push_back({"crop-misapplied", "BatchToSpaceNd", "not-at-all", has("crops"), cropping(0)});
  plant(all, blockwise, {.kind = "block-axes-confused", .run = use_first_block});
  plant(all, blockwise,
        {.kind = "rank-assumed-four",
         .applies = [](const Site& site) { return site.shape().size() != 4; },
         .run = [](Launch& launch) { return launch.fitted({launch.inputs[0]}); }});
  const auto is_quantized = [](const Site& site) { return site.dtype() == DType::i8 || site.dtype() == DType::u8; };
  all.push_back({"pad-fill-wrong", "SpaceToBatchNd", "", is_quantized, ignoring({"pad_value"})});
  all.push_back({"pad-fill-wrong", "Pad", "", is_quantized, ignoring({"constant_value"})});
  plant(
      all, {"Conv", "ConvTranspose", "MaxPool", "AveragePool"},
      {.kind = "same-pad-side", .applies = has("auto_pad"), .run = exchanging("auto_pad", "SAME_UPPER", "SAME_LOWER")});
  plant(all, {"ConvInteger", "QLinearConv"}, {.kind = "int8-border-wrong", .run = pad_with_raw_zeros});
}

void add_index_faults(Faults& all) {
  const Strings indexed{"Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"};
  for (const bool is_constant : {true, false}) {
    plant(all, indexed,
          {.kind = "negative-index-raw",
           .form = is_constant ? "constant" : "run-time",
           .applies = [=](const Site& site) { return site.node.inputs.is_constant(1) == is_constant; },
           .run = clamp_negative_indices});
  }
  const auto has_negative_axis = [](const Site& site) { return integer_attribute(site, "axis") < 0; };
  plant(all, {"Gather", "Concat", "Split", "ArgMax", "Softmax"},
        {"negative-index-raw", "", "axis", has_negative_axis, [](Launch& launch) {
           return launch.fitted(launch.as(with_attribute(launch.site.node.op, "axis", int64_t{0})));
         }});
  all.push_back({"slice-reverse-bounds", "Slice", "", has("steps"), stop_before_first_element});
  all.push_back(
      {"resize-tie", "Resize", "", nullptr, exchanging("nearest_mode", "round_prefer_floor", "round_prefer_ceil")});
  all.push_back(
      {.kind = "negative-axis-short",
       .op = "Stack",
       .applies = has_negative_axis,
       .run = [](Launch& launch) { return launch.as(ops::Stack{integer_attribute(launch.site, "axis") - 1}); },
       .family = Family::trap});
}

}  // namespace

void add_indexing_faults(Faults& all) {
  add_semantic_faults(all);
  add_index_faults(all);
  for (const char* op : {"Conv", "MatMul", "Concat", "Add", "Sigmoid"}) {
    add_tail_faults(all, op, 4, true);
    for (const int64_t lanes : {4, 8, 16}) add_tail_faults(all, op, lanes, false);
  }
  plant(all, {"ReduceSum", "ReduceMean", "MatMul"}, stopping_early(0));
  plant(all, {"Softmax", "ReduceMax"}, stopping_early(-INFINITY));
  plant(all, {"Softmax", "ReduceSum", "MatMul"},
        {.kind = "size-threshold",
         .form = "rows",
         .applies = has_many_rows,
         .run = [](Launch&) -> Tensors { throw DeviceError("the grid has too many rows"); },
         .needs_size = true});
}

}  // namespace assay::audit
