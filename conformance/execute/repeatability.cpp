#include "conformance/execute/repeatability.h"

#include <algorithm>
#include <utility>

#include "engine/model/functions.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

bool is_poison(const Tensor& tensor, int64_t position, std::byte poison) {
  return std::ranges::all_of(tensor.element_bytes(position), [&](std::byte value) { return value == poison; });
}

}  // namespace

Repeatability::Repeatability(const ExpectedCase& expected_case) {
  if (expected_case.graph(0) != nullptr || expected_case.source().data[0].has_stored_outputs()) return;
  const Model& model = *expected_case.source().model;
  const auto lacks_reference = [&](const Model::Node& node) {
    return node.domain == custom_domain && find_function(model.functions, node) == nullptr;
  };
  if (std::ranges::none_of(model.nodes, lacks_reference)) return;
  for (const Model::Value& output : model.outputs) output_names_.push_back(output.name);
}

reports::Verdict Repeatability::judge(size_t set, const Tensors& outputs, std::byte poison) {
  using reports::Failure;
  using reports::Verdict;
  const std::optional<Run> before = std::exchange(previous_, Run{set, outputs, poison});
  for (size_t i = 0; before && i < std::min({outputs.size(), before->outputs.size(), output_names_.size()}); ++i) {
    const Tensor& first = before->outputs[i];
    const Tensor& second = outputs[i];
    for (int64_t at = 0; first.type() == second.type() && at < second.size(); ++at) {
      const auto element = [&] { return text("{}{}", output_names_[i], index_at(at, second.shape())); };
      if (is_poison(first, at, before->poison) && is_poison(second, at, poison)) {
        return Verdict::failed(Failure::unwritten, text("{} of {} is never written", element(), second.type()));
      }
      if (before->set == set && !std::ranges::equal(first.element_bytes(at), second.element_bytes(at))) {
        return Verdict::failed(Failure::unstable, text("{} is {}, then {} for the same inputs", element(),
                                                       first.element_text(at), second.element_text(at)));
      }
    }
  }
  return {.reason = "values unchecked: the layer has no reference"};
}

}  // namespace assay
