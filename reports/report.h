#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reports/coverage.h"
#include "reports/fingerprints.h"
#include "reports/result.h"
#include "reports/severity.h"

namespace assay::reports {

inline constexpr int schema_version = 1;

// Stands in a list of refusals for all that it has no room for.
inline constexpr std::string_view further_reasons = "further reasons, which results.jsonl has";

class Counts {
 public:
  int64_t operator[](Status status) const { return counts_[static_cast<size_t>(status)]; }
  void add(Status status, int64_t count = 1) { counts_[static_cast<size_t>(status)] += count; }
  int64_t total() const;
  int64_t failures() const { return (*this)[Status::fail] + (*this)[Status::crash] + (*this)[Status::timeout]; }
  int64_t claimed() const { return total() - (*this)[Status::unsupported]; }
  int64_t proved() const { return (*this)[Status::pass] + (*this)[Status::convention]; }
  bool operator==(const Counts&) const = default;

 private:
  std::array<int64_t, all_statuses.size()> counts_{};
};

// The cases of one operator that one backend refused, or got wrong, for one cause.
struct Limitation {
  std::string finding;  // Its id. Empty for a refusal.
  std::string why;      // The kind of a refusal.
  std::string reason;   // The first case's. The others' differ at most in their numbers.
  int64_t cases = 0;
  std::map<Trait, int64_t> features;  // How many of the cases have each.
};

// What one backend showed on the single-operator cases of one operator. reports/assessment.h puts it into words.
struct Support {
  Counts counts;
  Counts further;  // Those of the counts that are of further cases: see Result::is_further.
  std::map<Trait, Counts> by_feature;
  std::vector<Limitation> limitations;
  std::set<std::string> implementations;
  double budget_used = 0;  // The most, among the cases that passed.
  // By element type: the loosest grade among the right cases. Types that are `standard` are left out.
  std::map<std::string, Grade> looser_types;
  bool expanded = false;

  void add(const Result& result);
  Grade arithmetic() const;  // The loosest of any type.
  // The counts of the features that differ from this one only in their value, by their values.
  std::map<std::string, Counts> by_value(const Trait& feature) const;
};

// A file or a folder that the user has named to be checked.
struct GivenPath {
  enum class Kind { model, folder, layer_file };

  std::string path;
  Kind kind = Kind::model;
  int64_t cases = 0;  // How many it gives, in all shards. A model's layers do not count.
};

// What became of one path's cases on one backend.
struct PathCounts {
  int64_t judged = 0;  // Right or wrong.
  int64_t declined = 0;
  int64_t inconclusive = 0;
  int64_t bad = 0;
  int64_t excused = 0;       // Verdict::is_excused. Only here do a model's layers count too.
  std::string first_reason;  // Why the first that was not judged was not.

  int64_t total() const { return judged + declined + inconclusive + bad; }
  void add(const Result& result);
};

// The valid cases of any suite that one backend refused with one message, its numbers aside.
struct RefusalCount {
  std::string kind;  // The exception's type, if the message starts with one. Otherwise Verdict::why.
  std::string reason;
  std::string first_case;
  int64_t cases = 0;
};

struct BackendReport {
  std::string label;
  std::map<std::string, std::string> description;  // Name, version, device and so on.
  Counts summary;
  std::map<std::string, Counts> by_suite;
  std::map<std::string, Support> support;  // By operator.
  std::map<std::string, PathCounts> by_path;
  std::vector<RefusalCount> refusals;
};

// What a shrunk case needs in order to fail: without any one of these traits it passes.
struct Trigger {
  std::set<Trait> needs;              // Those that tell causes apart, such as an attribute's value or an element type.
  std::map<Trait, int64_t> at_least;  // The rest, such as small extents, each with its amount.
  // What the outputs show, if anything: a setting that is ignored, or Trait::Kind::lower_precision.
  std::optional<Trait> diagnosis;
  // It describes a case that was only partly shrunk, and spares the next such case the work. It is no cause.
  bool is_shortcut = false;

  // The rest is absent from older files, and where the case was not shrunk. It then rules nothing out.
  std::vector<std::string> ops;  // Of the shrunk case.
  std::set<std::string> links;   // Which of its nodes feeds which port, as in "Transpose>Gemm.A".
  // The fewest switches that cure it. Empty if none does, and absent if the backend has none.
  std::optional<std::vector<std::string>> switches;
  bool is_lossy = false;    // Those switches turn off what gives up accuracy on purpose.
  std::string error_order;  // "slight", "gross" or "nan" for wrong values, and otherwise "none".
  // Only for a graph that a switch cures: the details of its pattern that the failure needs, as in "order Sub".
  std::optional<std::set<std::string>> details;

