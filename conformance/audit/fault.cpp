#include "conformance/audit/fault.h"

#include <algorithm>

#include "conformance/audit/faults/families.h"
#include "engine/ops/catalog.h"

namespace assay::audit {

std::string_view name_of(Family family) {
  constexpr std::array<std::string_view, 7> names{"reported",  "trap",       "stale", "branch",
                                                  "attention", "mechanical", "pair"};
  return names.at(static_cast<size_t>(family));
}

std::string Fault::name() const {
  return text("{}/{}{}{}", kind, op.empty() ? "graph" : op, form.empty() ? "" : "/", form);
}

bool Fault::applies_to(const Site& site) const {
  return operator_key(site.node.op) == op && (!applies || applies(site));
}

void plant(Faults& all, const Strings& ops, Fault fault) {
  for (const std::string& op : ops) {
    fault.op = op;
    all.push_back(fault);
  }
}

const Faults& all_faults() {
  static const Faults all = [] {
    Faults faults;
    for (const auto add : {add_recurrent_faults, add_indexing_faults, add_numeric_faults, add_low_bit_faults,
                           add_memory_faults, add_pass_faults, add_claim_faults, add_device_faults, add_stale_faults,
                           add_branch_faults, add_attention_faults, add_mechanical_faults}) {
      add(faults);
    }
    std::ranges::stable_sort(faults, {}, &Fault::family);
    return faults;
  }();
  return all;
}

}  // namespace assay::audit
