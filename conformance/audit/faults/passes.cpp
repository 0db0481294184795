// Faults of graph optimisers. Each is planted in the last layer of its pattern, which then computes what the
// rewritten layers would.
#include <algorithm>
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/ops/conv.h"
#include "engine/ops/normalization.h"
#include "engine/ops/pad.h"
#include "engine/ops/pool.h"
#include "engine/ops/reduce.h"
#include "engine/ops/transpose.h"
#include "engine/ops/unary.h"

namespace assay::audit {
namespace {

// What the layer that makes an input was given.
const Tensor& behind(const Launch& launch, size_t input = 0, size_t its_input = 0) {
  return launch.remains.tensors.at(launch.site.source(input).layer.source(its_input));
}

// Empty unless a Transpose makes that input.
Permutation permutation_before(const Site& site, size_t input = 0) {
  if (!site.follows("Transpose", input) || site.node.inputs.type(input).size() == 0) return {};
  return site.source(input).op<ops::Transpose>().permutation(site.shape(input).size());
}

bool is_permuted(const Site& site) { return !is_identity(permutation_before(site)); }

Permutation matrix_swap(size_t rank) {
  Permutation p = identity_permutation(rank);
  std::swap(p[rank - 1], p[rank - 2]);
  return p;
}

// Where the shapes would not fit, the pass would notice.
bool folds_blindly(const Site& site, size_t input) {
  const Permutation p = permutation_before(site, input);
  if (p.size() < 2 || p == matrix_swap(p.size())) return false;
  return site.shape(input)[p.size() - 1] == site.shape(input)[p.size() - 2];
}

Tensors fold_into_swap(Launch& launch) {
  for (const size_t input : {0, 1}) {
    if (!folds_blindly(launch.site, input)) continue;
    const Tensor& source = behind(launch, input);
    launch.inputs[input] = fitted(transposed(source, matrix_swap(source.shape().size())), launch.inputs[input].type());
  }
  return launch.right();
}

FaultyKernel composing(bool in_wrong_order) {
  return [=](Launch& launch) {
    const Permutation first = permutation_before(launch.site);
    const Permutation second = launch.site.op<ops::Transpose>().permutation(first.size());
    return launch.fitted({in_wrong_order ? transposed(behind(launch), permuted(second, first))
                                         : transposed(launch.inputs[0], permuted(first, second))});
  };
}

// The layer runs on the tensor as it was before the Transpose, so its axis is another.
Tensors keep_old_axis(Launch& launch) {
  const Operator& op = launch.site.node.op;
  const Permutation to_new = inverse(permutation_before(launch.site));
  const auto hit = [&](int64_t axis) {
    const int64_t rank = std::ssize(to_new);
    return axis >= rank || axis < -rank ? axis : to_new[checked_axis(axis, rank)];
  };
  if (!op.is<ops::Reduce>()) {
    const int64_t axis = std::get<int64_t>(op.attributes(Operator::Listing::spelled).at("axis"));
    return launch.fitted(launch.as(with_attribute(op, "axis", hit(axis))));
  }
  Ints axes = launch.site.node.inputs.integers(ops::Reduce::axes);
  std::ranges::transform(axes, axes.begin(), hit);
  if (!axes.empty()) launch.inputs[ops::Reduce::axes] = Tensor::list(axes);
  return launch.fitted(launch.as(op));
}

// The input of lower rank, if the other one comes from a Transpose or a Conv.
std::optional<size_t> narrow_operand(const Site& site) {
  for (const size_t wide : {0, 1}) {
    const size_t rank = site.shape(1 - wide).size();
    const bool is_laid_out = site.follows("Transpose", wide) || site.follows("Conv", wide);
    if (is_laid_out && rank >= 1 && rank < site.shape(wide).size()) return 1 - wide;
  }
  return std::nullopt;
}

// Its elements end up along the other operand's axes in the wrong order.
Tensors permute_narrow_operand(Launch& launch) {
  Tensor& operand = launch.inputs[narrow_operand(launch.site).value()];
  const Shape& shape = launch.site.node.output().shape;
  const Ints strides = broadcast_strides(operand.shape(), shape);
  const Permutation to_last = layout_change(Layout::channels_first, Layout::channels_last, shape.size());
  Tensor spread({operand.dtype(), shape});
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    const Ints misread = shape.size() > 2 ? permuted(index, to_last) : Ints{index[1], index[0]};
    copy_elements(spread, position, operand, offset_of(misread, strides) % operand.size());
  });
  operand = spread;
  return launch.as(launch.site.node.op);
}

bool follows_spatial_zeros(const Site& site) {
  if (!site.follows("Pad")) return false;
  const Site pad = site.source();
  const auto [before, after] = ops::Pad::amounts(pad.node.inputs);
  return pad.op<ops::Pad>().mode == ops::Pad::Mode::constant && !pad.node.inputs.has(ops::Pad::constant_value) &&
         before[0] + before[1] + after[0] + after[1] == 0 && std::ranges::min(before) >= 0 &&
         std::ranges::min(after) >= 0 && pad.graph.consumers({pad.layer.id(), 0}).size() == 1 &&
         is_float(site.dtype()) && site.node.inputs.type(0).size() > 0;
}

