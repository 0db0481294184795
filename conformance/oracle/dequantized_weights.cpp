#include "conformance/oracle/dequantized_weights.h"

#include <algorithm>
#include <cstring>

#include "backends/reference/kernels/quantize.h"

namespace assay {

std::optional<Expected> expect_dequantized_weights(const Node& node, const std::vector<const Expected*>& inputs) {
  constexpr int64_t fewest_weights = 4096;
  const auto* op = node.op.as<ops::DequantizeLinear>();
  if (op == nullptr || node.output().size() < fewest_weights) return std::nullopt;
  const DType whole = node.inputs.dtype(ops::Granularity::x);
  const bool has_plain_types = !is_float(whole) && size_of(whole) <= 2 && node.output().dtype == DType::f32 &&
                               node.inputs.dtype(ops::Granularity::scale) == DType::f32;
  const auto is_exact = [](const Expected* input) { return input == nullptr || input->budgets.empty(); };
  if (!has_plain_types || !std::ranges::all_of(inputs, is_exact)) return std::nullopt;
  const std::vector<double> scales = inputs[ops::Granularity::scale]->values.reals();
  // Then no result is subnormal, and none overflows.
  const auto is_moderate = [](double scale) {
    return scale == 0 || (std::abs(scale) > 0x1p-100 && std::abs(scale) < 0x1p100);
  };
  if (!std::ranges::all_of(scales, is_moderate)) return std::nullopt;

  const Tensor& x = inputs[ops::Granularity::x]->values;
  const Expected* zero_points =
      node.inputs.has(ops::Granularity::zero_point) ? inputs[ops::Granularity::zero_point] : nullptr;
  Expected y{Tensor(node.output()), {static_cast<size_t>(x.size()), reference::BudgetTensor::Lanes::drop}};
  std::byte* values = y.values.mutable_bytes().data();
  reference::for_each_scaled_run(op->granularity.resolve(node.inputs), [&](int64_t first, int64_t count, int64_t at) {
    const double zero_point = zero_points != nullptr ? zero_points->values.real(at) : 0;
    for (int64_t i = first; i < first + count; ++i) {
      const double value = (x.real(i) - zero_point) * scales[at];
      const auto rounded = static_cast<float>(value);
      std::memcpy(values + i * sizeof(float), &rounded, sizeof(float));
      y.budgets.set_brief(i, {value, rounded == value ? 0 : 0x1p-24 * std::abs(value)});
    }
  });
  return y;
}

}  // namespace assay
