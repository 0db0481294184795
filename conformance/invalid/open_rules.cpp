#include "conformance/invalid/open_rules.h"

#include <algorithm>

namespace assay {
namespace {

constexpr OpenRule table[]{
    {"*.size_overflow", "", "ONNX limits neither the rank nor the extents of an empty tensor"},
    {"*.declared_output", "", "ONNX does not ask a runtime to check what a model declares of its outputs"},
    {"*.attribute", "expected 0 or 1", "ONNX does not say what a flag other than 0 or 1 means"},
    {"*.window_fits", "", "ONNX's formula gives an empty output, or none, for a window larger than the input"},
    {"*.window_reads_input", "", "ONNX does not say what a window yields that holds no element"},
    {"*.clip_positive", "", "ONNX gives clip no range"},
    {"*.lengths_range", "", "ONNX does not say what a length outside the sequence means"},
    {"pad.crop_fits", "", "ONNX does not say what cropping more than an axis holds means"},
    {"pad.source_exists", "", "ONNX does not say what an axis with no element is padded with"},
};

}  // namespace

bool OpenRule::covers(const Violation& violation) const {
  return (rule.starts_with('*') ? violation.rule.ends_with(rule.substr(1)) : violation.rule == rule) &&
         violation.message.find(fragment) != std::string::npos;
}

std::span<const OpenRule> open_rules() { return table; }

const OpenRule* find_open_rule(const Violation& violation, const Tensors& inputs, const Tensors& outputs) {
  // Ordinary tensors cannot lead to an ordinary one if the true result is past every limit: a size has wrapped around.
  const auto is_ordinary = [](const Tensor& tensor) { return tensor.size() > 0 && tensor.shape().size() <= max_rank; };
  const bool has_wrapped = std::ranges::all_of(inputs, is_ordinary) && std::ranges::all_of(outputs, is_ordinary);
  const auto* const found = std::ranges::find_if(table, [&](const OpenRule& open) {
    return open.covers(violation) && !(has_wrapped && open.rule == "*.size_overflow");
  });
  return found == std::end(table) ? nullptr : found;
}

}  // namespace assay
