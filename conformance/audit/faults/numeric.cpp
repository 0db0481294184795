// Faults of precision, range and special values.
#include <algorithm>
#include <cmath>

#include "backends/reference/kernels/normalization.h"
#include "backends/reference/kernels/rows.h"
#include "backends/reference/kernels/unary.h"
#include "conformance/audit/emulation/style.h"
#include "conformance/audit/faults/families.h"
#include "engine/ops/matmul.h"

namespace assay::audit {
namespace {

FaultyKernel in_style(const Style& style) {
  return [=](Launch& launch) {
    Style both = style;
    if (launch.grade != reports::Grade::standard) {
      const Style base = style_of(launch.grade);
      both.function_error = base.function_error;
      both.is_native_16 = base.is_native_16;
      both.uses_other_formulas = base.uses_other_formulas;
    }
    return emulate(both, launch.site.node, launch.inputs);
  };
}

Applies takes(DTypeSet dtypes) {
  return [=](const Site& site) { return dtypes.contains(site.dtype()); };
}

// Replaces each element of the first output.
FaultyKernel mapping(std::function<double(double, DType)> change) {
  return [change = std::move(change)](Launch& launch) {
    Tensors outputs = launch.right();
    Tensor& y = outputs[0];
    for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, change(y.real(i), y.dtype()));
    return outputs;
  };
}

FaultyKernel naive_softmax(bool subtracts_maximum) {
  return [=](Launch& launch) {
    const auto& op = launch.site.op<ops::Softmax>();
    Tensor y = launch.inputs[0];
    const std::vector<double> x = y.reals();
    const reference::Rows rows(y.shape(), checked_axis(op.axis, y.shape().size()));
    for (int64_t r = 0; r < rows.count; ++r) {
      std::vector<double> row = rows.read<double>(x, r);
      const double shift = subtracts_maximum ? std::ranges::max(row) : 0;
      double sum = 0;
      for (double& value : row) sum += value = static_cast<float>(std::exp(value - shift));
      for (int64_t i = 0; i < rows.extent; ++i) {
        const double probability = static_cast<float>(row[i] / static_cast<float>(sum));
        y.set_real(rows.offset(r, i),
                   op.function == ops::Softmax::Function::softmax ? probability : std::log(probability));
      }
    }
    return Tensors{y};
  };
}

ops::Standardization standardization_at(const Site& site) {
  const Node& node = site.node;
  if (const auto* op = node.op.as<ops::LayerNormalization>()) return op->standardization(node.inputs);
  if (const auto* op = node.op.as<ops::InstanceNormalization>()) return op->standardization(node.inputs);
  return site.op<ops::GroupNormalization>().standardization(node.inputs);
}

// Only the variance is in f32, so that nothing else can give the fault away.
Tensors take_variance_in_one_pass(Launch& launch) {
  const ops::Standardization op = standardization_at(launch.site);
  Tensors outputs = launch.right();
  const Tensor& x = launch.inputs[op.x];
  Shape kept = op.shape;
  for (const int64_t axis : op.axes) kept[axis] = 1;
  const Ints group_strides = broadcast_strides(kept, op.shape);
  struct Moments {
    double sum = 0;
    double squares = 0;
  };
  std::vector<Moments> groups(element_count(kept));
  for_each_index(op.shape, [&](const Ints& index, int64_t position) {
    Moments& group = groups[offset_of(index, group_strides)];
    group.sum += x.real(position);
    group.squares += x.real(position) * x.real(position);
  });
  const double count = static_cast<double>(x.size()) / static_cast<double>(groups.size());
  const Ints scale_strides = broadcast_strides(op.scale_shape, op.shape);
  const Ints bias_strides = broadcast_strides(op.bias_shape, op.shape);
  for_each_index(op.shape, [&](const Ints& index, int64_t position) {
    const Moments& group = groups[offset_of(index, group_strides)];
    const double mean = group.sum / count;
    const float variance =
        static_cast<float>(group.squares / count) - static_cast<float>(mean) * static_cast<float>(mean);
    const double scale = launch.inputs[op.scale].real(offset_of(index, scale_strides));
    const double bias =
        launch.site.node.inputs.has(op.bias) ? launch.inputs[op.bias].real(offset_of(index, bias_strides)) : 0;
    outputs[0].set_real(position, (x.real(position) - mean) / std::sqrt(variance + op.epsilon) * scale + bias);
  });
  return outputs;
}

FaultyKernel adding_zero_times(bool of_addend) {
  return [=](Launch& launch) {
    Tensor y = launch.right()[0];
    const Tensor read = of_addend ? launch.inputs[ops::Gemm::c] : launch.unwritten(0);
    const Ints strides = broadcast_strides(read.shape(), y.shape());
    for_each_index(y.shape(), [&](const Ints& index, int64_t position) {
      y.set_real(position, y.real(position) + 0 * read.real(offset_of(index, strides)));
    });
    return Tensors{y};
  };
}

void add_precision_faults(Faults& all) {
  const Applies is_f32 = takes({DType::f32});
  const Strings products{"MatMul", "Gemm", "Conv"};
  const Fault narrow_sums{.kind = "f16-accumulator",
                          .applies = takes({DType::f16}),
                          .run = in_style({.accumulates_in_f16 = true}),
                          .needs_size = true};
  plant(all, products, narrow_sums);
  plant(all, {"ReduceSum", "ReduceMean", "GlobalAveragePool", "LayerNormalization"}, narrow_sums);
  plant(all, products, {.kind = "tf32-operands", .applies = is_f32, .run = in_style({.has_tf32_operands = true})});
  plant(all, {"Softmax", "LogSoftmax"}, {"softmax-unstable", "", "no-shift", is_f32, naive_softmax(false)});
  all.push_back({"softmax-unstable", "LogSoftmax", "log-of-zero", is_f32, naive_softmax(true)});
  plant(all, {"LayerNormalization", "InstanceNormalization", "GroupNormalization"},
        {.kind = "one-pass-variance", .applies = is_f32, .run = take_variance_in_one_pass});
  plant(all, {"Sigmoid", "Tanh", "LSTM", "GRU"},
        {.kind = "activation-overflow", .applies = is_f32, .run = in_style({.divides_exponentials = true})});
  all.push_back({"activation-coarse", "Tanh", "", is_f32, mapping([](double y, DType) { return y + 1e-4; })});

  const Strings requantizing{"DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul"};
  for (const auto& [form, rounding] :
       {std::pair("away", Style::Rounding::half_away), {"truncated", Style::Rounding::toward_zero}}) {
    const FaultyKernel run = in_style({.rounding = rounding});
    plant(all, requantizing, {"quantize-rounding", "", form, nullptr, run});
    for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
      all.push_back({"quantize-rounding", "QuantizeLinear", text("{}-{}", form, dtype), takes({dtype}), run});
    }
  }
}

}  // namespace

