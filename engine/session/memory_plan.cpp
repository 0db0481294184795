#include "engine/session/memory_plan.h"

#include <algorithm>
#include <map>
#include <optional>

namespace assay {
namespace {

using FreeBlocks = std::multimap<size_t, size_t>;  // By size.

// The smallest block that fits, else the largest, which then has to grow least.
std::optional<size_t> take_block(FreeBlocks& free, size_t size) {
  if (free.empty()) return std::nullopt;
  auto found = free.lower_bound(size);
  if (found == free.end()) --found;
  return free.extract(found).mapped();
}

}  // namespace

MemoryPlan plan_memory(std::span<const Lifetime> lifetimes) {
  MemoryPlan plan;
  std::map<TensorFactory*, FreeBlocks> free;
  std::multimap<size_t, size_t> busy;  // By last step.
  for (const Lifetime& tensor : lifetimes) {
    while (!busy.empty() && busy.begin()->first < tensor.first_step) {
      const size_t block = busy.extract(busy.begin()).mapped();
      free[plan.blocks[block].factory].emplace(plan.blocks[block].size, block);
    }
    const std::optional<size_t> reused =
        tensor.may_share ? take_block(free[tensor.factory], tensor.size) : std::nullopt;
    const size_t block = reused.value_or(plan.blocks.size());
    if (!reused) plan.blocks.push_back({tensor.factory, 0});
    plan.blocks[block].size = std::max(plan.blocks[block].size, tensor.size);
    plan.block_of.push_back(block);
    if (tensor.may_share) busy.emplace(tensor.last_step, block);
  }
  return plan;
}

}  // namespace assay
