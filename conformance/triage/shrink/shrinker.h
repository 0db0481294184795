#pragma once

#include <set>

#include "conformance/triage/shrink/complexity.h"
#include "conformance/triage/shrink/failing.h"
#include "conformance/triage/shrink/variation.h"

namespace assay::shrink {

using VariationKind = Variations (*)(const Case&);

// Up to these, extents only give a fault room to show. Past them, size is part of the cause.
inline constexpr int64_t most_incidental_extent = 8;
inline constexpr int64_t most_incidental_elements = 64;
// A graph of more nodes is a user's model, and is slow to evaluate.
inline constexpr int64_t most_cheap_nodes = 40;

// Cuts a failing case down, and keeps its bug. Each case that it moves to
// - is valid, or for a case that is invalid on purpose, breaks the same rule;
// - has a lower Complexity than the one before;
// - fails like the first, as is_like() has it, and is cured by the same switches;
// - would pass with a right answer, if the first would.
// One pass of an optimiser has many bugs that look alike, and a plainer graph easily meets another. So a graph that a
// switch cures keeps its constants, and each edit that made it pass at first must go on doing so.
// Its effort is bounded by a count of evaluations, never by time, so that the result is the same on every machine.
class Shrinker {
 public:
  // Whatever shows how a candidate comes out.
  using Experiment = std::function<std::optional<Symptom>(const Case&)>;

  Shrinker(Failing failing, Target& target);
  // It makes no experiment with switches. An evaluation of a small case takes 1 of the effort, and a crash 8.
  Shrinker(Failing failing, Experiment experiment, int64_t effort);

  const Failing& failing() const { return failing_; }
  const Case& smallest() const { return failing_.tried; }
  const reports::Verdict& failure() const { return failing_.symptom.verdict; }

  // The first candidate that failed in each other way than the case itself.
  const std::vector<Failing>& other_failures() const { return other_failures_; }

  // No step may make a tensor larger than this.
  int64_t most_elements() const { return most_elements_; }
  // The smallest case after one step. None if that is not valid.
  std::optional<Case> after(const Variation& step) const { return varied(smallest(), step, most_elements_); }

  // No step is taken to a case for which this holds, although it fails.
  void avoid(std::function<bool(const Failing&)> is_other_bug) { is_other_bug_ = std::move(is_other_bug); }

  // A subgraph may then be cured by only some of the switches.
  void allow_fewer_switches() { needs_every_switch_ = false; }

  // None if it is not valid, or the evaluations are spent. No case is run twice.
  std::optional<Symptom> observe(const Case& source);
  std::optional<reports::Verdict> evaluate(const Case& source);
  bool still_fails(const Case& source);

  // Finds a smallest failing subgraph, in about 2 log2(nodes) evaluations if it is a short chain. Here, and only
  // here, the symptom may change to one that causes the first, as a wrong shape does an error in the next node.
  void drop_nodes();
  // Takes away every setting that the failure can do without, in about one evaluation each. Returns whether there was
  // one.
  bool drop_settings();
  // Every kind of step, until none is left.
  void finish();

  // Looks for the cure again, since the smallest case may need fewer switches than the first.
  void update_cure();

  struct Passing {
    Variation variation;
    Case tried;
  };
  // The steps from the smallest case that take a trait away and pass.
  std::vector<Passing> passing_neighbours();

 private:
  std::optional<Symptom> observe(const Case& source, uint64_t hash);
  enum class Step { simpler, subgraph, renaming };
  bool adopt(Case candidate, Step step = Step::simpler);
  bool has_the_symptom(const Failing& candidate, Step step) const;
  bool has_the_cure(const Failing& candidate);
  void keep_other(Failing other);

  // An edit without which the graph passes, by its kind and Variation::change.
  using Fix = std::pair<VariationKind, std::string>;
  bool is_rewritten_graph() const;
  std::vector<Fix> find_fixes();
  bool has_the_fixes(const Case& candidate);
  // Takes each step of this kind that keeps the failure. Returns whether there was one.
  bool descend(VariationKind kind);
  bool trade_setting_for_size();

  Failing failing_;
  Symptom first_symptom_;
  Strings names_;                         // In the first case.
  std::optional<Complexity> complexity_;  // Of the smallest case, once a step was tried.
  Experiment experiment_;
  Target* target_ = nullptr;
  bool needs_every_switch_ = true;
  std::optional<std::vector<Fix>> fixes_;
  int64_t most_elements_;
  int64_t effort_left_;
  std::function<bool(const Failing&)> is_other_bug_;
  std::map<uint64_t, std::optional<Symptom>> symptoms_;
  std::vector<Failing> other_failures_;
};

// The kinds of step that change what is asked of a node, and not how large it is.
std::span<const VariationKind> setting_kinds();
// Every trait that some step would take away, with its amount, and the elements of the largest tensor.
using Traits = std::map<Trait, int64_t>;
Traits traits_of(const Case& source);

}  // namespace assay::shrink
