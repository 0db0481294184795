#include "conformance/invalid/open_rules.h"

#include <fnmatch.h>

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
    {"*.hidden_size", ",0,0]", "ONNX does not ask for a hidden unit"},
    {"*.axis_not_empty", "", "ONNX does not say which index an empty axis yields"},
    {"conv_transpose.output_positive", "", "ONNX does not say what an image with no pixel becomes"},
    {"global_lp_pool.norm_order", "", "ONNX gives p no range"},
    {"layer_normalization.attribute", "is unknown", "ONNX lets this operator have unknown attributes"},
    {"lp_pool.norm_order", "", "ONNX gives p no range"},
    {"lrn.size_positive", "", "ONNX gives size no range"},
    {"one_hot.depth_range", "depth is 0", "ONNX does not ask for a class"},
    {"pad.crop_fits", "", "ONNX does not say what cropping more than an axis holds means"},
    {"pad.source_exists", "", "ONNX does not say what an axis with no element is padded with"},
    {"range.delta_nonzero", "", "ONNX's formula divides by delta, and says nothing of 0"},
    {"reduce_*.axes_distinct", "", "ONNX does not say what it means to reduce an axis twice"},
    {"resize.roi_finite", "", "ONNX gives roi no range"},
    {"resize.target_range", "an extent of 0", "ONNX does not say what an axis with no element is resized from"},
    {"scatter_nd.tuple_length", "tuples of 0", "ONNX limits the length of ScatterND's tuples only from above"},
    {"squeeze.axes_distinct", "", "ONNX forbids a repeated axis for Unsqueeze, but not for Squeeze"},
};

}  // namespace

bool OpenRule::covers(const Violation& violation) const {
  return fnmatch(std::string(rule).c_str(), violation.rule.c_str(), 0) == 0 &&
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
