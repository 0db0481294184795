#include "conformance/triage/shrink/variation.h"

#include "conformance/case/edits.h"

namespace assay::shrink {
namespace {

// An invalid model has no types to declare them by, so its outputs keep their element types and ranks.
void open_outputs(Case& edited) {
  for (Model::Value& output : edited.model.edit().outputs) {
    if (auto& dimensions = output.type.dimensions) dimensions->assign(dimensions->size(), {});
  }
}

}  // namespace

std::optional<Case> varied(const Case& source, const Variation& variation, int64_t most_elements) {
  try {
    Case edited = source;
    (is_marked_invalid(edited) ? open_outputs : undeclare_outputs)(edited);
    variation.apply(edited);
    erase_unused(edited);
    std::optional<Case> valid = repaired(std::move(edited), variation.repairs, most_elements);
    if (!valid || is_marked_invalid(source) || !open_outdated_subgraphs(*valid, source)) return valid;
    undeclare_outputs(*valid);
    return repaired(std::move(*valid), {}, most_elements);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace assay::shrink
