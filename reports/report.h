#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/coverage.h"
#include "reports/result.h"

namespace assay::reports {

inline constexpr int schema_version = 1;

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
struct Setback {
  std::string finding;  // Its id. Empty for a refusal.
  std::string why;      // The kind of a refusal.
  std::string reason;   // The first case's. The others' differ at most in their numbers.
  int64_t cases = 0;
  std::map<std::string, int64_t> features;  // How many of the cases have each.
};

// What one backend showed on the single-operator cases of one operator. reports/assessment.h puts it into words.
struct Support {
  Counts counts;
  std::map<std::string, Counts> by_feature;
  std::vector<Setback> setbacks;
  std::set<std::string> implementations;
  double budget_used = 0;  // The most, among the cases that passed.
  bool expanded = false;

  void add(const Result& result);
  // The counts of the features with this name, by their values.
  std::map<std::string, Counts> by_value(std::string_view name) const;
};

struct BackendReport {
  std::string label;
  std::map<std::string, std::string> description;  // Name, version, device and so on.
  Counts summary;
  std::map<std::string, Counts> by_suite;
  std::map<std::string, Support> support;  // By operator.
};

// What a shrunk case needs in order to fail: without any one of these traits it passes.
struct Trigger {
  std::set<std::string> needs;              // Those that tell causes apart, such as "Pad.mode=reflect" or "f16".
  std::map<std::string, int64_t> at_least;  // The rest, such as small extents.
  std::string diagnosis;                    // Such as "ignores Pad.mode", if the outputs show it.

  bool operator==(const Trigger&) const = default;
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
  int64_t cases = 0;
  std::string smallest;  // The repro's model on one line.
  std::string values;    // Its numbers, if they are few.
  std::string trigger;   // For people.
  std::vector<std::string> passes_if;
  std::vector<std::string> notes;
  std::map<std::string, std::string> elsewhere;  // The other backends' verdicts on the repro, by label.
  std::vector<Trigger> conditions;               // The repro's, then those of other cases that were found to be alike.
  int64_t shrunk = 0;                            // How many other cases had to be shrunk in full to see that.
  bool known = false;
  std::string known_reason;
  std::string repro;  // A folder, relative to the report.
  Diagram diagram;    // Empty if the model is too large to draw.
  std::vector<Difference> differences;
};

// A known failure whose repro now passes.
struct Mended {
  std::string id;
  std::string backend;
  std::string file;  // The one that lists it.
};

// Everything in report.json. Its size does not grow with the number of results.
struct Report {
  std::string assay_version;
  std::vector<std::string> command;
  uint64_t seed = 0;
  std::map<std::string, std::string> selection;  // The other options that decide which cases there are, by name.
  int64_t shard = 1;
  int64_t shards = 1;
  bool complete = true;
  std::vector<BackendReport> backends;  // In the user's order.
  std::vector<Finding> findings;
  std::vector<Mended> mended;
  std::map<std::string, std::vector<std::string>> possible_features;  // By operator. Some may be untested.
  std::map<std::string, Coverage> coverage;                           // By operator.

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
