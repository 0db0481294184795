#pragma once

#include "conformance/oracle/cutter.h"
#include "conformance/triage/shrink/shrinker.h"

namespace assay::shrink {

// Finds the parts of a failing graph that fail on their own, and then what is left without them.
class GraphParts {
 public:
  // `suspected` are operators that are already known to fail alone, so their nodes are tried first.
  GraphParts(const Failing& whole, Strings suspected, Target& target);

  // Each suspected node that fails alone; or if there is none, one smallest failing subgraph, which may be the whole.
  std::optional<Failing> next();
  // Whether the parts so far have all the nodes.
  bool is_whole() const { return taken_.size() == whole_.tried.model->nodes.size(); }
  // The graph without the parts, if it still fails as the whole did. Their outputs become inputs with right values.
  std::optional<Failing> rest();
  // The largest error that the parts account for in the whole. A small one may grow on its way, as through a Floor, so
  // the reference runs the rest of the graph on the parts' wrong outputs.
  double largest_explained_error();
  // What failed on the way, but cannot be the cause of the whole's failure.
  const std::vector<Failing>& other_failures() const { return other_failures_; }

 private:
  void take(const Failing& part);
  std::vector<size_t> nodes_left() const;
  const Cutter& cutter();
  std::optional<Failing> failing_alone(const Cutter& source, size_t node);
  std::optional<Failing> with_wrong_inferred_shape(const Cutter& source, size_t node) const;
  std::optional<Failing> one_of_several_bugs();
  Failing smallest_subgraph();

  const Failing& whole_;
  Strings suspected_;
  Target& target_;
  std::optional<Cutter> cutter_;
  size_t next_node_ = 0;
  size_t passed_nodes_ = 0;
  std::set<size_t> taken_;
  std::vector<Failing> parts_;
  std::vector<Failing> other_failures_;
  bool is_done_ = false;
};

}  // namespace assay::shrink
