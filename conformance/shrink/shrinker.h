#pragma once

#include <set>

#include "conformance/runner/trial.h"
#include "conformance/shrink/variation.h"

namespace assay::shrink {

using VariationKind = Variations (*)(const Specimen&);

// Cuts a failing case down while it stays valid and fails with the same status and reason. Its effort is bounded by
// a count of evaluations, never by time, so that the result is the same on every machine.
class Shrinker {
 public:
  Shrinker(Specimen start, reports::Verdict failure, Target& target);

  const Specimen& smallest() const { return smallest_; }

  // None if it is not valid, or the evaluations are spent. No case is run twice.
  std::optional<reports::Verdict> evaluate(const Specimen& specimen);
  bool still_fails(const Specimen& specimen);

  // Finds a smallest failing subgraph, in about 2 log2(nodes) evaluations if it is a short chain.
  void drop_nodes();
  // Takes each step of this kind that keeps the failure. Returns whether there was one.
  bool descend(VariationKind kind);
  // Every kind of step, until none is left.
  void finish();

  struct Passing {
    Variation variation;
    Specimen specimen;
  };
  // The steps from the smallest case that take a trait away and pass.
  std::vector<Passing> passing_neighbours();

 private:
  bool adopt(Specimen candidate);

  Specimen smallest_;
  reports::Verdict failure_;
  Target& target_;
  int64_t effort_left_;
  std::map<uint64_t, std::optional<reports::Verdict>> verdicts_;
  std::set<uint64_t> left_behind_;
};

bool fail_alike(const reports::Verdict& a, const reports::Verdict& b);
bool is_right(const reports::Verdict& verdict);

// The specimen after one step. None if that is not valid.
std::optional<Specimen> varied(const Specimen& specimen, const Variation& variation);

// The kinds of step that change what is asked of a node, and not how large it is.
std::span<const VariationKind> setting_kinds();
// Every trait that some step would take away, with its amount.
std::map<std::string, int64_t> traits_of(const Specimen& specimen);

}  // namespace assay::shrink
