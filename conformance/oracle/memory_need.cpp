#include "conformance/oracle/memory_need.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/graph/order.h"

namespace assay {
namespace {

// For each element, beside its own bytes.
constexpr double budget_bytes = 16;
constexpr double lane_bytes = 16;
constexpr double operand_bytes = 8;  // A kernel may hold its weights as doubles.

// The least of the machine's memory, the container's limit and `ulimit -v`.
double available_bytes() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (double limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) bytes = std::min(bytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  return bytes;
}

double bytes_of(const TensorType& type, double copies, double extra) {
  return static_cast<double>(type.size()) * (copies * static_cast<double>(size_of(type.dtype)) + extra);
}

double needed_bytes(const Graph& graph, size_t data_sets) {
  double kept = 0;  // To the end of the case.
  double live = 0;
  double most_live = 0;
  std::map<OutputSlot, std::pair<size_t, double>> unread;  // How many readers a tensor has left, and its bytes.
  for (const LayerId id : topological_order(graph)) {
    const Layer& layer = graph.layer(id);
    if (layer.op.is<ops::Input>()) kept += bytes_of(graph.type({id, 0}), static_cast<double>(data_sets) + 1, 0);
    if (layer.op.is<ops::Output>()) {
      kept += static_cast<double>(data_sets) * bytes_of(graph.type(layer.source(0)), 2, budget_bytes);
    }
    for (size_t i = 0; i < layer.output_count() && !layer.sources().empty(); ++i) {
      const double bytes = bytes_of(graph.type({id, i}), 1, budget_bytes + lane_bytes);
      unread[{id, i}] = {graph.consumers({id, i}).size(), bytes};
      live += bytes;
    }
    double operands = 0;
    for (const OutputSlot source : layer.sources())
      operands += source ? bytes_of(graph.type(source), 0, operand_bytes) : 0;
    most_live = std::max(most_live, live + operands);
    for (const OutputSlot source : layer.sources()) {
      if (const auto found = unread.find(source); found != unread.end() && --found->second.first == 0) {
        live -= found->second.second;
      }
    }
  }
  return kept + most_live;
}

}  // namespace

void require_enough_memory(const Graph& typed, size_t data_sets) {
  static const double available = available_bytes();
  const double needed = needed_bytes(typed, data_sets);
  if (needed <= available) return;
  throw PastLimit(
      text("checking it needs about {:.1f} GB of memory, and there are {:.1f} GB; give it smaller inputs, "
           "with --dim or --input",
           needed / 1e9, available / 1e9));
}

}  // namespace assay