// The Pad's layer again, on this data and with this value.
Tensor padded_with(const Launch& launch, const Tensor& data, double value) {
  auto [pads, after] = ops::Pad::amounts(launch.site.source().node.inputs);
  pads.insert(pads.end(), after.begin(), after.end());
  return evaluate(ops::Pad{}, {data, Tensor::list(pads), Tensor::of_reals({data.dtype(), {}}, {value})});
}

Tensors overlook_zeros_in_maximum(Launch& launch) {
  launch.inputs[0] = padded_with(launch, behind(launch), -INFINITY);
  return launch.right();
}

Tensors overlook_zeros_in_average(Launch& launch) {
  Tensor y = launch.right()[0];
  const Tensor& data = behind(launch);
  launch.inputs[0] = padded_with(launch, Tensor::of_reals(data.type(), std::vector<double>(data.size(), 1)), 0);
  const Tensor share = launch.right()[0];
  for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, y.real(i) / share.real(i));
  return {y};
}

Tensors normalise_before_relu(Launch& launch) {
  launch.inputs[0] = behind(launch);
  return {evaluate(ops::Unary{ops::Unary::Function::relu}, {launch.right()[0]})};
}

Tensors leave_bias_unscaled(Launch& launch) {
  using Op = ops::BatchNormalization;
  const Tensor& bias = behind(launch, 0, ops::Conv::bias);
  Tensor& shift = launch.inputs[Op::bias];
  for (int64_t c = 0; c < shift.size(); ++c) {
    const double deviation = std::sqrt(launch.inputs[Op::variance].real(c) + launch.site.op<Op>().epsilon);
    shift.set_real(c, shift.real(c) + bias.real(c % bias.size()) * (1 - launch.inputs[Op::scale].real(c) / deviation));
  }
  return launch.right();
}

bool repeats_an_output(const Site& site) {
  return std::ranges::any_of(site.graph.consumers(site.layer.source(0)), [&](InputSlot reader) {
    return reader.layer < site.layer.id() && site.graph.layer(reader.layer).op.name() == "Output";
  });
}

bool exposes_a_fused_value(const Site& site) {
  return (site.follows("Conv") || site.follows("Gemm")) &&
         std::ranges::any_of(site.graph.consumers(site.layer.source(0)),
                             [&](InputSlot reader) { return site.graph.layer(reader.layer).op.is<ops::Unary>(); });
}

// The first input that is not constant has its own order of axes, and the constant's is taken for the result.
std::optional<size_t> first_variable_input(const Site& site) {
  for (size_t i = 0; i < site.node.inputs.size(); ++i) {
    if (!site.node.inputs.is_constant(i)) return i;
  }
  return std::nullopt;
}

bool has_constant_then_permuted(const Site& site) {
  const size_t variable = first_variable_input(site).value_or(0);
  return variable > 0 && !is_identity(permutation_before(site, variable));
}

Tensors skip_alignment(Launch& launch) {
  const size_t variable = first_variable_input(launch.site).value();
  launch.inputs[variable] = fitted(behind(launch, variable), launch.inputs[variable].type());
  return launch.right();
}

}  // namespace

void add_pass_faults(Faults& all) {
  const auto add = [&](const Strings& ops, Fault fault) {
    fault.needs_graph = true;
    plant(all, ops, std::move(fault));
  };
  add({"MatMul", "Gemm"}, {.kind = "transpose-fold-blind",
                           .applies = [](const Site& site) { return folds_blindly(site, 0) || folds_blindly(site, 1); },
                           .run = fold_into_swap});
  add({"Transpose"}, {"transpose-compose-wrong", "", "order", is_permuted, composing(true)});
  add({"Transpose"}, {"transpose-compose-wrong", "", "source", is_permuted, composing(false)});
  add({"Stack", "Concat", "Split", "ReduceSum", "Softmax"},
      {.kind = "layout-axis-unmapped", .applies = is_permuted, .run = keep_old_axis});
  add({"Add", "Mul"}, {.kind = "layout-broadcast-rank",
                       .applies = [](const Site& site) { return narrow_operand(site).has_value(); },
                       .run = permute_narrow_operand});
  add({"MaxPool"}, {.kind = "pad-pool-fusion", .applies = follows_spatial_zeros, .run = overlook_zeros_in_maximum});
  add({"AveragePool"}, {.kind = "pad-pool-fusion",
                        .applies =
                            [](const Site& site) {
                              return !site.op<ops::AveragePool>().count_include_pad && follows_spatial_zeros(site);
                            },
                        .run = overlook_zeros_in_average});
  add({"BatchNormalization"},
      {.kind = "fold-across-activation",
       .applies = [](const Site& site) { return site.follows("Relu") && site.source().follows("Conv"); },
       .run = normalise_before_relu});
  for (const std::string product : {"Conv", "Gemm"}) {
    const auto applies = [=](const Site& site) {
      return site.follows(product) && site.source().node.inputs.has(ops::Conv::bias);
    };
    add({"BatchNormalization"}, {"fold-bias-unscaled", "", product, applies, leave_bias_unscaled});
  }
  const auto lose = [](Launch& launch) { return Tensors{Tensor(launch.inputs[0].type())}; };
  add({"Output"}, {"shared-output-lost", "", "repeated", repeats_an_output, lose});
  add({"Output"}, {"shared-output-lost", "", "fused", exposes_a_fused_value, lose});
  add({"Stack"}, {.kind = "constant-sets-layout",
                  .applies = has_constant_then_permuted,
                  .run = skip_alignment,
                  .family = Family::trap});
}

}  // namespace assay::audit
