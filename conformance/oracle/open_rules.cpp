#include "conformance/oracle/open_rules.h"

#include <algorithm>

namespace assay {

const OpenRule* find_excusing_rule(const InvalidGraph& error) {
  const auto* invalid = dynamic_cast<const InvalidLayer*>(&error);
  // A file that contradicts itself or passes a limit is still bad input, although a runtime need not check that.
  const bool is_excused = invalid != nullptr && invalid->open && invalid->open->kind == OpenRule::Kind::unspecified;
  return is_excused ? &*invalid->open : nullptr;
}

const OpenRule* find_open_rule(const Violation& violation, const Tensors& inputs, const TensorTypes& outputs) {
  if (!violation.open) return nullptr;
  // Ordinary tensors cannot lead to an ordinary one if the true result is past every limit: a size has wrapped around.
  const auto is_ordinary = [](const TensorType& type) {
    return is_addressable(type.shape) && type.size() > 0 && type.rank() <= max_rank;
  };
  const bool has_wrapped = violation.open->kind == OpenRule::Kind::limit &&
                           std::ranges::all_of(inputs, is_ordinary, &Tensor::type) &&
                           std::ranges::all_of(outputs, is_ordinary);
  return has_wrapped ? nullptr : &*violation.open;
}

}  // namespace assay