  bool has_need(Trait::Kind kind) const;
  bool operator==(const Trigger&) const = default;
};

// How far a finding's bug was seen to reach. As a known failure, it covers nothing beyond that.
struct Bounds {
  double worst_error = 0;               // Relative to the expected values. 1 is gross, and 2 is a NaN out of nowhere.
  std::set<std::string> messages;       // What the backend said as it failed, or how its worker ended.
  std::set<std::string> passing_types;  // The element types in which the repro does not fail.
  int64_t passes_from = 0;              // The repro passes once it is grown to this many elements. 0 if it does not.
  std::set<std::string> cases;          // The hashes of its cases, if it could not be shrunk.

  bool operator==(const Bounds&) const = default;
};

// A repro's model, to be drawn.
struct Diagram {
  struct Node {
    std::string op;  // Or "input", "constant" or "output".
    std::string name;
    std::vector<std::string> details;  // Attributes, or a tensor's type.
    std::vector<int64_t> sources;      // Earlier nodes.
  };
  std::vector<Node> nodes;
};

// Where one output of a repro is wrong.
struct Difference {
  struct Element {
    int64_t position = 0;  // Row-major.
    std::string expected;
    std::string got;
    bool wrong = false;
  };
  std::string output;
  std::vector<int64_t> shape;
  int64_t wrong = 0;
  std::string where;  // The indices along each axis that hold a wrong element, as in "[0, :, 16..17]".
  // The tensor with its last axis across, in at most 64 by 64 blocks: 'x' for one with a wrong element, else '.'.
  std::vector<std::string> map;
  std::vector<Element> elements;  // All of a small tensor, else the first wrong ones.
};

// Failures of one backend that appear to have one cause. The first case stands for them all.
struct Finding {
  std::string id;
  std::string backend;
  std::vector<std::string> ops;
  Status status = Status::fail;
  std::string reason;
  std::string detail;
  std::string first_case;
  std::string first_suite;  // The suite and the path of that case, as in its Result.
  std::string first_path;
  int64_t cases = 0;
  // Its first case is no case of the run, but one that the shrinker made from `first_case`. It counts among `cases`.
  bool met_while_shrinking = false;
  std::string smallest;  // The repro's model on one line.
  std::string values;    // Its numbers, if they are few.
  std::string trigger;   // For people.
  std::vector<std::string> passes_if;
  std::vector<std::string> switches;  // The repro passes with these of the backend's switches off.
  // Each turned an idiom that passes into a case with this cause, as "operand-order Pow.B" does.
  std::set<std::string> changes;
  std::string family;  // Of the repro's operator, such as "pooling", if it is one layer and that has a family.
  // Findings that have one of these in common are listed as one. They come from the repro, and never change.
  std::vector<std::string> signatures;
  std::vector<std::string> notes;
  std::map<std::string, std::string> elsewhere;  // The other backends' verdicts on the repro, by label.
  std::vector<Trigger> conditions;               // The repro's, then those of other cases that were found to be alike.
  int64_t shrunk = 0;                            // How many other cases had to be shrunk in full to see that.
  std::optional<Bounds> bounds;                  // Older reports have none.
  bool known = false;
  std::string known_reason;
  std::string repro;  // A folder, relative to the report.
  Diagram diagram;    // Empty if the model is too large to draw.
  std::vector<Difference> differences;
  Severity severity = Severity::wrong;
  bool has_edge_inputs = false;  // Its repro has an empty tensor, a NaN or an infinity.
  std::vector<Finding> members;  // Those that are listed as this one, if there are several. See folding.h.
};

// A known failure whose repro now passes.
struct Fixed {
  std::string id;
  std::string backend;
  std::string file;  // The one that lists it.
};

// Everything in report.json. Its size does not grow with the number of generated cases.
struct Report {
  std::string assay_version;
  std::vector<std::string> command;
  uint64_t seed = 0;
  std::map<std::string, std::string> selection;  // The other options that decide which cases there are, by name.
  Fingerprints fingerprints;
  std::vector<GivenPath> paths;
  int64_t shard = 1;
  int64_t shards = 1;
  bool complete = true;
  std::set<Severity> fail_on;           // The severities that fail the run. If there are none, all do.
  std::vector<BackendReport> backends;  // In the user's order.
  std::vector<Finding> findings;        // Worst first.
  std::vector<Fixed> fixed;
  std::map<std::string, std::vector<Trait>> possible_features;  // By operator. Some may be untested.
  std::map<std::string, Coverage> coverage;                     // By operator.

  // Its backend, and its finding if it has one, must be listed already. All that is counted is counted here, so the
  // results of a run, added in their order to a report without_counts(), give that report again.
  void add(const Result& result);
  BackendReport& backend(std::string_view label);
  // Null if there is none.
  Finding* finding(std::string_view id);
  const Finding* finding(std::string_view id) const;
  const BackendReport* find_backend(std::string_view label) const;
  Report without_counts() const;
};

}  // namespace assay::reports