void add_numeric_faults(Faults& all) {
  add_precision_faults(all);
  const Applies is_real = takes(dtypes::floats);
  plant(all, {"ReduceMax", "MaxPool", "Relu"},
        {.kind = "nan-swallowed",
         .applies = is_real,
         .run = in_style({.drops_nan = true}),
         .shows_as = reports::Status::convention});
  const auto at_least_lowest = [](double y, DType dtype) { return std::max(y, -highest_float(dtype)); };
  plant(all, {"ReduceMax", "MaxPool", "GlobalMaxPool"},
        {"max-seed-leaks", "", "lowest", is_real, mapping(at_least_lowest)});
  plant(all, {"ReduceMax", "MaxPool", "GlobalMaxPool"},
        {"max-seed-leaks", "", "zero", is_real, mapping([](double y, DType) { return std::max(y, 0.0); })});
  for (const bool of_addend : {true, false}) {
    const auto applies = [=](const Site& site) {
      return is_float(site.dtype()) && site.op<ops::Gemm>().beta == 0 &&
             (!of_addend || site.node.inputs.has(ops::Gemm::c));
    };
    all.push_back({"beta-zero-reads", "Gemm", of_addend ? "addend" : "output", applies, adding_zero_times(of_addend)});
  }
  plant(
      all, {"Transpose", "Concat", "Gather", "Pad", "Stack"},
      {.kind = "zero-sign-wrong", .applies = is_real, .run = mapping([](double y, DType) { return y == 0 ? 0 : y; })});
}

}  // namespace assay::audit
