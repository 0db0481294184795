#include "backends/onednn/recent_plans.h"

namespace assay::onednn {
namespace {

// Enough for the parts of an expansion.
constexpr size_t most_recent_plans = 64;

bool are_equal(const Operands& a, const Operands& b, size_t input) {
  if (!a.has(input) || !b.has(input)) return a.has(input) == b.has(input);
  if (a.is_constant(input) != b.is_constant(input)) return false;
  return a.is_constant(input) ? a.value(input) == b.value(input) : a.type(input) == b.type(input);
}

bool is_same_layer(const Node& a, const Node& b) {
  if (!a.op.is_copy_of(b.op) || a.outputs != b.outputs || a.inputs.size() != b.inputs.size()) return false;
  for (size_t input = 0; input < a.inputs.size(); ++input) {
    if (!are_equal(a.inputs, b.inputs, input)) return false;
  }
  return true;
}

}  // namespace

std::optional<Plan> RecentPlans::find(const Node& node) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [planned, plan] : entries_) {
    if (is_same_layer(planned, node)) return plan;
  }
  return std::nullopt;
}

void RecentPlans::add(const Node& node, const Plan& plan) {
  const std::lock_guard lock(mutex_);
  entries_.emplace_front(node, plan);
  if (entries_.size() > most_recent_plans) entries_.pop_back();
}

}  // namespace assay::onednn
