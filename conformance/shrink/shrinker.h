#pragma once

#include <set>

#include "conformance/shrink/variation.h"
#include "conformance/trial/trial.h"

namespace assay::shrink {

using VariationKind = Variations (*)(const Specimen&);

// Up to these, extents only give a fault room to show. Past them, size is part of the cause.
inline constexpr int64_t most_incidental_extent = 8;
inline constexpr int64_t most_incidental_elements = 64;

// Cuts a failing case down while it stays valid and fails with the same status and reason. Its effort is bounded by
// a count of evaluations, never by time, so that the result is the same on every machine.
class Shrinker {
 public:
  Shrinker(const Judge& failed, reports::Verdict failure, Target& target);

  const Specimen& smallest() const { return smallest_; }
  const reports::Verdict& failure() const { return failure_; }

  // None if it is not valid, or the evaluations are spent. No case is run twice.
  std::optional<reports::Verdict> evaluate(const Specimen& specimen);
  bool still_fails(const Specimen& specimen);

  // Moves to the first node of these operators that fails alone, and returns whether there is one. Its reason may be
  // another: what one layer leaves unwritten is a wrong value after the next.
  bool isolate(const Strings& ops);
  // Finds a smallest failing subgraph, in about 2 log2(nodes) evaluations if it is a short chain.
  void drop_nodes();
  // Takes away every setting that the failure can do without, in about one evaluation each. Returns whether there was
  // one.
  bool drop_settings();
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
  // Takes each step of this kind that keeps the failure. Returns whether there was one.
  bool descend(VariationKind kind);
  bool trade_setting_for_size();

  Specimen smallest_;
  reports::Verdict failure_;
  Target& target_;
  int64_t effort_left_;
  bool is_conclusive_;  // Whether a right answer to the smallest case would pass.
  std::map<uint64_t, std::optional<reports::Verdict>> verdicts_;
  std::set<uint64_t> left_behind_;
  std::set<uint64_t> vacuous_;
};

bool fail_alike(const reports::Verdict& a, const reports::Verdict& b);
bool is_right(const reports::Verdict& verdict);

// The specimen after one step. None if that is not valid.
std::optional<Specimen> varied(const Specimen& specimen, const Variation& variation);

// The kinds of step that change what is asked of a node, and not how large it is.
std::span<const VariationKind> setting_kinds();
// Every trait that some step would take away, with its amount, and the elements of the largest tensor.
using Traits = std::map<std::string, int64_t>;
inline constexpr const char* elements_trait = "elements";
Traits traits_of(const Specimen& specimen);

}  // namespace assay::shrink
