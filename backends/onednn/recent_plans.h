#pragma once

#include <deque>
#include <mutex>

#include "engine/backend/backend.h"

namespace assay::onednn {

// The engine asks about a layer several times while it compiles a graph. For a small layer, each search of oneDNN's
// kernels takes longer than running it. An entry keeps its node's constants alive, so large layers do not belong here.
class RecentPlans {
 public:
  std::optional<Plan> find(const Node& node) const;
  void add(const Node& node, const Plan& plan);

 private:
  mutable std::mutex mutex_;
  std::deque<std::pair<Node, Plan>> entries_;  // Newest first.
};

}  // namespace assay::onednn
