#include "conformance/findings/precision_note.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

// An error of a few last bits comes and goes with any change of the inputs, and a shorter type loses thousands.
constexpr double least_budgets_lost = 8;

double with_bits(double value, int bits) {
  if (!std::isfinite(value)) return value;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, bits)), exponent - bits);
}

// Returns whether that changed anything.
bool round_f32(Tensors& tensors, int bits) {
  const Tensors before = tensors;
  for (Tensor& tensor : tensors) {
    for (int64_t i = 0; i < tensor.size() && tensor.dtype() == DType::f32; ++i) {
      tensor.set_real(i, with_bits(tensor.real(i), bits));
    }
  }
  return tensors != before;
}

bool has_short_outputs(Tensors outputs, int bits) {
  return std::ranges::count(outputs, DType::f32, &Tensor::dtype) > 0 && !round_f32(outputs, bits);
}

bool passes_with_short_inputs(shrink::Shrinker& shrinker, int bits) {
  shrink::Specimen rounded = shrinker.smallest();
  rounded.model.metadata.erase(std::string(independent_operands_key));
  bool has_changed = false;
  for (shrink::Leaf& leaf : rounded.leaves) has_changed = round_f32(leaf.values, bits) || has_changed;
  const std::optional<reports::Verdict> verdict = has_changed ? shrinker.evaluate(rounded) : std::nullopt;
  return verdict && shrink::is_right(*verdict);
}

// Their products have twice as many bits, which f32 holds and a shorter type does not.
bool passes_with_full_operands(shrink::Shrinker& shrinker, int bits) {
  shrink::Specimen filled = shrinker.smallest();
  filled.model.metadata.erase(std::string(independent_operands_key));
  int64_t count = 0;
  for (shrink::Leaf& leaf : filled.leaves) {
    for (Tensor& tensor : leaf.values) {
      for (int64_t i = 0; i < tensor.size() && tensor.dtype() == DType::f32; ++i) {
        const auto odd = static_cast<double>((++count * 778 + 1) % (int64_t{1} << (bits - 1)));
        tensor.set_real(i, 0.5 + std::ldexp(odd, -bits));
      }
    }
  }
  const std::optional<reports::Verdict> verdict = shrinker.evaluate(filled);
  return verdict && shrink::is_right(*verdict);
}

}  // namespace

// Any small error fits a wider budget, so the outputs or the inputs must show the cause too.
std::optional<std::string> precision_note(shrink::Shrinker& shrinker, const Judge& smallest, const Trial& failed) {
  if (!failed.verdict.failed_with(reports::Failure::value)) return std::nullopt;
  const auto fits = [&](const LowerPrecision& lower) {
    return shrink::is_right(smallest.judge(failed.set, failed.outputs, std::nullopt, &lower));
  };
  const auto note = [](const LowerPrecision& lower, std::string_view sign) {
    return text("the values fit {}: {} {} significant bits. If that is on purpose, add precision={} to --backend",
                lower.name, sign, lower.bits, lower.name);
  };
  for (const LowerPrecision& lower : lower_precisions) {
    if (lower.storage == DType::f32 && fits(lower) && passes_with_full_operands(shrinker, lower.bits)) {
      return note(lower, "it passes on inputs with");
    }
  }
  // A bf16 number has few enough bits for f16 too.
  for (auto lower = lower_precisions.rbegin(); lower != lower_precisions.rend(); ++lower) {
    if (lower->storage != DType::f32 && has_short_outputs(failed.outputs, lower->bits) && fits(*lower)) {
      return note(*lower, "the outputs have at most");
    }
  }
  if (failed.verdict.budget_used < least_budgets_lost) return std::nullopt;
  for (const LowerPrecision& lower : lower_precisions) {
    if (fits(lower) && passes_with_short_inputs(shrinker, lower.bits)) return note(lower, "it passes on inputs with");
  }
  return std::nullopt;
}

}  // namespace assay
