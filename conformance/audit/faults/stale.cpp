// Faults of a prepared model that meets another shape. None shows while the shapes stay the same.
#include <algorithm>

#include "conformance/audit/faults/families.h"
#include "engine/ops/catalog.h"
#include "engine/ops/from_shape.h"

namespace assay::audit {
namespace {

using OutputFault = Tensor (*)(const Tensor& right, const Tensors& earlier);

// For a fault that spoils each output by what that output was in the earlier runs.
FaultyRun in_each_output(OutputFault spoil) {
  return [spoil](const ModelRun& run) {
    Tensors outputs = run.right;
    for (size_t i = 0; i < outputs.size() && !run.earlier.empty(); ++i) {
      Tensors earlier;
      for (const ModelRun::Past& past : run.earlier) earlier.push_back(past.outputs[i]);
      outputs[i] = spoil(outputs[i], earlier);
    }
    return outputs;
  };
}

Tensor keep_first_shape(const Tensor& right, const Tensors& earlier) { return fitted(right, earlier[0].type()); }

Tensor compute_only_first_size(const Tensor& right, const Tensors& earlier) {
  return fitted(fitted(right, earlier[0].type()), right.type());
}

Tensor never_shrink(const Tensor& right, const Tensors& earlier) {
  return right.size() < earlier.back().size() ? fitted(right, earlier.back().type()) : right;
}

Tensor skip_when_empty(const Tensor& right, const Tensors& earlier) {
  return right.size() == 0 ? earlier.back() : right;
}

Tensor stay_empty(const Tensor& right, const Tensors& earlier) {
  return earlier.back().size() == 0 ? Tensor(right.type()) : right;
}

// A plan that was cached for a shape points into a buffer that a larger shape has since replaced.
Tensor use_freed_plan(const Tensor& right, const Tensors& earlier) {
  const auto planned = std::ranges::find(earlier, right.type(), &Tensor::type);
  const bool has_grown =
      std::any_of(planned, earlier.end(), [&](const Tensor& later) { return later.size() > right.size(); });
  return has_grown ? Tensor(right.type()) : right;
}

// An axis that was 1 in the first run is taken to be broadcast ever after.
Tensors keep_broadcast(const ModelRun& run) {
  Tensors inputs = run.inputs;
  for (size_t i = 0; i < inputs.size() && !run.earlier.empty(); ++i) {
    const Shape& first = run.earlier[0].inputs[i].shape();
    const Tensor given = inputs[i];
    if (first.size() != given.shape().size()) continue;
    Ints strides = row_major_strides(given.shape());
    for (size_t axis = 0; axis < first.size(); ++axis) strides[axis] *= first[axis] == 1 ? 0 : 1;
    for_each_index(given.shape(), [&](const Ints& index, int64_t position) {
      copy_elements(inputs[i], position, given, offset_of(index, strides));
    });
  }
  return run.run(run.model, inputs);
}

// A cache of plans is keyed by the number of elements, so [2,3] runs with the strides of [3,2].
Tensors key_plans_by_size(const ModelRun& run) {
  for (const ModelRun::Past& past : run.earlier) {
    if (!std::ranges::equal(past.inputs, run.inputs, {}, &Tensor::size, &Tensor::size)) continue;
    Tensors inputs = run.inputs;
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = inputs[i].reshaped(past.inputs[i].shape());
    return run.run(run.model, inputs);
  }
  return run.right;
}

Tensors fold_shapes_at_first_run(const ModelRun& run) {
  if (run.earlier.empty()) return run.right;
  Model shapes = run.model;
  shapes.outputs.clear();
  std::vector<size_t> folded;
  for (size_t i = 0; i < shapes.nodes.size(); ++i) {
    const Operator* op = find_operator(shapes.nodes[i].domain, shapes.nodes[i].op_type);
    if (op == nullptr || !ops::reads_only_type(*op)) continue;
    folded.push_back(i);
    shapes.outputs.push_back({shapes.nodes[i].outputs[0]});
  }
  if (folded.empty()) return run.right;
  const Tensors values = run.run(shapes, run.earlier[0].inputs);
  Model model = run.model;
  for (size_t i = 0; i < folded.size(); ++i) {
    Model::Node& node = model.nodes[folded[i]];
    node = {.op_type = "Constant", .outputs = node.outputs, .attributes = {{"value", values[i]}}};
  }
  return run.run(model, run.inputs);
}

}  // namespace

void add_stale_faults(Faults& all) {
  const auto add = [&](const Strings& ops, const std::string& kind, FaultyRun run) {
    plant(all, ops,
          {.kind = kind, .run_model = std::move(run), .family = Family::stale, .needs_graph = ops[0].empty()});
  };
  const Strings everyday{"Add",     "Concat",    "Conv",   "Gather",  "LayerNormalization", "LSTM", "MatMul",
                         "MaxPool", "ReduceSum", "Resize", "Softmax", "Transpose"};
  const Strings counting{"Compress", "Loop", "NonMaxSuppression", "NonZero", "Unique"};
  for (const Strings* ops : {&everyday, &counting}) {
    add(*ops, "first-shape-kept", in_each_output(keep_first_shape));
    add(*ops, "buffer-does-not-grow", in_each_output(compute_only_first_size));
    add(*ops, "output-does-not-shrink", in_each_output(never_shrink));
  }
  add(everyday, "plan-outlives-buffer", in_each_output(use_freed_plan));
  const Strings batched{"Add", "Concat", "MatMul", "NonZero", "Transpose"};
  add(batched, "empty-run-skipped", in_each_output(skip_when_empty));
  add(batched, "dead-after-empty-run", in_each_output(stay_empty));
  add({"Add", "Mul", "MatMul", "Where"}, "broadcast-kept", keep_broadcast);
  add({"Add", "ReduceSum", "Softmax", "Transpose"}, "plan-keyed-by-size", key_plans_by_size);
  add({"Shape", "Size"}, "shape-folded", fold_shapes_at_first_run);
  add({""}, "computed-shape-folded", fold_shapes_at_first_run);
}

}  // namespace assay::audit
